#pragma once

// What differs by more than a plain `if` is in the folders named posix and windows.
namespace gpucheck::os {

#ifdef _WIN32
inline constexpr bool on_windows = true;
#else
inline constexpr bool on_windows = false;
#endif

inline constexpr const char* program_ending = on_windows ? ".exe" : "";

}  // namespace gpucheck::os
