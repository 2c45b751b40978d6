#include "base/path.hpp"
#include "base/strings.hpp"
#include "model/machine.hpp"
#include "rules/fixes.hpp"
#include "rules/software/library_fixes.hpp"

namespace gpucheck {

Action reach_folders(std::vector<std::string> folders, bool ignores_path) {
  if (!ignores_path) return search_first(std::move(folders));
  for (std::string& folder : folders)
    folder = fmt::format("os.add_dll_directory(r\"{}\")", with_backslashes(folder));
  // Indented advice is never wrapped.
  return Advice{fmt::format("  {}  # in Python, before the import: PATH is not searched for it",
                            join(folders, "; "))};
}

Action prefer_dll(const Dependency& dependency, const LibraryFile& better) {
  const std::string folder = folder_of(better.path);
  const auto& winner = dependency.loads;
  if (!winner && dependency.ignores_path) return reach_folders({folder}, true);
  if (!winner || found_on_search_path(*winner)) return search_before_others(folder);
  const std::string files = is_cudnn(winner->path)
                                ? with_backslashes(folder_of(winner->path)) + "\\cudnn*.dll"
                                : with_backslashes(winner->path);
  return Advice{fmt::format("PATH cannot outrank {}: put the copy from {} in its place", files,
                            with_backslashes(folder))};
}

Steps update_visual_cpp(const std::optional<LibraryFile>& in_use, const Facts& facts) {
  const auto& python = facts.python;
  const bool in_conda = in_use && python && python->kind == EnvironmentKind::conda &&
                        python->prefix && in_use->path.starts_with(*python->prefix + "/") &&
                        !contains(in_use->path, "-packages/");
  if (in_conda)
    return {Install{{{.name = "vs2015_runtime", .at_least = Version{14, 40}}}, Repository::conda}};
  Steps fix{Run{{"winget", "install", "--exact", "--id", "Microsoft.VCRedist.2015+.x64"}}};
  if (in_use && in_use->found_by != FoundBy::system_folder && !found_on_search_path(*in_use)) {
    fix.emplace_back(Advice{fmt::format("then rename {}, so that Windows' copy loads",
                                        with_backslashes(in_use->path))});
  }
  return fix;
}

Steps install_other_dlls(std::vector<std::string> names, const Facts& facts) {
  Steps fix;
  if (std::erase_if(names, is_visual_cpp_runtime) > 0) fix = update_visual_cpp({}, facts);
  if (std::erase_if(names, [](const auto& name) { return lower(name) == "zlibwapi.dll"; }) > 0) {
    fix.emplace_back(
        Advice{"put the 64-bit zlibwapi.dll in a folder on PATH, or use cuDNN 8.9.4 or newer"});
  }
  if (!names.empty()) fix.emplace_back(Advice{"install what provides " + join(names, ", ")});
  return fix;
}

std::optional<std::string> why_unseen(const Dependency& dependency, const LibraryFile& copy,
                                      const Facts& facts) {
  const std::string folder = folder_of(copy.path);
  if (dependency.ignores_path && on_search_path(facts, folder))
    return "that folder is on PATH, which Python does not search for a module's DLLs";
  for (const std::string& entry : search_path(facts)) {
    if (trim(entry) != entry &&
        same_folder(with_backslashes(std::string(trim(entry))), with_backslashes(folder)))
      return "PATH has that folder, but with a space beside it, which Windows takes for a part of "
             "its name";
  }
  // cuDNN's installer puts bin on PATH, and the DLLs in bin\12.9 or bin\12.9\x64.
  for (const std::string& parent : {folder_of(folder), folder_of(folder_of(folder))}) {
    if (lower(file_name(parent)) == "bin" && on_search_path(facts, parent))
      return fmt::format("PATH has {}, but not the folder within it that holds the DLLs", parent);
  }
  return std::nullopt;
}

}  // namespace gpucheck
