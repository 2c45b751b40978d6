#include "os/windows/machine.hpp"

#include <algorithm>
#include <array>

#include "base/strings.hpp"
#include "os/windows/win32.hpp"
// These need windows.h before them.
#include <cfgmgr32.h>
#include <setupapi.h>

namespace gpucheck::os {
namespace {

std::string machine_setting(const std::string& key, const wchar_t* name) {
  std::array<wchar_t, 512> text{};
  DWORD size = sizeof text;
  const auto status = ::RegGetValueW(HKEY_LOCAL_MACHINE, widen(key).c_str(), name, RRF_RT_REG_SZ,
                                     nullptr, text.data(), &size);
  return status == ERROR_SUCCESS ? narrow(text.data()) : "";
}

template <class Value>
Value property(HDEVINFO devices, SP_DEVINFO_DATA& device, DWORD which) {
  Value value{};
  ::SetupDiGetDeviceRegistryPropertyW(devices, &device, which, nullptr,
                                      reinterpret_cast<BYTE*>(&value), sizeof value, nullptr);
  return value;
}

// A list comes with spaces between its items.
std::string text_property(HDEVINFO devices, SP_DEVINFO_DATA& device, DWORD which) {
  auto text = property<std::array<wchar_t, 2048>>(devices, device, which);
  std::ranges::replace(text, L'\0', L' ');
  return lower(trim(narrow({text.data(), text.size()})));
}

int problem_of(const SP_DEVINFO_DATA& device) {
  ULONG status = 0;
  ULONG problem = 0;
  ::CM_Get_DevNode_Status(&status, &problem, device.DevInst, 0);
  return (status & DN_HAS_PROBLEM) != 0 ? static_cast<int>(problem) : 0;
}

}  // namespace

WindowsRelease windows_release() {
  constexpr int first_build_of_11 = 22000;
  const std::string key = R"(SOFTWARE\Microsoft\Windows NT\CurrentVersion)";
  const auto build =
      static_cast<int>(parse_integer(machine_setting(key, L"CurrentBuildNumber")).value_or(0));
  std::string name = machine_setting(key, L"ProductName");
  // Windows 11 still calls itself 10 there.
  if (const auto edition = text_after(name, "Windows 10"); edition && build >= first_build_of_11)
    name = fmt::format("Windows 11{}", *edition);
  return {name, {10, 0, build}};
}

std::vector<PciDevice> pci_devices() {
  const HDEVINFO devices =
      ::SetupDiGetClassDevsW(nullptr, L"PCI", nullptr, DIGCF_ALLCLASSES | DIGCF_PRESENT);
  std::vector<PciDevice> found;
  SP_DEVINFO_DATA device{.cbSize = sizeof(SP_DEVINFO_DATA)};
  for (DWORD index = 0; ::SetupDiEnumDeviceInfo(devices, index, &device); ++index) {
    const auto text = [&](DWORD which) { return text_property(devices, device, which); };
    const auto address = property<unsigned>(devices, device, SPDRP_ADDRESS);
    found.push_back(
        {.ids = text(SPDRP_HARDWAREID) + " " + text(SPDRP_COMPATIBLEIDS),
         .bus = property<unsigned>(devices, device, SPDRP_BUSNUMBER),
         .slot = address >> 16U,
         .function = address & 0xffffU,
         .service = text(SPDRP_SERVICE),
         .driver_version = machine_setting(
             R"(SYSTEM\CurrentControlSet\Control\Class\)" + text(SPDRP_DRIVER), L"DriverVersion"),
         .problem = problem_of(device)});
  }
  ::SetupDiDestroyDeviceInfoList(devices);
  return found;
}

}  // namespace gpucheck::os
