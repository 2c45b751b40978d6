#include "rules/software/library_fixes.hpp"

#include "base/path.hpp"
#include "base/strings.hpp"
#include "model/machine.hpp"
#include "rules/fixes.hpp"

namespace gpucheck {
namespace {

EditPath preload_instead(const LibraryFile& winner, const LibraryFile& better, const Facts& facts) {
  EditPath edit{.list = PathList::preloads, .remove = preloaded_files(facts)};
  std::erase_if(edit.remove, [&](const std::string& entry) {
    return file_name(entry) != file_name(winner.path);
  });
  if (winner.found_by != FoundBy::preload_variable || !better.found_by) edit.add = {better.path};
  return edit;
}

// The folders of the copies that the search meets before `better`, if the search path has them all.
std::vector<std::string> folders_in_the_way(const Dependency& dependency, const LibraryFile& better,
                                            const Facts& facts) {
  std::vector<std::string> folders{folder_of(dependency.loads->path)};
  for (const LibraryFile& copy : dependency.other_copies) {
    if (copy.path == better.path) break;
    if (copy.found_by != FoundBy::search_path) return {};
    folders.push_back(folder_of(copy.path));
  }
  const auto spare = [&](const std::string& folder) { return can_stop_searching(facts, folder); };
  if (!better.found_by || !std::ranges::all_of(folders, spare)) return {};
  return folders;
}

bool only_found_in(const Dependency& dependency, const std::vector<std::string>& folders,
                   const LibraryFile& better) {
  // cuDNN's parts follow the copy that opens them.
  if (is_cudnn(better.path) && is_cudnn(dependency.soname)) return false;
  return dependency.loads && dependency.loads->found_by == FoundBy::search_path &&
         includes(folders, folder_of(dependency.loads->path)) &&
         std::ranges::none_of(dependency.other_copies, [&](const LibraryFile& copy) {
           return copy.found_by && !copy.defect && !includes(folders, folder_of(copy.path));
         });
}

}  // namespace

Action prefer_copy(const Dependency& dependency, const LibraryFile& better,
                   const std::vector<Dependency>& dependencies, const Facts& facts) {
  constexpr std::array before_search_path{FoundBy::preload_variable, FoundBy::rpath,
                                          FoundBy::preloaded, FoundBy::path};
  if (is_dll(better.path)) return prefer_dll(dependency, better);
  if (!dependency.loads) return search_before_others(folder_of(better.path));
  const LibraryFile& winner = *dependency.loads;
  // cuDNN's parts are found by the RPATH of a front that the search path chose.
  if (is_cudnn(winner.path) && winner.found_by == FoundBy::rpath &&
      on_search_path(facts, folder_of(winner.path)))
    return search_before_others(folder_of(better.path));
  if (includes(before_search_path, winner.found_by.value_or("")))
    return preload_instead(winner, better, facts);
  const auto folders = folders_in_the_way(dependency, better, facts);
  const bool still_needed = std::ranges::any_of(
      dependencies, [&](const Dependency& other) { return only_found_in(other, folders, better); });
  return folders.empty() || still_needed ? search_before_others(folder_of(better.path))
                                         : stop_searching(folders);
}

}  // namespace gpucheck
