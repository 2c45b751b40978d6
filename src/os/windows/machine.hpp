#pragma once

#include <string>
#include <vector>

#include "gpucheck/version.hpp"

// What Windows' registry and device manager say of this machine.
namespace gpucheck::os {

struct WindowsRelease {
  std::string name;  ///< "Windows 11 Pro".
  Version number;    ///< 10.0.22631.
};

[[nodiscard]] WindowsRelease windows_release();

/// What Windows does not state is empty.
struct PciDevice {
  std::string ids;  ///< All of them, such as PCI\VEN_10DE&DEV_2684&CC_030000, in lower case.
  unsigned bus = 0;
  unsigned slot = 0;
  unsigned function = 0;
  std::string service;         ///< Its kernel driver: "nvlddmkm".
  std::string driver_version;  ///< "32.0.15.6094".
  int problem = 0;             ///< Device Manager's code.
};

/// Those that are plugged in now.
[[nodiscard]] std::vector<PciDevice> pci_devices();

}  // namespace gpucheck::os
