#pragma once

#include <string>
#include <string_view>

// Paths as text. They may come from another machine, so each is read in its own style: one that
// starts with a drive or \\, or has backslashes only, is a Windows path.
namespace gpucheck {

[[nodiscard]] std::string folder_of(std::string_view path);
[[nodiscard]] std::string file_name(std::string_view path);
[[nodiscard]] bool is_absolute(std::string_view path);
/// As Windows shows it.
[[nodiscard]] std::string with_backslashes(std::string path);
/// Whatever their trailing separators and "." parts. An empty path is the current folder.
[[nodiscard]] bool same_folder(std::string_view left, std::string_view right);

}  // namespace gpucheck
