#include "binary/loader.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "binary/identify.hpp"
#include "binary/symbols.hpp"
#include "os/files.hpp"
#include "os/platform.hpp"

namespace gpucheck::binary {
namespace {

// The length of $NAME or ${NAME} at the start of `text`, or zero.
std::size_t token_length(std::string_view text, std::string_view name) {
  if (text.starts_with(fmt::format("${{{}}}", name))) return name.size() + 3;
  if (!text.substr(1).starts_with(name)) return 0;
  const std::string_view rest = text.substr(name.size() + 1);
  const bool goes_on =
      !rest.empty() && (std::isalnum(static_cast<unsigned char>(rest[0])) != 0 || rest[0] == '_');
  return goes_on ? 0 : name.size() + 1;
}

std::string without_final_slashes(std::string directory) {
  while (directory.size() > 1 && directory.ends_with('/')) directory.pop_back();
  return directory.empty() ? "." : directory;
}

}  // namespace

Loader::Loader(SearchEnvironment environment) : environment_(std::move(environment)) {}

std::string Loader::expand(std::string_view path, const std::string& origin) const {
  if (environment_.windows) return std::string(path);
  const std::pair<std::string_view, std::string_view> tokens[] = {
      {"ORIGIN", origin}, {"LIB", environment_.lib}, {"PLATFORM", environment_.platform.name}};
  std::string expanded;
  while (!path.empty()) {
    std::string_view piece = path.substr(0, 1);
    std::size_t used = 1;
    for (const auto& [name, value] : tokens) {
      const std::size_t length = path.starts_with('$') ? token_length(path, name) : 0;
      if (length == 0) continue;
      piece = value;
      used = length;
    }
    expanded += piece;
    path.remove_prefix(used);
  }
  return expanded;
}

std::vector<std::string> Loader::directories() const {
  std::vector<std::string> found;
  const auto add = [&](const std::string& directory) {
    if (!includes(found, directory)) found.push_back(directory);
  };
  if (const auto dlls = plain_requester().dlls) {
    for (const DllFolder& folder : dlls->folders) add(folder.path);
    return found;
  }
  for (const std::string& entry : environment_.library_path) {
    add(without_final_slashes(expand(entry, "$ORIGIN")));
  }
  for (const CacheEntry& entry : environment_.cache) add(folder_of(entry.path));
  for (const std::string& directory : environment_.default_directories) add(directory);
  return found;
}

Requester Loader::plain_requester() const {
  if (!environment_.windows) return {.program_origin = "$ORIGIN"};
  return {.dlls = std::make_shared<DllSearch>(dll_search(environment_, {}, "", std::nullopt))};
}

// One file must have one path in a report, however its users spell its name.
std::optional<std::string> Loader::dll_in(const std::string& folder, const std::string& name) {
  if (os::on_windows && !os::is_file(fmt::format("{}/{}", folder, name))) return std::nullopt;
  const auto [entry, is_new] = spellings_.try_emplace(folder);
  if (is_new) {
    for (const std::string& file : os::list_directory(folder)) entry->second[lower(file)] = file;
  }
  const auto found = entry->second.find(lower(name));
  const std::string path =
      fmt::format("{}/{}", folder, found == entry->second.end() ? name : found->second);
  return os::is_file(path) ? std::optional(path) : std::nullopt;
}

void Loader::look_in(const std::string& directory, const std::string& soname, FoundBy rule,
                     std::vector<Match>& matches) {
  const auto [entry, is_new] = searched_within_.try_emplace(directory);
  if (is_new) {
    const std::string base = without_final_slashes(directory);
    for (const std::string& level : environment_.platform.levels) {
      entry->second.push_back(fmt::format("{}/glibc-hwcaps/{}", base, level));
    }
    entry->second.push_back(base);
    std::erase_if(entry->second, [](const std::string& path) { return !os::is_directory(path); });
  }
  for (const std::string& folder : entry->second) {
    std::string path = fmt::format("{}/{}", folder, soname);
    if (os::exists(path)) matches.push_back({std::move(path), rule});
  }
}

void Loader::look_in_cache(const std::string& soname, const Requester& requester,
                           std::vector<Match>& matches) const {
  // Only the first entry counts, even when its file has gone.
  const auto entry = std::ranges::find(environment_.cache, soname, &CacheEntry::soname);
  if (entry == environment_.cache.end() || !os::exists(entry->path)) return;
  const auto holds_entry = [&](const std::string& folder) {
    return entry->path.starts_with(folder + "/");
  };
  if (requester.no_default_directories &&
      std::ranges::any_of(environment_.default_directories, holds_entry)) {
    return;
  }
  matches.push_back({entry->path, FoundBy::cache});
}

std::vector<Match> Loader::candidates(const std::string& soname, const Requester& requester) {
  std::vector<Match> matches;
  if (contains(soname, "/")) {
    if (os::exists(soname)) matches.push_back({soname, FoundBy::path});
    return matches;
  }
  if (requester.dlls) {
    for (const DllFolder& folder : requester.dlls->folders) {
      if (auto path = dll_in(folder.path, soname))
        matches.push_back({std::move(*path), folder.rule});
    }
    return matches;
  }
  for (const std::string& folder : requester.rpath)
    look_in(folder, soname, FoundBy::rpath, matches);
  for (const std::string& entry : environment_.library_path) {
    look_in(expand(entry, requester.program_origin), soname, FoundBy::search_path, matches);
  }
  for (const std::string& folder : requester.runpath)
    look_in(folder, soname, FoundBy::runpath, matches);
  look_in_cache(soname, requester, matches);
  if (requester.no_default_directories) return matches;
  for (const std::string& folder : environment_.default_directories) {
    look_in(folder, soname, FoundBy::default_folder, matches);
  }
  return matches;
}

std::optional<Match> Loader::search(const std::string& soname, const Requester& requester) {
  for (const Match& match : candidates(soname, requester)) {
    const BinaryFile& found = file(match.path);
    if (!found.image.foreign && !found.file.forbidden()) return match;
  }
  return std::nullopt;
}

std::optional<LibraryFile> Loader::find(const std::string& soname) {
  const Requester plain = plain_requester();
  std::optional<Match> match;
  for (const std::string& name : environment_.preload) {
    const auto preloaded = search(expand(name, plain.program_origin), plain);
    if (!preloaded || file(preloaded->path).image.library_defect()) continue;
    if (name != soname && file(preloaded->path).image.soname != soname) continue;
    match = {preloaded->path, FoundBy::preload_variable};
    break;
  }
  if (!match) match = search(soname, plain);
  if (!match) return std::nullopt;
  LibraryFile library = identify(match->path);
  library.found_by = to_name(*match->rule);
  return library;
}

const BinaryFile& Loader::file(const std::string& path) {
  auto& entry = files_[os::file_id(path)];
  if (!entry) entry = std::make_unique<BinaryFile>(path);
  return *entry;
}

LibraryFile Loader::identify(const std::string& path) {
  const auto [entry, is_new] = identities_.try_emplace(path);
  if (is_new) entry->second = identify_library(path);
  return entry->second;
}

bool Loader::defines(const std::string& path, std::string_view symbol) {
  return defines(file(path), symbol);
}

bool Loader::defines(const BinaryFile& library, std::string_view symbol) {
  if (const auto found = look_up_export(library.image, symbol)) return *found;
  const auto [entry, is_new] = definitions_.try_emplace(&library);
  if (is_new) {
    const auto defined = exports(library.image);
    entry->second.reserve(defined.size());
    for (const Export& item : defined) entry->second.insert(item.name);
  }
  return entry->second.contains(symbol);
}

}  // namespace gpucheck::binary
