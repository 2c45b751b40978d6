#include "os/files.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/encoding.hpp"
#include "gpucheck/error.hpp"
#include "os/platform.hpp"

namespace gpucheck::os {

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

std::optional<std::string> program_at(const std::string& path) {
  if (is_executable(path)) return path;
  for (const char* ending : {".com", ".exe", ".bat", ".cmd"}) {
    if (on_windows && is_executable(path + ending)) return path + ending;
  }
  return std::nullopt;
}

std::string read_input(const std::string& path, std::size_t limit) {
  std::string bytes;
  std::error_code unknown;
  const auto size = std::filesystem::file_size(path, unknown);
  if (!unknown) bytes.reserve(std::min<std::size_t>(size, limit));
  stream_input(path, [&](std::string_view part) {
    bytes += part;
    if (bytes.size() <= (is_utf16(bytes) ? 2 * limit : limit)) return;
    throw InputError(
        fmt::format("{} is larger than the limit of {} MiB", input_name(path), limit / mebibyte));
  });
  return bytes;
}

std::string read_text(const std::string& path, std::size_t limit) {
  return decode_text(read_input(path, limit), input_name(path), limit);
}

}  // namespace gpucheck::os
