#include "report/frameworks.hpp"

#include <utility>

#include "base/escape.hpp"
#include "base/strings.hpp"
#include "model/library_names.hpp"

namespace gpucheck {
namespace {

void write_python(Page& page, const Facts& facts) {
  if (!facts.python || !facts.python->prefix) return;
  const PythonEnvironment& python = *facts.python;
  page.row("Python",
           fmt::format("{}{} in {}{}", python.version ? python.version->str() + ", " : "",
                       python.kind.value_or("environment"), *python.prefix,
                       facts.frameworks.empty() && facts.extensions.empty() && !facts.process
                           ? ", with no framework"
                           : ""));
}

void write_libraries(Page& page, const Framework& framework) {
  if (framework.run && !framework.run->libraries.empty()) {
    for (const std::string& path : framework.run->libraries) page.row("", "used " + path, Ink::dim);
    return;
  }
  if (!framework.dependencies) return;
  for (const Dependency& dependency : *framework.dependencies) {
    page.row("",
             dependency.loads ? describe_copy(*dependency.loads) : dependency.soname + " not found",
             Ink::dim);
  }
}

/// One with a problem is named by its finding.
void write_extensions(Page& page, const Report& report) {
  constexpr std::size_t most_named = 8;
  std::vector<std::string> names;
  for (const ExtensionOutlook& outlook : report.extensions) {
    if (!outlook.problem)
      names.push_back(page.style().verbose ? outlook.name + " " + outlook.version : outlook.name);
  }
  if (names.empty()) return;
  const std::size_t count = names.size();
  if (count > most_named && !page.style().verbose) {
    // Those that no other package asked for are the ones that the user knows.
    const auto& pins = report.facts.python ? report.facts.python->pins : std::vector<Pin>();
    std::stable_partition(names.begin(), names.end(), [&](const std::string& name) {
      return !includes_by(pins, name, &Pin::on);
    });
    names.resize(most_named);
    names.back() = fmt::format("and {} more", count - most_named + 1);
  }
  page.row("Extensions", "no problem in " + join(names, ", "));
}

}  // namespace

std::string outlook_text(const FrameworkOutlook& outlook,
                         const std::optional<WatchedProcess>& process) {
  std::string text = "GPU use unknown";
  if (outlook.uses_gpu) text = *outlook.uses_gpu ? "GPU" : "CPU";
  if (outlook.uses_gpu == true && process && process->used_gpu != true) text = "can use the GPU";
  // After an error it may not run at all, on either.
  if (outlook.uses_gpu == false && outlook.stopped_by) text = "not on the GPU";
  // What was seen outranks a doubt.
  const bool seen = process && !outlook.uses_gpu;
  std::vector<std::string> parts{seen ? "imported" : text};
  if (outlook.cuda) parts.push_back("CUDA " + outlook.cuda->str());
  if (outlook.cudnn) parts.push_back("cuDNN " + outlook.cudnn->str());
  text = join(parts, ", ");
  if (outlook.version) text = *outlook.version + ": " + text;
  return outlook.remark && !seen ? fmt::format("{} ({})", text, *outlook.remark) : text;
}

void write_frameworks(Page& page, const Report& report) {
  write_python(page, report.facts);
  const auto& frameworks = report.facts.frameworks;
  for (const FrameworkOutlook& outlook : report.frameworks) {
    if (outlook.project) continue;
    page.row(outlook.name, outlook_text(outlook, report.facts.process));
    const auto framework = std::ranges::find(frameworks, outlook.name, &Framework::name);
    if (page.style().verbose && framework != frameworks.end()) write_libraries(page, *framework);
  }
  write_extensions(page, report);
  if (!page.style().verbose) return;
  std::string label = "Build with";
  for (const BuildSetting& setting : report.build_settings) {
    page.row(std::exchange(label, ""),
             fmt::format("{}={}", setting.name, shell_quote(setting.value)));
  }
}

}  // namespace gpucheck
