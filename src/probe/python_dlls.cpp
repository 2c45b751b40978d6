#include "probe/python_dlls.hpp"

#include "base/path.hpp"
#include "base/strings.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace gpucheck {

std::optional<std::string> real_python_exe(const PythonEnvironment& python) {
  const std::string settings =
      python.prefix ? os::read_file(*python.prefix + "/pyvenv.cfg").value_or("") : "";
  for (const std::string& line : split(settings, '\n')) {
    const auto value = text_after(line, "=");
    if (value && trim(line.substr(0, line.find('='))) == "home")
      return os::portable_path(trim(*value)) + "/python.exe";
  }
  return python.executable;
}

binary::DllSettings python_dll_settings(const PythonEnvironment& python) {
  const std::string exe = real_python_exe(python).value_or("");
  const bool old = python.version && *python.version < Version{3, 8};
  binary::DllSettings settings{
      .call = old ? binary::DllCall::beside_file : binary::DllCall::without_path,
      .packaged = contains(lower(exe), "/windowsapps/")};
  if (os::is_directory(folder_of(exe) + "/conda-meta"))
    settings.added.push_back(folder_of(exe) + "/Library/bin");
  // delvewheel gives what it bundles there names that no other package uses.
  for (const std::string& site : python.site_directories) {
    for (const std::string& name : os::list_directory(site)) {
      if (name.ends_with(".libs"))
        (old ? settings.ahead : settings.added).push_back(fmt::format("{}/{}", site, name));
    }
  }
  return settings;
}

std::vector<std::string> cuda_path_folders() {
  const std::string toolkit = os::path_variable("CUDA_PATH");
  if (toolkit.empty()) return {};
  return {toolkit + "/bin", toolkit + "/bin/x64"};
}

}  // namespace gpucheck
