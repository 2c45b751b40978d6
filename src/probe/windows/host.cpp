#include "probe/host.hpp"

#include "base/strings.hpp"
#include "model/vocabulary.hpp"
#include "os/system.hpp"
#include "os/windows/machine.hpp"
#include "probe/variables.hpp"

namespace gpucheck {
namespace {

// NVIDIA's number is the last five digits of Windows': 32.0.15.6094 is 560.94.
std::optional<Version> nvidia_number(const std::string& windows_number) {
  const auto parts = split(windows_number, '.');
  if (parts.size() != 4 || parts[2].empty()) return std::nullopt;
  const std::string digits = fmt::format("{}{:0>4}", parts[2].back(), parts[3]);
  return Version::parse(digits.substr(0, 3) + "." + digits.substr(3));
}

}  // namespace

Host read_host(const std::string& /*root*/) {
  const os::SystemNames names = os::system_names();
  return {.os = to_name(Os::windows),
          .distribution = os::windows_release().name,
          .kernel = names.kernel,
          .architecture = names.architecture,
          .hostname = names.hostname,
          .user = names.user,
          .home = names.home,
          .wsl = false,
          .jetson = false,
          .environment = cuda_variables()};
}

void read_kernel_state(const std::string& /*root*/, Host& host, Driver& driver) {
  host.pci_gpus.emplace();
  for (const os::PciDevice& device : os::pci_devices()) {
    const auto id = text_after(device.ids, "ven_10de&dev_");
    if (!id || !contains(device.ids, "cc_03")) continue;
    PciGpu gpu{
        .address = fmt::format("0000:{:02x}:{:02x}.{}", device.bus, device.slot, device.function),
        .device_id = std::string(id->substr(0, 4))};
    if (!device.service.empty()) gpu.kernel_driver = device.service;
    if (device.problem != 0) gpu.problem = device.problem;
    if (device.service == "nvlddmkm" && !gpu.problem) {
      driver.kernel_module_loaded = true;
      driver.kernel_module_version = nvidia_number(device.driver_version);
    }
    host.pci_gpus->push_back(std::move(gpu));
  }
}

}  // namespace gpucheck
