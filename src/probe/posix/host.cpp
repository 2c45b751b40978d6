#include "probe/host.hpp"

#include <array>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "model/vocabulary.hpp"
#include "os/files.hpp"
#include "os/system.hpp"
#include "probe/variables.hpp"

namespace gpucheck {
namespace {

std::string text_of(const std::string& path) {
  return std::string(trim(os::read_file(path).value_or("")));
}

std::optional<std::string> read_distribution(const std::string& root) {
  for (std::string line : split(text_of(root + "/etc/os-release"), '\n')) {
    std::erase(line, '"');
    if (line.starts_with("PRETTY_NAME=")) return line.substr(line.find('=') + 1);
  }
  return std::nullopt;
}

bool in_container(const std::string& root) {
  for (const char* marker : {"/.dockerenv", "/run/.containerenv", "/.singularity.d",
                             "/run/systemd/container", "/run/secrets/kubernetes.io"}) {
    // systemd counts WSL as a container.
    if (os::exists(root + marker) && text_of(root + marker) != "wsl") return true;
  }
  // BuildKit leaves no marker. A live system has an overlay for its root too, but also an init.
  if (text_of(root + "/proc/self/mounts").starts_with("overlay / ") &&
      !includes(std::array{"systemd", "init"}, text_of(root + "/proc/1/comm"))) {
    return true;
  }
  const std::string groups = text_of(root + "/proc/1/cgroup");
  return os::get_env("KUBERNETES_SERVICE_HOST") || contains(groups, "/docker") ||
         contains(groups, "/kubepods") || contains(groups, "/lxc/");
}

// The first line reads "# R36 (release), REVISION: 4.0, ...".
std::optional<Version> read_l4t(const std::string& root) {
  const std::string release = text_of(root + "/etc/nv_tegra_release");
  const auto major = version_after(release, "# R");
  const auto revision = version_after(release, "REVISION:");
  if (!major || !revision) return std::nullopt;
  return Version{major->major(), revision->major(), revision->minor()};
}

std::optional<bool> read_secure_boot(const std::string& root) {
  const auto variable = os::read_file(
      root + "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c");
  if (!variable || variable->empty()) return std::nullopt;
  return variable->back() == 1;
}

void read_pci(const std::string& root, Host& host) {
  const std::string bus = root + "/sys/bus/pci/devices/";
  if (!os::is_directory(bus)) return;
  host.pci_gpus.emplace();
  host.nvswitch = false;
  for (const std::string& address : os::list_directory(bus)) {
    const std::string folder = bus + address;
    if (text_of(folder + "/vendor") != "0x10de") continue;
    const std::string kind = text_of(folder + "/class");
    if (kind.starts_with("0x0680")) host.nvswitch = true;
    if (!kind.starts_with("0x03")) continue;
    PciGpu gpu{address, std::string(text_after(text_of(folder + "/device"), "0x").value_or(""))};
    if (const auto bound = os::real_path(folder + "/driver")) gpu.kernel_driver = file_name(*bound);
    host.pci_gpus->push_back(std::move(gpu));
  }
}

void read_device_nodes(const std::string& root, Host& host) {
  if (!os::is_directory(root + "/dev")) return;
  host.device_nodes.emplace();
  host.forbidden_device_nodes.clear();
  for (const std::string& name : os::list_directory(root + "/dev")) {
    const bool ours = name.starts_with("nvidia") || includes(std::array{"dxg", "nvmap"}, name) ||
                      name.starts_with("nvhost-ctrl");
    const std::string node = "/dev/" + name;
    if (!ours || os::is_directory(root + node)) continue;
    host.device_nodes->push_back(node);
    if (!os::can_read_and_write(root + node)) host.forbidden_device_nodes.push_back(node);
  }
}

void read_installed_modules(const std::string& root, const std::string& kernel, Driver& driver) {
  const std::string modules = root + "/lib/modules/";
  if (!os::is_file(modules + kernel + "/modules.dep")) return;
  driver.module_built_for.emplace();
  for (const std::string& release : os::list_directory(modules)) {
    const std::string list =
        os::read_file(modules + release + "/modules.dep", 16 * os::mebibyte).value_or("");
    // Debian calls it nvidia-current.ko, and its other flavours have longer names still.
    if (contains(list, "/nvidia.ko") || contains(list, "/nvidia-current") ||
        contains(list, "/nvidia-tesla") || contains(list, "/nvidia-legacy"))
      driver.module_built_for->push_back(release);
  }
  driver.kernel_headers = os::is_directory(modules + kernel + "/build");
  const std::string lockdown = text_of(root + "/sys/kernel/security/lockdown");
  const std::string enforce = text_of(root + "/sys/module/module/parameters/sig_enforce");
  if (!lockdown.empty() || !enforce.empty())
    driver.signatures_enforced =
        enforce == "Y" || (!lockdown.empty() && !contains(lockdown, "[none]"));
}

// "NVRM version: NVIDIA UNIX [Open] x86_64 Kernel Module [for x86_64]  580.65.06  <date>"
void read_kernel_module(const std::string& root, Driver& driver) {
  const std::string banner = split(text_of(root + "/proc/driver/nvidia/version"), '\n').front();
  driver.kernel_module_version = Version::parse(text_of(root + "/sys/module/nvidia/version"));
  for (const std::string& word : words(banner)) {
    const auto version = Version::parse(word);
    if (version && version->size() > 1 && !driver.kernel_module_version) {
      driver.kernel_module_version = version;
    }
  }
  if (!banner.empty()) driver.open_kernel_module = contains(banner, "Open Kernel");
  if (driver.kernel_module_version || os::is_directory(root + "/sys/module/nvidia")) {
    driver.kernel_module_loaded = true;
  } else if (os::is_directory(root + "/sys/module") || os::exists(root + "/proc/modules")) {
    driver.kernel_module_loaded = false;
  }
}

}  // namespace

Host read_host(const std::string& root) {
  const os::SystemNames names = os::system_names();
  Host host;
  host.os = to_name(Os::gnu_linux);
  host.distribution = read_distribution(root);
  host.kernel = names.kernel;
  host.architecture = names.architecture;
  host.hostname = names.hostname;
  host.user = os::get_env("USER") ? os::get_env("USER") : os::get_env("LOGNAME");
  host.home = os::get_env("HOME");
  host.container = in_container(root);
  host.wsl = contains(lower(text_of(root + "/proc/sys/kernel/osrelease")), "microsoft") ||
             os::exists(root + "/dev/dxg");
  host.l4t = read_l4t(root);
  host.jetson =
      host.l4t || contains(text_of(root + "/proc/device-tree/compatible"), "nvidia,tegra");
  host.address_space_limit = os::address_space_limit();
  host.secure_boot = read_secure_boot(root);
  host.environment = cuda_variables();
  return host;
}

void read_kernel_state(const std::string& root, Host& host, Driver& driver) {
  read_pci(root, host);
  read_device_nodes(root, host);
  read_kernel_module(root, driver);
  if (driver.kernel_module_loaded == false && host.pci_gpus && !host.pci_gpus->empty())
    read_installed_modules(root, host.kernel.value_or(""), driver);
}

}  // namespace gpucheck
