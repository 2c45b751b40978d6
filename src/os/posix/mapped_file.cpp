#include "os/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

#include "os/posix/descriptor.hpp"

namespace gpucheck::os {

std::optional<FileId> file_id(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

MappedFile::MappedFile(const std::string& path) {
  const auto fail = [this] {
    forbidden_ = errno == EACCES;
    error_ = "cannot be read: " + std::generic_category().message(errno);
  };
  struct stat status {};
  // Merely opening a device can have effects.
  if (::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    error_ = "is not a regular file";
    return;
  }
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file.is_open() || ::fstat(file.get(), &status) != 0) {
    fail();
    return;
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return;
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) {
    fail();
    return;
  }
  start_ = start;
  size_ = size;
}

MappedFile::~MappedFile() {
  if (start_ != nullptr) ::munmap(start_, size_);
}

void MappedFile::release_pages() const {
  if (start_ != nullptr) ::madvise(start_, size_, MADV_DONTNEED);
}

}  // namespace gpucheck::os
