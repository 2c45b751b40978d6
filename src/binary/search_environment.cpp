#include "binary/search_environment.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/strings.hpp"
#include "binary/bytes.hpp"
#include "model/machine.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace gpucheck::binary {
namespace {

struct RawEntry {
  std::uint32_t flags;
  std::uint32_t soname;
  std::uint32_t path;
  std::uint32_t os_version;
  std::uint64_t hwcap;
};

#if defined(__aarch64__)
constexpr std::uint32_t own_flags = 0x0a03;
#else
constexpr std::uint32_t own_flags = 0x0303;
#endif
constexpr std::uint64_t count_offset = 20;
constexpr std::uint64_t entries_offset = 48;
constexpr std::uint32_t max_entries = 100000;

// Lower is better; empty for a level that this processor lacks.
std::optional<std::size_t> rank_of(std::string_view path, const std::vector<std::string>& levels) {
  const auto rest = text_after(path, "/glibc-hwcaps/");
  if (!rest) return levels.size();
  const auto level = std::ranges::find(levels, rest->substr(0, rest->find('/')));
  if (level == levels.end()) return std::nullopt;
  return static_cast<std::size_t>(level - levels.begin());
}

std::vector<std::string> preloaded_names() {
  std::string names = os::get_env("LD_PRELOAD").value_or("");
  for (const std::string& line : split(os::read_file("/etc/ld.so.preload").value_or(""), '\n')) {
    names.append(" ").append(line.substr(0, line.find('#')));
  }
  std::ranges::replace(names, ':', ' ');
  return words(names);
}

SearchEnvironment windows_environment(const std::vector<std::string>& path) {
  SearchEnvironment environment{.windows = true,
                                .windows_folder = os::windows_folder(),
                                .current_folder = os::absolute_path(".")};
  for (const std::string& entry : path) {
    if (!entry.empty()) environment.library_path.push_back(os::portable_path(entry));
  }
  return environment;
}

}  // namespace

std::vector<CacheEntry> parse_loader_cache(std::string_view bytes,
                                           const std::vector<std::string>& levels) {
  // Before glibc 2.32 a table in an older format comes first.
  bytes = slice(bytes, bytes.find("glibc-ld.so.cache1.1"));
  const auto count = std::min(read<std::uint32_t>(bytes, count_offset).value_or(0), max_entries);
  std::vector<std::vector<CacheEntry>> by_rank(levels.size() + 1);
  for (std::uint64_t index = 0; index < count; ++index) {
    const auto entry = read<RawEntry>(bytes, entries_offset + index * sizeof(RawEntry));
    if (!entry) break;
    const std::string_view path = text_at(bytes, entry->path);
    const auto rank = rank_of(path, levels);
    if (entry->flags != own_flags || !rank) continue;
    by_rank[*rank].push_back({std::string(text_at(bytes, entry->soname, 256)), std::string(path)});
  }
  std::vector<CacheEntry> entries;
  for (auto& group : by_rank) std::ranges::move(group, std::back_inserter(entries));
  return entries;
}

SearchEnvironment search_environment_of(const Facts& facts) {
  return is_windows(facts) && variable(facts, "PATH") ? windows_environment(search_path(facts))
                                                      : current_search_environment();
}

SearchEnvironment current_search_environment() {
  if (os::on_windows) return windows_environment(os::path_list("PATH"));
  SearchEnvironment environment{.preload = preloaded_names(), .platform = os::loader_platform()};
  std::string path = os::get_env("LD_LIBRARY_PATH").value_or("");
  std::ranges::replace(path, ';', ':');
  if (!path.empty()) environment.library_path = split(path, ':');
  environment.cache =
      parse_loader_cache(os::read_file("/etc/ld.so.cache", 64 * os::mebibyte).value_or(""),
                         environment.platform.levels);
  // The defaults are compiled into the loader, and follow the distribution's layout.
  const std::string multiarch = "lib/" + environment.platform.multiarch;
  if (os::exists("/" + multiarch + "/libc.so.6")) {
    environment.lib = multiarch;
    environment.default_directories = {"/" + multiarch, "/usr/" + multiarch, "/lib", "/usr/lib"};
  } else {
    environment.lib = os::exists("/lib64/libc.so.6") ? "lib64" : "lib";
    environment.default_directories = {"/" + environment.lib, "/usr/" + environment.lib};
  }
  return environment;
}

}  // namespace gpucheck::binary
