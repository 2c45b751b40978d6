#include "probe/msvc.hpp"

#include "base/strings.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace gpucheck {
namespace {

constexpr int cl_major = 19;

std::vector<std::string> folders_in(const std::string& folder) {
  auto paths = os::list_directory(folder);
  for (std::string& path : paths) path = fmt::format("{}/{}", folder, path);
  return paths;
}

std::optional<std::string> cl_of_only_visual_studio() {
  std::vector<std::string> found;
  for (const char* variable : {"ProgramFiles", "ProgramFiles(x86)"}) {
    for (const auto& year : folders_in(os::path_variable(variable) + "/Microsoft Visual Studio")) {
      for (const std::string& edition : folders_in(year)) {
        const auto toolset =
            os::read_file(edition + "/VC/Auxiliary/Build/Microsoft.VCToolsVersion.default.txt");
        const std::string cl = fmt::format("{}/VC/Tools/MSVC/{}/bin/Hostx64/x64/cl.exe", edition,
                                           trim(toolset.value_or("")));
        if (os::is_file(cl)) add_once(found, cl);
      }
    }
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

std::optional<std::string> cl_named(const std::string& chosen) {
  const std::string path = os::portable_path(chosen);
  for (const char* ending : {"/cl.exe", ".exe", ""}) {
    if (os::is_file(path + ending)) return path + ending;
  }
  return os::find_program(path);
}

}  // namespace

std::optional<Compiler> find_msvc(const std::optional<std::string>& chosen, ToolRunner& tools) {
  auto path = chosen ? cl_named(*chosen) : os::find_program("cl");
  if (!path && !chosen) path = cl_of_only_visual_studio();
  if (!path) return std::nullopt;
  // Toolset 14.40 holds cl 19.40.
  if (const auto toolset = version_after(lower(*path), "/vc/tools/msvc/"))
    return Compiler{"msvc", {cl_major, toolset->minor()}, path};
  // The banner is translated, so only its number can be relied on.
  for (const std::string& word : words(tools.output_of({*path}).value_or(""))) {
    const auto version = Version::parse(word);
    if (version && version->size() > 2 && version->major() == cl_major)
      return Compiler{"msvc", version->first(2), path};
  }
  return std::nullopt;
}

}  // namespace gpucheck
