#include "probe/closed_folders.hpp"

#include "base/strings.hpp"
#include "knowledge/packages.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace gpucheck {

std::vector<std::string> closed_folders(const std::optional<PythonEnvironment>& python,
                                        const ProbeOptions& options,
                                        const FrameworkTables& tables) {
  std::vector<std::string> closed;
  const auto check = [&closed](const std::string& path) {
    const auto holds_it = [&](const std::string& folder) { return path.starts_with(folder + "/"); };
    if (os::is_forbidden(path) && std::ranges::none_of(closed, holds_it)) add_once(closed, path);
  };
  const auto check_within = [&check](const std::string& folder, const auto& matters) {
    check(folder);
    for (const std::string& name : os::list_directory(folder)) {
      if (matters(name)) check(fmt::format("{}/{}", folder, name));
    }
  };
  // An active environment that is closed is not found at all.
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const std::string prefix = options.python ? "" : os::path_variable(variable);
    if (prefix.empty()) continue;
    check(prefix);
    check(prefix + "/lib");
  }
  if (!python) return closed;
  if (python->prefix) {
    check(*python->prefix + "/conda-meta");
    const std::string own = python->version ? "python" + python->version->first(2).str() : "";
    check(fmt::format("{}/lib/{}", *python->prefix, own));
  }
  // A strict umask closes single packages.
  for (const std::string& site : python->site_directories) {
    check_within(site, [&tables](const std::string& name) {
      return name == "nvidia" ||
             bears_on_cuda(normalise_package_name(name.substr(0, name.find('-'))), tables);
    });
  }
  return closed;
}

}  // namespace gpucheck
