#include "report/binaries.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "model/device_code.hpp"
#include "model/library_names.hpp"
#include "model/machine.hpp"

namespace gpucheck {
namespace {

constexpr std::size_t most_in_full = 3;

Span span_of(CodeFit fit) {
  constexpr std::array texts{"machine code", "machine code and PTX", "from PTX",
                             "only in part", "PTX too new",          "no code"};
  const Ink trouble = fit == CodeFit::in_part ? Ink::yellow : Ink::red;
  return {texts.at(static_cast<std::size_t>(fit)), fit < CodeFit::in_part ? Ink::green : trouble};
}

void write_code(Page& page, const Binary& binary, const Report& report) {
  const auto code = with_kernels(binary.device_code);
  page.row("GPU code", code.empty() ? "none of its own" : describe_targets(code));
  if (page.style().verbose) {
    for (const DeviceCode& group : binary.device_code) {
      page.row("",
               fmt::format("{} with {}{}{}",
                           count_of(static_cast<std::size_t>(group.containers), "container"),
                           describe_targets({group}),
                           group.ptx_isa ? fmt::format(" (ISA {})", *group.ptx_isa) : "",
                           group.has_kernels ? "" : ", no kernels"),
               Ink::dim);
    }
  }
  for (const FileCoverage& on : report.coverage) {
    const Span fit = span_of(on.fit);
    if (on.path == binary.path) page.row("On " + on.compute_capability.str(), fit.text, fit.ink);
  }
}

std::string short_folder(const std::string& path) {
  const std::string folder = folder_of(path);
  const auto within_site = text_after(folder, "-packages/");
  return within_site ? std::string(".../").append(*within_site) : folder;
}

Span outcome_of(const Dependency& dependency, bool verbose) {
  const auto& file = dependency.loads;
  if (!file && is_driver_library(dependency.soname)) return {"comes with the driver", Ink::dim};
  if (!file) return {"not found", Ink::red};
  const std::string version =
      file->version && file->version->size() > 1 ? file->version->str() : "";
  return {fmt::format("{:<10} {:<7} {}", file->defect ? "damaged" : version,
                      file->found_by.value_or(""), verbose ? file->path : short_folder(file->path)),
          file->defect || !dependency.missing_symbols.empty() ? Ink::red : Ink::plain};
}

// One line stands for all of cuDNN while its parts are of one release and from one folder.
bool goes_without_saying(const Dependency& dependency, const Dependency* cudnn) {
  return cudnn != nullptr && library_stem(dependency.soname).starts_with("cudnn_") &&
         dependency.loads && !dependency.loads->defect &&
         dependency.loads->version == cudnn->loads->version &&
         folder_of(dependency.loads->path) == folder_of(cudnn->loads->path);
}

void write_dependencies(Page& page, const Binary& binary) {
  const bool verbose = page.style().verbose;
  std::string label = "Loads";
  const Dependency* cudnn = nullptr;
  for (const Dependency& dependency : binary.dependencies) {
    if (!verbose && goes_without_saying(dependency, cudnn)) continue;
    if (dependency.loads && is_cudnn(dependency.soname)) cudnn = &dependency;
    page.line({{fmt::format("{:<12}", std::exchange(label, "")), Ink::bold},
               {fmt::format("{:<19} ", dependency.soname)},
               outcome_of(dependency, verbose)});
    if (!verbose) continue;
    for (const LibraryFile& copy : dependency.other_copies) {
      page.line({{std::string(14, ' ')}, {"not " + describe_copy(copy), Ink::dim}});
    }
  }
}

void write_in_full(Page& page, const Binary& binary, const Report& report) {
  page.gap();
  page.row("File", binary.path, Ink::bold);
  if (binary.defect) return page.row("", *binary.defect, Ink::red);
  if (binary.cuda) page.row("Built with", "CUDA " + binary.cuda->str());
  write_code(page, binary, report);
  write_dependencies(page, binary);
}

std::vector<Span> summary_of(const Binary& binary, const Report& report) {
  std::vector<Span> spans{{fmt::format("  {:<41} {:<10}", file_name(binary.path),
                                       binary.cuda ? "CUDA " + binary.cuda->str() : "")}};
  if (binary.defect) spans.push_back({"damaged", Ink::red});
  if (with_kernels(binary.device_code).empty()) return spans;
  for (const FileCoverage& on : report.coverage) {
    if (on.path != binary.path) continue;
    const Span fit = span_of(on.fit);
    spans.push_back({fmt::format("{}: {}  ", on.compute_capability, fit.text), fit.ink});
  }
  if (spans.size() == 1) spans.push_back({"has GPU code"});
  return spans;
}

void write_summaries(Page& page, const Report& report) {
  std::map<std::string, std::vector<const Binary*>> folders;
  for (const Binary& binary : report.facts.binaries)
    folders[folder_of(binary.path)].push_back(&binary);
  page.gap();
  for (const auto& [folder, binaries] : folders) {
    page.line({{folder, Ink::bold}});
    for (const Binary* binary : binaries) page.line(summary_of(*binary, report));
  }
}

}  // namespace

void write_target(Page& page, const Facts& facts) {
  std::vector<std::string> capabilities;
  for (const Device* gpu : distinct_gpus(facts))
    capabilities.push_back(gpu->compute_capability->str());
  std::vector<std::string> parts;
  if (!capabilities.empty()) parts.push_back("compute capability " + join(capabilities, ", "));
  if (facts.driver.cuda) parts.push_back("a driver for CUDA " + facts.driver.cuda->str());
  if (!parts.empty()) page.row("Judged for", join(parts, " with "));
}

void write_binaries(Page& page, const Report& report) {
  const Facts& facts = report.facts;
  if (facts.source == Source::inspection && facts.binaries.empty()) {
    page.row("Files", "none uses CUDA");
  }
  if (facts.binaries.size() > most_in_full && !page.style().verbose) {
    return write_summaries(page, report);
  }
  for (const Binary& binary : facts.binaries) write_in_full(page, binary, report);
}

}  // namespace gpucheck
