#include "model/report_json.hpp"

#include <fmt/format.h>

#include "base/enum_json.hpp"
#include "base/strings.hpp"
#include "model/facts_json.hpp"

namespace gpucheck {
namespace {

void require_known_schema(const Json& json) {
  std::optional<int> version;
  if (json.is_object()) read_member(json, "schema_version", version);
  if (!version || *version < 1 || find_member(json, "facts") == nullptr) {
    throw InputError("this JSON is not a gpucheck report, which has schema_version and facts");
  }
  if (*version > schema_version) {
    throw InputError(fmt::format(
        "this report has schema version {}, and this gpucheck reads up to {}: upgrade it", *version,
        schema_version));
  }
}

// Release 0.1.0 said only in words what later ones give as members. Its wording is frozen.
void upgrade_first_release(Report& report) {
  for (auto* list : {&report.skipped, &report.facts.unmeasured}) {
    for (Skipped& item : *list) {
      if (const auto gpu = version_after(item.check, " on GPU ")) item.device = gpu->major();
    }
  }
  constexpr int uncorrectable_ecc = 214;
  for (ProbeFailure& failure : report.facts.failures) {
    if (contains(failure.detail, "ECC_UNCORRECTABLE")) failure.status = uncorrectable_ecc;
    if (const auto name = text_after(failure.detail, "has no symbol "))
      failure.missing_symbol = *name;
  }
}

}  // namespace

GPUCHECK_JSON_ENUM(Severity, "error", "warning", "info")
GPUCHECK_JSON_ENUM(SubjectKind, "machine", "driver", "gpu", "toolkit", "file", "library", "package",
                   "variable", "message")
GPUCHECK_JSON(FindingSubject, kind, name)
GPUCHECK_JSON(FindingDetails, needed, found, libraries, device, nodes)
GPUCHECK_JSON(LineEdit, place, lines)
GPUCHECK_JSON(Finding, code, severity, title, evidence, fix, subject, details, place, edits)
GPUCHECK_JSON(RequirementResult, expression, met, found)
GPUCHECK_JSON(Difference, subject, reference, value)
GPUCHECK_JSON(NodeGroup, nodes, problems, differences, failed)
GPUCHECK_JSON(SpeedDifference, node, device, benchmark, unit, reference, value)
GPUCHECK_JSON(Comparison, reports, users, groups, speeds_compared, speeds, repeats)
GPUCHECK_JSON(ExtensionOutlook, name, version, problem)
GPUCHECK_JSON(FrameworkOutlook, name, version, uses_gpu, cuda, cudnn, basis, remark, stopped_by,
              doubtful, project)
GPUCHECK_JSON_ENUM(CodeFit, "machine_code", "machine_code_and_ptx", "ptx", "in_part", "ptx_too_new",
                   "no_code")
GPUCHECK_JSON(FileCoverage, path, compute_capability, fit)
GPUCHECK_JSON(BuildSetting, name, value)
GPUCHECK_JSON(ChainStep, stage, value, unit, cause, detail)
GPUCHECK_JSON(Explanation, benchmark, device, product, steps, verdict, slow_below, summary)
GPUCHECK_JSON_ENUM(GpuVerdict, "accept", "investigate", "reject", "not_tested")
GPUCHECK_JSON(Acceptance, device, verdict, codes, action)
GPUCHECK_JSON(VersionRange, oldest, newest)
GPUCHECK_JSON(WorkingBuild, framework, package, tag, versions, cuda, cudnn, bundles, fits_toolkit,
              install)
GPUCHECK_JSON(WouldWork, architecture, build_for, cuda, cudnn, minimum_driver, last_driver_branch,
              frameworks, notes)

void to_json(Json& json, const Report& value) {
  json["schema_version"] = schema_version;
  json["gpucheck_version"] = release_version();
  json["command"] = value.command;
  if (value.saved_command) json["saved_command"] = *value.saved_command;
  json["status"] = to_string(status_of(value));
  json["strict"] = value.strict;
  json["findings"] = value.findings;
  json["ignored"] = value.ignored;
  json["requirements"] = value.requirements;
  if (value.comparison) json["comparison"] = *value.comparison;
  json["skipped"] = value.skipped;
  json["frameworks"] = value.frameworks;
  json["build_settings"] = value.build_settings;
  json["facts"] = value.facts;
  json["benchmarks"] = value.facts.benchmarks;
  json["explanations"] = value.explanations;
  json["acceptance"] = value.acceptance;
  json["would_work"] = value.would_work;
  json["coverage"] = value.coverage;
  json["jetpack"] = value.jetpack;
  json["cuda_packages"] = value.cuda_packages;
  json["extensions"] = value.extensions;
}

void from_json(const Json& json, Report& value) {
  require_known_schema(json);
  read_member(json, "command", value.command);
  read_member(json, "saved_command", value.saved_command);
  read_member(json, "strict", value.strict);
  read_member(json, "findings", value.findings);
  read_member(json, "ignored", value.ignored);
  read_member(json, "requirements", value.requirements);
  read_member(json, "comparison", value.comparison);
  read_member(json, "skipped", value.skipped);
  read_member(json, "frameworks", value.frameworks);
  read_member(json, "build_settings", value.build_settings);
  read_member(json, "facts", value.facts);
  // Release 0.1.0 recorded an interrupt only as the reason for a skip.
  value.facts.interrupted |= includes_by(value.facts.unmeasured, "interrupted", &Skipped::reason);
  read_member(json, "benchmarks", value.facts.benchmarks);
  read_member(json, "explanations", value.explanations);
  read_member(json, "acceptance", value.acceptance);
  read_member(json, "would_work", value.would_work);
  read_member(json, "coverage", value.coverage);
  read_member(json, "jetpack", value.jetpack);
  read_member(json, "cuda_packages", value.cuda_packages);
  read_member(json, "extensions", value.extensions);
  if (!json.contains("coverage")) upgrade_first_release(value);
}

std::string write_json(const Report& report, JsonLayout layout) {
  return dump_json(report, layout == JsonLayout::indented ? 2 : -1) + '\n';
}

Report read_json(std::string_view text) { return parse_json(text).get<Report>(); }

}  // namespace gpucheck
