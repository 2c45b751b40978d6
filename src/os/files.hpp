#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Only the user's input throws: on a machine being probed, an unreadable file is ordinary.
namespace gpucheck::os {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// The first `limit` bytes of a regular file. Never blocks on a FIFO.
[[nodiscard]] std::optional<std::string> read_file(const std::string& path,
                                                   std::size_t limit = 4 * mebibyte);
/// What messages call the input at that path.
[[nodiscard]] std::string input_name(const std::string& path);
/// A file or pipe that the user named, or standard input for "-". Throws InputError.
[[nodiscard]] std::string read_input(const std::string& path, std::size_t limit);
/// The same as text, from gzip or UTF-16 too. The limit is on the text.
[[nodiscard]] std::string read_text(const std::string& path, std::size_t limit);
/// The same input, handed to `sink` as it arrives.
void stream_input(const std::string& path, const std::function<void(std::string_view)>& sink);
/// Sorted names; none if the folder cannot be read.
[[nodiscard]] std::vector<std::string> list_directory(const std::string& path);
[[nodiscard]] std::optional<std::string> real_path(const std::string& path);
/// Links stay unresolved: a virtual environment is known by where its link lies.
[[nodiscard]] std::string absolute_path(const std::string& path);
[[nodiscard]] bool exists(const std::string& path);
[[nodiscard]] bool is_file(const std::string& path);
[[nodiscard]] bool is_directory(const std::string& path);
[[nodiscard]] bool is_executable(const std::string& path);
/// That program or, on Windows, the one that has this name before its extension.
[[nodiscard]] std::optional<std::string> program_at(const std::string& path);
/// Whether permissions keep this user from reading the file, or from listing and entering the
/// folder.
[[nodiscard]] bool is_forbidden(const std::string& path);
/// Whether it is an empty file that was written in the last few seconds.
[[nodiscard]] bool was_just_emptied(const std::string& path);
[[nodiscard]] bool can_read_and_write(const std::string& path);

}  // namespace gpucheck::os
