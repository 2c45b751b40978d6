#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpucheck/version.hpp"

namespace gpucheck {

/// An NVIDIA display or 3D controller on the PCI bus.
struct PciGpu {
  std::string address;
  std::string device_id;                     ///< Four hex digits, lower case.
  std::optional<std::string> kernel_driver;  ///< "nvidia", "nouveau", "vfio-pci"...
  std::optional<int> problem{};  ///< The code that Windows' Device Manager shows for it.
};

struct Compiler {
  std::string name;  ///< "gcc", "clang" or "msvc".
  Version version;
  std::optional<std::string> path;
};

struct Host {
  std::optional<std::string> os;  ///< "linux", "windows" or "macos".
  std::optional<std::string> distribution;
  std::optional<std::string> kernel;
  std::optional<std::string> architecture;  ///< As `uname -m` prints it.
  std::optional<std::string> hostname;
  std::optional<std::string> user;
  std::optional<std::string> home;
  std::optional<bool> container;
  std::optional<bool> wsl;
  std::optional<bool> jetson;
  std::optional<Version> l4t;
  std::optional<bool> secure_boot;
  std::optional<bool> nvswitch;
  std::optional<std::vector<PciGpu>> pci_gpus;
  /// NVIDIA's nodes under /dev, and those of them that this user may not open.
  std::optional<std::vector<std::string>> device_nodes;
  std::vector<std::string> forbidden_device_nodes;
  /// Only the variables that bear on CUDA.
  std::map<std::string, std::string> environment;
  /// The host compiler that nvcc would use.
  std::optional<Compiler> compiler;
  /// `ulimit -v`, in bytes, where there is such a limit.
  std::optional<std::int64_t> address_space_limit{};
};

/// The three parts of a driver are kept apart because upgrades leave them at different versions.
struct Driver {
  std::optional<Version> version;  ///< The kernel module's if known, else NVML's, else libcuda's.
  std::optional<Version> cuda;     ///< The newest CUDA that the driver supports in full.
  std::optional<bool> kernel_module_loaded;
  std::optional<Version> kernel_module_version;
  std::optional<bool> open_kernel_module;
  std::optional<bool> libcuda_found;
  std::optional<Version> libcuda_version;
  std::optional<std::string> libcuda_path;       ///< As the loader opens it, links unresolved.
  std::optional<std::string> libcuda_real_path;  ///< With links resolved.
  std::optional<Version> nvml_version;
  std::optional<std::string> nvml_path;
  std::optional<int> init_result;  ///< cuInit's; 0 is success.
  std::optional<int> nvml_result;  ///< nvmlInit's; 0 is success.
  /// These are read only when the module is not loaded. The first lists kernel releases.
  std::optional<std::vector<std::string>> module_built_for{};
  std::optional<bool> kernel_headers{};  ///< Whether the running kernel's are installed.
  std::optional<bool> signatures_enforced{};
};

}  // namespace gpucheck
