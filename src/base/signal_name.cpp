#include "base/signal_name.hpp"

#include <array>

#include "base/strings.hpp"

namespace gpucheck {
namespace {

struct WindowsCrash {
  std::uint32_t code;
  const char* name;
};

constexpr auto windows_crashes = std::to_array<WindowsCrash>({
    {0x80000003, "a breakpoint"},
    {0xC0000005, "an access violation"},
    {0xC000001D, "an illegal instruction"},
    {0xC000007B, "a damaged or 32-bit DLL"},
    {0xC00000FD, "a stack overflow"},
    {0xC0000135, "a missing DLL"},
    {0xC0000139, "a DLL that lacks a function"},
    {0xC000013A, "Ctrl-C"},
    {0xC0000142, "a DLL that failed to start"},
    {0xC0000374, "a corrupt heap"},
    {0xC0000409, "an abort"},
    {0xC06D007E, "a missing DLL"},
    {0xE06D7363, "an uncaught C++ exception"},
});

}  // namespace

bool is_windows_crash(std::uint32_t code) {
  return code >> 24U == 0xC0 || includes_by(windows_crashes, code, &WindowsCrash::code);
}

std::string signal_name(int number) {
  if (number < 0) {
    const auto code = static_cast<std::uint32_t>(number);
    const WindowsCrash* crash = find_by(windows_crashes, code, &WindowsCrash::code);
    return fmt::format("{} (0x{:08X})", crash != nullptr ? crash->name : "an exception", code);
  }
  constexpr std::array names{"HUP",  "INT",  "QUIT", "ILL",  "TRAP", "ABRT", "BUS", "FPE",
                             "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM"};
  const auto index = static_cast<std::size_t>(number) - 1;
  return index < names.size() ? std::string("SIG") + names.at(index)
                              : "signal " + std::to_string(number);
}

}  // namespace gpucheck
