#include "os/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>
#include <filesystem>
#include <system_error>

#include "gpucheck/error.hpp"
#include "os/posix/descriptor.hpp"

namespace gpucheck::os {
namespace {

// Empty on an error, which errno then holds.
std::optional<std::string> read_up_to(const Descriptor& file, std::size_t limit) {
  std::string bytes;
  std::array<char, 16384> buffer{};
  while (bytes.size() < limit) {
    const auto count =
        ::read(file.get(), buffer.data(), std::min(buffer.size(), limit - bytes.size()));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return std::nullopt;
    if (count > 0) bytes.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

mode_t mode_of(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? status.st_mode : 0;
}

}  // namespace

std::optional<std::string> read_file(const std::string& path, std::size_t limit) {
  if (!is_file(path)) return std::nullopt;
  return read_up_to(Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)), limit);
}

void stream_input(const std::string& path, const std::function<void(std::string_view)>& sink) {
  constexpr std::size_t part_size = 65536;
  const Descriptor file(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  for (bool more = true; more;) {
    const auto bytes = file.is_open() ? read_up_to(file, part_size) : std::nullopt;
    if (!bytes) {
      const std::string reason = std::generic_category().message(errno);
      throw InputError(fmt::format("cannot read {}: {}", input_name(path), reason));
    }
    sink(*bytes);
    more = bytes->size() == part_size;
  }
}

std::vector<std::string> list_directory(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::optional<std::string> real_path(const std::string& path) {
  std::error_code error;
  const auto resolved = std::filesystem::canonical(path, error);
  if (error) return std::nullopt;
  return resolved.string();
}

std::string absolute_path(const std::string& path) {
  std::error_code ignored;
  std::string result;
  for (const auto& part : std::filesystem::absolute(path, ignored).relative_path()) {
    if (part != "." && !part.empty()) result += "/" + part.string();
    if (part == "..") result = real_path(result).value_or(result);
  }
  return result;
}

bool exists(const std::string& path) { return mode_of(path) != 0; }
bool is_file(const std::string& path) { return S_ISREG(mode_of(path)); }
bool is_directory(const std::string& path) { return S_ISDIR(mode_of(path)); }

bool is_executable(const std::string& path) {
  return is_file(path) && ::access(path.c_str(), X_OK) == 0;
}

bool is_forbidden(const std::string& path) {
  return ::access(path.c_str(), is_directory(path) ? R_OK | X_OK : R_OK) != 0 && errno == EACCES;
}

bool was_just_emptied(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && status.st_size == 0 &&
         std::time(nullptr) - status.st_mtime <= 3;
}

bool can_read_and_write(const std::string& path) {
  return ::access(path.c_str(), R_OK | W_OK) == 0 || errno != EACCES;
}

}  // namespace gpucheck::os
