#include "base/strings.hpp"
#include "knowledge/support.hpp"
#include "rules/system/driver_causes.hpp"

namespace gpucheck::cause {
namespace {

// Device Manager's codes.
constexpr int needs_restart = 14;
constexpr int disabled = 22;
constexpr int not_installed = 28;

constexpr const char* install_driver =
    "install NVIDIA's driver for this GPU from https://www.nvidia.com/drivers, then restart "
    "Windows";

bool has_nvidia_driver(const PciGpu& gpu) {
  return gpu.kernel_driver == "nvlddmkm" && gpu.problem != not_installed;
}

Diagnosis not_started(const PciGpu& gpu) {
  Diagnosis fault{.code = Code::driver_missing,
                  .subject = the_driver(),
                  .title = "NVIDIA's driver is not installed for the GPU",
                  .evidence = {fmt::format("the GPU at {} is bound to {}", gpu.address,
                                           gpu.kernel_driver.value_or("no driver"))},
                  .fix = {Advice{install_driver}}};
  if (gpu.problem)
    fault.evidence.push_back(fmt::format("Device Manager shows code {}", *gpu.problem));
  if (gpu.problem == disabled) {
    fault.code = Code::devices_hidden;
    fault.title = "the GPU is disabled";
    fault.fix = {Advice{"enable it under Display adapters:"}, Run{{"devmgmt.msc"}}};
  } else if (gpu.problem == needs_restart) {
    fault.title = "the GPU's driver will not start until Windows is restarted";
    fault.fix = {Advice{"restart Windows"}};
  } else if (has_nvidia_driver(gpu)) {
    fault.title = "Windows could not start the GPU";
    fault.fix = {
        Advice{"restart Windows; if that does not help, reinstall NVIDIA's driver, and "
               "then check the card's seating and power cables"}};
  }
  return fault;
}

}  // namespace

Cause windows_driver(const Facts& facts, const CudaTables& /*tables*/) {
  if (!is_windows(facts)) return std::nullopt;
  const auto gpus = facts.host.pci_gpus.value_or(std::vector<PciGpu>{});
  const auto runs = [](const PciGpu& gpu) { return has_nvidia_driver(gpu) && !gpu.problem; };
  if (!gpus.empty() && facts.devices.empty() && std::ranges::none_of(gpus, runs))
    return not_started(gpus.front());
  if (facts.driver.libcuda_found != false) return std::nullopt;
  return Diagnosis{Code::driver_missing,
                   Severity::error,
                   the_driver(),
                   "the driver's nvcuda.dll is not installed",
                   {"it belongs in System32, and no toolkit or wheel brings it"},
                   {Advice{install_driver}}};
}

Cause no_device_on_windows(const Facts& facts, const CudaTables& tables) {
  if (!is_windows(facts) || facts.source != Source::probe ||
      facts.driver.init_result != no_cuda_device)
    return std::nullopt;
  return Diagnosis{Code::driver_missing,
                   Severity::error,
                   the_driver(),
                   fmt::format("{} could not start any GPU", describe_driver(facts, tables)),
                   init_evidence(facts),
                   {Advice{"on a laptop, leave any mode that switches the GPU off"},
                    Advice{"restart Windows; if that does not help, reinstall NVIDIA's driver"}}};
}

}  // namespace gpucheck::cause
