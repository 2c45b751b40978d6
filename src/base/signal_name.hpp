#pragma once

#include <cstdint>
#include <string>

namespace gpucheck {

/// "SIGSEGV", or "signal 40". The numbers are Linux's, but for the negative ones, which are the
/// codes of Windows' crashes: "an access violation (0xC0000005)".
[[nodiscard]] std::string signal_name(int number);
/// Whether a Windows process with that exit code was ended by the system.
[[nodiscard]] bool is_windows_crash(std::uint32_t code);

}  // namespace gpucheck
