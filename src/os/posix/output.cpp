#include "os/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "gpucheck/error.hpp"
#include "os/files.hpp"
#include "os/posix/descriptor.hpp"

namespace gpucheck::os {
namespace {

constexpr int max_links = 40;

std::string cannot_write(std::string_view name, int error) {
  return fmt::format("cannot write {}: {}", name, std::generic_category().message(error));
}

// Each of these returns 0 or an errno.
int write_unless_closed(int descriptor, std::string_view bytes) {
  const int error = write_all(descriptor, bytes);
  return error == EPIPE ? 0 : error;
}

int write_in_place(const std::string& path, std::string_view bytes, int flags) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY | flags, 0666));
  return file.is_open() ? write_unless_closed(file.get(), bytes) : errno;
}

int write_and_rename(const std::string& path, std::string_view bytes) {
  // The name must not end like the target's: node_exporter reads every *.prom.
  const auto temporary =
      fmt::format("{}/.gpucheck-{}-{:x}.tmp", folder_of(path), ::getpid(), std::random_device()());
  const Descriptor file(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.is_open()) return errno;
  if (struct stat old{}; ::stat(path.c_str(), &old) == 0) {
    // Only root may give a file away, and some file systems have no modes.
    [[maybe_unused]] const int owned = ::fchown(file.get(), old.st_uid, old.st_gid);
    ::fchmod(file.get(), old.st_mode & 0777U);
  }
  int error = write_unless_closed(file.get(), bytes);
  if (error == 0 && ::fsync(file.get()) != 0 && errno != EINVAL) error = errno;
  if (error == 0 && std::rename(temporary.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) ::unlink(temporary.c_str());
  return error;
}

// The file at the end of the links, whether or not it exists. None for a pipe, a device or an
// open descriptor such as /dev/stderr, which renaming would take from its other writers.
std::optional<std::string> replaceable_file(const std::string& path) {
  if (exists(path) && !is_file(path)) return std::nullopt;
  std::filesystem::path file = path;
  for (int links = 0; links < max_links; ++links) {
    if (real_path(folder_of(file.string())).value_or("").starts_with("/proc/")) break;
    std::error_code not_a_link;
    const auto target = std::filesystem::read_symlink(file, not_a_link);
    if (not_a_link) return file.string();
    file = file.parent_path() / target;
  }
  return std::nullopt;
}

}  // namespace

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = ::write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      pollfd ready{.fd = descriptor, .events = POLLOUT};
      ::poll(&ready, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

void survive_failed_writes() {
  // Unlike SIG_IGN, a handler is not passed on to the programs that gpucheck starts.
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) {};
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    struct sigaction before {};
    ::sigaction(signal, nullptr, &before);
    if (before.sa_handler != SIG_IGN) ::sigaction(signal, &action, nullptr);
  }
}

bool is_standard_output(const std::string& path) {
  if (path == "-" || path == "/dev/stdout") return true;
  struct stat named {};
  struct stat output {};
  return ::stat(path.c_str(), &named) == 0 && ::fstat(STDOUT_FILENO, &output) == 0 &&
         named.st_dev == output.st_dev && named.st_ino == output.st_ino;
}

std::optional<std::string> standard_output_file() {
  const auto path = real_path("/proc/self/fd/1");
  return path && is_file(*path) ? path : std::nullopt;
}

void require_writable(const std::string& path) {
  if (path.empty()) throw InputError("the output file's name is empty");
  if (is_directory(path) || path.ends_with('/')) throw InputError(cannot_write(path, EISDIR));
  if (::access(path.c_str(), W_OK) == 0) return;
  if (errno != ENOENT) throw InputError(cannot_write(path, errno));
  const std::string folder = folder_of(replaceable_file(path).value_or(path));
  if (::access(folder.c_str(), W_OK | X_OK) != 0) throw InputError(cannot_write(path, errno));
}

void write_standard_output(std::string_view bytes) {
  const int error = write_unless_closed(STDOUT_FILENO, bytes);
  if (error != 0) throw OutputError(cannot_write("standard output", error));
}

void write_standard_error(std::string_view bytes) {
  const int error = write_unless_closed(STDERR_FILENO, bytes);
  if (error != 0 && error != EBADF) throw OutputError(cannot_write("standard error", error));
}

void replace_file(const std::string& path, std::string_view bytes) {
  const auto file = replaceable_file(path);
  int error = file ? write_and_rename(*file, bytes) : write_in_place(path, bytes, O_APPEND);
  // A file mounted into a container, or in someone else's folder, can be written but not renamed.
  if (includes(std::array{EBUSY, EACCES, EPERM, EROFS}, error) && is_file(path)) {
    error = write_in_place(path, bytes, O_TRUNC);
  }
  if (error != 0) throw OutputError(cannot_write(path, error));
}

void append_to_file(const std::string& path, std::string_view bytes) {
  const int error = write_in_place(path, bytes, O_APPEND | O_CREAT);
  if (error != 0) throw OutputError(cannot_write(path, error));
}

}  // namespace gpucheck::os
