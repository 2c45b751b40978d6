#include "os/kernel_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "os/files.hpp"
#include "os/posix/descriptor.hpp"

namespace gpucheck::os {

std::optional<std::string> drain_log_device(const std::string& path) {
  const Descriptor device(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (device.get() < 0) return std::nullopt;
  std::string text;
  std::array<char, 8192> record{};
  while (text.size() < 64 * mebibyte) {
    const ssize_t count = ::read(device.get(), record.data(), record.size());
    if (count < 0 && errno == EPIPE) continue;  // Records were overwritten meanwhile.
    if (count <= 0) break;
    text.append(record.data(), static_cast<std::size_t>(count));
  }
  // A container may have /dev/null in its place.
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace gpucheck::os
