#include "os/system.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace gpucheck::os {

std::string portable_path(std::string_view path) {
  std::string result(path);
  if (!on_windows) return result;
  std::erase(result, '"');
  std::ranges::replace(result, '\\', '/');
  if (result.starts_with("//?/UNC/")) result.erase(2, 6);
  if (result.starts_with("//?/")) result.erase(0, 4);
  while (result.size() > 1 && result.ends_with('/') && !result.ends_with(":/")) result.pop_back();
  return result;
}

std::string path_variable(const std::string& name) {
  const std::string value = get_env(name).value_or("");
  // Windows takes the quotes off PATH's entries, but programs take another variable as it stands.
  return contains(value, "\"") ? value : portable_path(value);
}

std::vector<std::string> path_list(const std::string& name) {
  auto folders = split(get_env(name).value_or(""), on_windows ? ';' : ':');
  for (std::string& folder : folders) folder = portable_path(folder);
  std::erase(folders, "");
  return folders;
}

}  // namespace gpucheck::os
