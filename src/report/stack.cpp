#include "report/stack.hpp"

#include <utility>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "model/machine.hpp"

namespace gpucheck {
namespace {

using Phrases = std::vector<std::string>;

void write_rows(Page& page, std::string label, const Phrases& lines) {
  for (const std::string& line : lines) page.row(std::exchange(label, ""), line);
}

void write_host(Page& page, const Report& report) {
  const Host& host = report.facts.host;
  Phrases parts;
  if (host.distribution || host.os)
    parts.push_back(host.distribution ? *host.distribution : *host.os);
  if (host.architecture) parts.push_back(*host.architecture);
  if (host.wsl == true) parts.emplace_back("WSL");
  if (host.jetson == true) parts.push_back(host.l4t ? "Jetson Linux " + host.l4t->str() : "Jetson");
  if (report.jetpack) parts.push_back("JetPack " + *report.jetpack);
  if (host.container == true) parts.emplace_back("in a container");
  if (page.style().verbose && host.kernel) parts.push_back("kernel " + *host.kernel);
  if (!parts.empty()) page.row("System", join(parts, ", "));
}

std::string summary(const Device& device) {
  Phrases parts;
  if (device.name) parts.push_back(*device.name);
  if (device.compute_capability) parts.push_back("compute " + device.compute_capability->str());
  if (device.sm_count) parts.push_back(fmt::format("{} SMs", *device.sm_count));
  if (device.memory_bytes) {
    parts.push_back(
        fmt::format("{:.0f} GiB", static_cast<double>(*device.memory_bytes) / (1 << 30)));
  }
  if (device.mig == true) parts.emplace_back("MIG");
  if (device.driver_model) parts.push_back(*device.driver_model);
  return parts.empty() ? "not identified" : join(parts, ", ");
}

void write_gpus(Page& page, const Facts& facts) {
  const auto& devices = facts.devices;
  for (std::size_t first = 0, end = 0; first < devices.size(); first = end) {
    const std::string text = summary(devices[first]);
    while (end < devices.size() && summary(devices[end]) == text) ++end;
    const std::string range =
        end - first > 1 ? fmt::format("GPUs {}-{}", first, end - 1) : fmt::format("GPU {}", first);
    page.row(devices.size() == 1 ? "GPU" : range, text);
  }
  if (!devices.empty() || facts.source != Source::probe) return;
  const std::size_t on_bus = facts.host.pci_gpus ? facts.host.pci_gpus->size() : 0;
  page.row("GPU", on_bus == 0 ? "none" : fmt::format("{} on the PCI bus, none usable", on_bus));
}

const char* libcuda_label(const Facts& facts) { return is_windows(facts) ? "nvcuda" : "libcuda"; }

void write_driver(Page& page, const Facts& facts) {
  const Driver& driver = facts.driver;
  Phrases parts;
  if (driver.version) parts.push_back(driver.version->str());
  if (driver.cuda) parts.push_back("supports CUDA " + driver.cuda->str());
  const auto add_part = [&](const char* name, const std::optional<Version>& version) {
    if (version && (page.style().verbose || version != driver.version)) {
      parts.push_back(fmt::format("{} {}", name, *version));
    }
  };
  add_part("kernel module", driver.kernel_module_version);
  add_part(libcuda_label(facts), driver.libcuda_version);
  add_part("NVML", driver.nvml_version);
  if (parts.empty() && facts.source == Source::probe) {
    parts.emplace_back(driver.libcuda_found == true ? "version unknown" : "none");
  }
  if (!parts.empty()) page.row("Driver", join(parts, ", "));
}

void write_toolkits(Page& page, const Facts& facts) {
  Phrases lines;
  for (const Toolkit& toolkit : facts.toolkits) {
    std::string line = toolkit.version.str();
    if (toolkit.path) line += " in " + *toolkit.path;
    if (toolkit.active && toolkit.nvcc) line += ", nvcc on PATH";
    if (toolkit.active && facts.host.compiler) {
      line += fmt::format(", with {} {}", facts.host.compiler->name, facts.host.compiler->version);
    }
    lines.push_back(line);
  }
  if (lines.empty() && facts.source == Source::probe) lines.emplace_back("none");
  write_rows(page, "Toolkit", lines);
}

std::string summary(const Library& library, bool verbose) {
  std::string line = library.version ? library.version->str() : "unknown version";
  if (library.name == "cudnn" && library.cuda)
    line += fmt::format(" for CUDA {}", library.cuda->major());
  if (library.path) line += verbose ? " " + *library.path : " in " + folder_of(*library.path);
  if (verbose && library.found_by) line += ", loads by " + *library.found_by;
  if (verbose && library.header_version) line += ", header " + library.header_version->str();
  if (library.defect) line += ", damaged";
  return line;
}

void write_library(Page& page, const Facts& facts, const std::string& name, const char* label) {
  const bool verbose = page.style().verbose;
  Phrases lines;
  std::size_t others = 0;
  for (const Library& library : facts.libraries) {
    if (library.name != name) continue;
    if (library.loads || verbose || facts.source != Source::probe) {
      lines.push_back(summary(library, verbose));
    } else {
      ++others;
    }
  }
  if (lines.empty() && facts.source == Source::probe) {
    lines.emplace_back(others == 0 ? "none" : "none on the loader's path");
  }
  if (others > 0) lines.back() += fmt::format(" (+{} elsewhere)", others);
  write_rows(page, label, lines);
}

void write_proofs(Page& page, const Facts& facts) {
  Phrases passed;
  for (const auto& [proof, name] : {std::pair{&Device::kernel_launch, "kernel launch"},
                                    std::pair{&Device::convolution, "cuDNN convolution"}}) {
    std::size_t count = 0;
    for (const Device& device : facts.devices) {
      if (device.*proof && (device.*proof)->outcome == ProofOutcome::passed) ++count;
    }
    if (count == 0) continue;
    passed.push_back(count == facts.devices.size()
                         ? name
                         : fmt::format("{} ({} of {} GPUs)", name, count, facts.devices.size()));
  }
  if (!passed.empty()) page.row("Live proof", join(passed, " and ") + " correct");
}

}  // namespace

void write_stack(Page& page, const Report& report) {
  const Facts& facts = report.facts;
  write_host(page, report);
  write_gpus(page, facts);
  write_driver(page, facts);
  write_toolkits(page, facts);
  if (page.style().verbose) {
    write_library(page, facts, "cuda", libcuda_label(facts));
    write_library(page, facts, "nvidia-ml", "NVML");
  }
  write_library(page, facts, "cudart", "cudart");
  write_library(page, facts, "cublasLt", "cuBLASLt");
  write_library(page, facts, "cudnn", "cuDNN");
  write_proofs(page, facts);
  if (!page.style().verbose) return;
  Phrases variables;
  for (const auto& [name, value] : facts.host.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  write_rows(page, "Variables", variables);
}

}  // namespace gpucheck
