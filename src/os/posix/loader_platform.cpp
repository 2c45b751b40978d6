#include "os/loader_platform.hpp"

#include <gnu/libc-version.h>

#include "gpucheck/version.hpp"

namespace gpucheck::os {

#if defined(__x86_64__)

LoaderPlatform loader_platform() {
  const bool v2 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt");
  const bool v3 = v2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
                  __builtin_cpu_supports("fma");
  const bool v4 = v3 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  LoaderPlatform platform{v3 && __builtin_cpu_is("intel") ? "haswell" : "x86_64",
                          "x86_64-linux-gnu"};
  if (Version::parse_prefix(::gnu_get_libc_version()) < Version{2, 33}) return platform;
  if (v4) platform.levels.emplace_back("x86-64-v4");
  if (v3) platform.levels.emplace_back("x86-64-v3");
  if (v2) platform.levels.emplace_back("x86-64-v2");
  return platform;
}

#else

LoaderPlatform loader_platform() { return {"aarch64", "aarch64-linux-gnu"}; }

#endif

}  // namespace gpucheck::os
