#include "rules/frameworks/frameworks.hpp"

#include "base/strings.hpp"
#include "knowledge/packages.hpp"
#include "model/machine.hpp"
#include "rules/consequences.hpp"
#include "rules/frameworks/supply.hpp"
#include "rules/system/driver.hpp"

namespace gpucheck {
namespace {

void note_unknown_build(FrameworkCheck& check) {
  if (check.build != nullptr || check.framework.dependencies) return;
  const auto builds = check.tables.frameworks.builds_of(check.kind.name);
  const auto version = check.version();
  std::string reason = check.consumer.cuda
                           ? "it is not in my tables, so only its CUDA version was judged"
                           : "which CUDA it was built for is not known";
  if (version && !builds.empty() && builds.front()->last.surely_older_than(*version)) {
    reason = fmt::format("it is newer than I know, which is {}", builds.front()->last);
  }
  check.findings.skip("the build of " + check.consumer.name, reason);
}

/// Why the framework may not exist as it is stated.
std::optional<std::string> doubt_about(const FrameworkCheck& check) {
  const Framework& framework = check.framework;
  const bool read_from_files = check.facts.source == Source::probe && check.facts.python &&
                               check.facts.python->prefix && !check.kind.binaries.empty();
  if (read_from_files && !framework.path && !framework.dependencies && !framework.damaged_file &&
      !framework.run && framework.gpu_build != false)
    return "only its metadata was found";
  const CudaTables& tables = check.tables.cuda;
  const auto cuda = cuda_of_tag(framework.tag.value_or(""));
  if (!cuda || cuda->size() < 2 || tables.release(*cuda) != nullptr) return std::nullopt;
  // The tables may lag by a major release, and leave out the oldest.
  const Version& newest = tables.releases.back().cuda;
  const bool may_exist = *cuda < tables.releases.front().cuda ||
                         (*cuda > newest && cuda->major() <= newest.major() + 1);
  return may_exist ? std::nullopt : std::optional(fmt::format("there is no CUDA {}", *cuda));
}

void stop_at(Code code, FrameworkOutlook& outlook) {
  outlook.uses_gpu = false;
  if (code == Code::no_gpu || code == Code::cuda_unavailable) {
    outlook.remark = code == Code::no_gpu ? "there is no GPU" : "CUDA finds no GPU";
    return;
  }
  outlook.stopped_by = code_name(code);
  outlook.remark = "see " + code_name(code);
}

void conclude(FrameworkCheck& check, std::optional<Code> blocker) {
  FrameworkOutlook& outlook = check.outlook;
  const auto& found = check.findings.found;
  if (const Diagnosis* error = find_by(found, Severity::error, &Diagnosis::severity))
    return stop_at(error->code, outlook);
  if (blocker && outlook.uses_gpu != false) return stop_at(*blocker, outlook);
  if (const auto platforms = variable(check.facts, "JAX_PLATFORMS");
      check.kind.name == "jax" && platforms && platforms->starts_with("cpu")) {
    outlook.uses_gpu = false;
    outlook.remark = "JAX_PLATFORMS=" + *platforms;
  }
  if (outlook.uses_gpu) return;

  constexpr std::array doubts{Code::framework_cuda_mismatch, Code::framework_cudnn_mismatch,
                              Code::no_kernel_image, Code::library_shadowed};
  if (const auto doubt = std::ranges::find_first_of(found, doubts, {}, &Diagnosis::code);
      doubt != found.end()) {
    outlook.remark = "see " + code_name(doubt->code);
  } else if (!outlook.cuda && !check.framework.dependencies) {
    outlook.remark = check.consumer.cuda ? fmt::format("needs CUDA {}", *check.consumer.cuda)
                                         : "its build is not known";
  } else if (check.facts.devices.empty()) {
    outlook.remark = "no GPU is known";
  } else if (!check.facts.messages.empty() ||
             includes_by(check.facts.unknown_errors, true, &UnknownError::about_gpu)) {
    outlook.remark = "the versions fit, but the text holds an error message";
  } else {
    outlook.uses_gpu = true;
  }
}

FrameworkCheck try_build(const Framework& framework, const FrameworkBuild* build,
                         const Facts& facts, const Tables& tables, std::optional<Code> blocker) {
  FrameworkCheck check = begin_check(framework, build, facts, tables);
  check_own_packages(check);
  if (const auto doubt = doubt_about(check)) {
    check.findings.skip("the build of " + check.consumer.name, *doubt);
    check.outlook = {.name = framework.name,
                     .version = framework.version,
                     .basis = to_name(Basis::table),
                     .remark = doubt,
                     .doubtful = true};
    return check;
  }
  if (!check_gpu_build(check, !blocker)) {
    check.outlook.uses_gpu = false;
  } else if (!framework.damaged_file) {
    note_unknown_build(check);
    check_libraries(check);
    check_overwriting_wheels(check);
    check_settings(check);
    if (!blocker) check_driver_and_gpus(check);
    if (framework.version || framework.tag || framework.built_cuda) check_extension_builds(check);
  }
  // Builds are weighed, and the outlook drawn, by causes alone.
  keep_causes(check.findings);
  conclude(check, blocker);
  check_run(check, !blocker);
  return check;
}

/// Where the facts fit several builds, a fault counts only if the best of them has it too.
FrameworkCheck best_check(const Framework& framework, const Facts& facts, const Tables& tables,
                          std::optional<Code> blocker) {
  const auto faults = [](const FrameworkCheck& check) {
    return std::pair{
        std::ranges::count(check.findings.found, Severity::error, &Diagnosis::severity),
        check.findings.found.size()};
  };
  std::optional<FrameworkCheck> best;
  for (const FrameworkBuild* build : matching_builds(framework, facts, tables)) {
    FrameworkCheck check = try_build(framework, build, facts, tables, blocker);
    if (!best || faults(check) < faults(*best)) best.emplace(std::move(check));
    if (best->findings.found.empty()) break;
  }
  if (!best->version() && best->build != nullptr && framework.gpu_build != false &&
      faults(*best).first == 0) {
    best->findings.skip("the version of " + best->consumer.name,
                        fmt::format("none was stated, so {} was judged: the newest that fits best",
                                    best->build->releases()));
  }
  return std::move(*best);
}

}  // namespace

bool brings_own_libraries(const Framework& framework, const Facts& facts, const Tables& tables) {
  return tables.frameworks.kind(framework.name) != nullptr &&
         begin_check(framework, matching_builds(framework, facts, tables).front(), facts, tables)
             .has_own_libraries();
}

std::vector<FrameworkOutlook> check_frameworks(const Facts& facts, const Tables& tables,
                                               Findings& findings) {
  const auto blocker = what_stops_cuda(facts, tables);
  std::vector<FrameworkOutlook> outlooks;
  for (const Framework& framework : facts.frameworks) {
    if (framework.project) continue;
    if (tables.frameworks.kind(framework.name) == nullptr) {
      findings.skip(framework.name, "it is not a framework that I know");
      outlooks.push_back(
          {.name = framework.name, .version = framework.version, .basis = to_name(Basis::table)});
      continue;
    }
    FrameworkCheck check = best_check(framework, facts, tables, blocker);
    findings.take(std::move(check.findings));
    outlooks.push_back(std::move(check.outlook));
  }
  return outlooks;
}

}  // namespace gpucheck
