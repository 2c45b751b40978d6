#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpucheck/facts.hpp"
#include "os/loader_platform.hpp"

namespace gpucheck::binary {

struct CacheEntry {
  std::string soname;
  std::string path;
};

/// Everything but the files themselves that decides what glibc's loader, or Windows', loads.
struct SearchEnvironment {
  std::vector<std::string> preload;       ///< LD_PRELOAD, then /etc/ld.so.preload.
  std::vector<std::string> library_path;  ///< As written; an empty entry is the current folder.
  std::vector<CacheEntry> cache;          ///< For this processor, the preferred entry first.
  std::vector<std::string> default_directories;
  std::string lib;  ///< The value of $LIB.
  os::LoaderPlatform platform;
  /// On Windows `library_path` is PATH, and only it and the members below count.
  bool windows = false;
  std::string windows_folder;  ///< Empty on another system, where Windows' DLLs are taken on trust.
  std::string current_folder;
};

/// What a program started from here would meet.
[[nodiscard]] SearchEnvironment current_search_environment();
/// The same for the machine that is being probed, by what is known of it so far.
[[nodiscard]] SearchEnvironment search_environment_of(const Facts& facts);

/// The entries of an ld.so.cache for this processor and its glibc-hwcaps `levels`.
[[nodiscard]] std::vector<CacheEntry> parse_loader_cache(std::string_view bytes,
                                                         const std::vector<std::string>& levels);

}  // namespace gpucheck::binary
