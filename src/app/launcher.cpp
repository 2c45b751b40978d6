#include "app/launcher.hpp"

#include "base/path.hpp"
#include "base/strings.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace gpucheck {
namespace {

/// One that a launcher has installed, or keeps in its cache. A user's own has none of these marks.
bool is_launcher_environment(const std::string& prefix) {
  const std::string cache = folder_of(folder_of(prefix));
  return os::is_file(prefix + "/pyvenv.cfg") &&
         (os::is_file(prefix + "/uv-receipt.toml") || os::is_file(prefix + "/pipx_metadata.json") ||
          os::is_file(cache + "/CACHEDIR.TAG"));
}

/// The .venv of the current folder, or of the nearest above it.
std::optional<std::string> project_environment() {
  for (std::string folder = os::real_path(".").value_or(""); !folder.empty();
       folder = folder_of(folder)) {
    if (os::is_file(folder + "/.venv/pyvenv.cfg")) return folder + "/.venv";
    if (folder_of(folder).size() >= folder.size()) break;
  }
  return std::nullopt;
}

}  // namespace

void leave_launcher_environment() {
  const auto folder = os::real_path(folder_of(os::real_path(os::own_executable()).value_or("")));
  if (!folder || !is_launcher_environment(folder_of(*folder))) return;
  const char* separator = os::on_windows ? ";" : ":";
  os::Variables variables = os::environment();
  auto entries = split(variables["PATH"], *separator);
  std::erase_if(entries, [&](const std::string& entry) { return os::real_path(entry) == folder; });
  if (os::real_path(os::path_variable("VIRTUAL_ENV")) == folder_of(*folder))
    variables.erase("VIRTUAL_ENV");
  // uv's users do not activate a project's environment, since uv finds it by itself.
  const bool none_is_active =
      !variables.contains("VIRTUAL_ENV") && !variables.contains("CONDA_PREFIX");
  if (const auto project =
          variables.contains("UV") && none_is_active ? project_environment() : std::nullopt) {
    variables["VIRTUAL_ENV"] = *project;
    entries.insert(entries.begin(), *project + (os::on_windows ? "/Scripts" : "/bin"));
  }
  variables["PATH"] = join(entries, separator);
  os::replace_environment(variables);
}

}  // namespace gpucheck
