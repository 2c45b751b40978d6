#include "binary/dll_search.hpp"

#include <array>

#include "base/path.hpp"
#include "base/strings.hpp"

namespace gpucheck::binary {

DllSearch dll_search(const SearchEnvironment& environment, const DllSettings& settings,
                     const std::string& name, const std::optional<std::string>& program_folder) {
  DllSearch search{.ignores_path = settings.call == DllCall::without_path || settings.packaged};
  const auto add = [&](const std::string& path, FoundBy rule) {
    if (!path.empty()) search.folders.push_back({path, rule});
  };
  const bool beside = settings.call != DllCall::plain && contains(name, "/");
  if (beside) add(folder_of(name), FoundBy::own_folder);
  if (!beside || search.ignores_path) add(program_folder.value_or(""), FoundBy::program_folder);
  if (search.ignores_path) {
    std::for_each(settings.added.rbegin(), settings.added.rend(),
                  [&](const std::string& folder) { add(folder, FoundBy::added_folder); });
  }
  for (const std::string& folder : settings.ahead) add(folder, FoundBy::added_folder);

  const std::string& windows = environment.windows_folder;
  if (!windows.empty()) add(windows + "/System32", FoundBy::system_folder);
  if (search.ignores_path) return search;
  if (!windows.empty()) add(windows + "/System", FoundBy::system_folder);
  add(windows, FoundBy::system_folder);
  if (settings.ahead.empty()) add(environment.current_folder, FoundBy::current_folder);
  for (const std::string& folder : environment.library_path) add(folder, FoundBy::path_variable);
  return search;
}

bool is_mapped_by_windows(std::string_view name) {
  constexpr std::array starts{"api-ms-", "ext-ms-", "msvcr80", "msvcp80", "msvcr90",
                              "msvcp90", "vcomp90", "mfc80",   "mfc90"};
  const std::string lowered = lower(name);
  return std::ranges::any_of(starts, [&](const char* start) { return lowered.starts_with(start); });
}

}  // namespace gpucheck::binary
