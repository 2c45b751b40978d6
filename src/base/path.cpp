#include "base/path.hpp"

#include <filesystem>

#include "base/strings.hpp"

namespace gpucheck {
namespace {

bool is_windows_path(std::string_view path) {
  return (path.size() > 2 && path[1] == ':') || (contains(path, "\\") && !contains(path, "/"));
}

std::size_t last_separator(std::string_view path) {
  return path.find_last_of(is_windows_path(path) ? "/\\" : "/");
}

std::filesystem::path normal_folder(std::string_view path) {
  std::string text(path.empty() ? "." : path);
  if (is_windows_path(path)) {
    text = lower(text);
    std::ranges::replace(text, '\\', '/');
  }
  return std::filesystem::path(text + "/").lexically_normal();
}

}  // namespace

std::string folder_of(std::string_view path) {
  const auto separator = last_separator(path);
  if (separator == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(separator, 1)));
}

std::string file_name(std::string_view path) {
  return std::string(path.substr(last_separator(path) + 1));
}

bool is_absolute(std::string_view path) {
  return path.starts_with('/') || path.starts_with("\\\\") || (path.size() > 2 && path[1] == ':');
}

std::string with_backslashes(std::string path) {
  std::ranges::replace(path, '/', '\\');
  return path;
}

bool same_folder(std::string_view left, std::string_view right) {
  return normal_folder(left) == normal_folder(right);
}

}  // namespace gpucheck
