#include "os/mapped_file.hpp"

#include "os/files.hpp"
#include "os/windows/win32.hpp"

namespace gpucheck::os {

std::optional<FileId> file_id(const std::string& path) {
  const Handle named = exists(path) ? open_file(path, 0) : Handle();
  const HANDLE file = path == "/dev/stdin" ? ::GetStdHandle(STD_INPUT_HANDLE) : named.get();
  BY_HANDLE_FILE_INFORMATION status{};
  if (!::GetFileInformationByHandle(file, &status)) return std::nullopt;
  const std::uint64_t index = std::uint64_t{status.nFileIndexHigh} << 32U | status.nFileIndexLow;
  // Some network drives number no files.
  return FileId{status.dwVolumeSerialNumber,
                index != 0 ? index : std::hash<std::string>()(path_of(file).value_or(path))};
}

MappedFile::MappedFile(const std::string& path) {
  const auto fail = [this] {
    const DWORD error = ::GetLastError();
    forbidden_ = error == ERROR_ACCESS_DENIED;
    error_ = "cannot be read: " + error_text(error);
  };
  if (is_directory(path) || native_path(path).starts_with(LR"(\\.\)")) {
    error_ = "is not a regular file";
    return;
  }
  const Handle file = open_file(path, GENERIC_READ);
  LARGE_INTEGER size{};
  if (!file.is_open() || !::GetFileSizeEx(file.get(), &size)) {
    fail();
    return;
  }
  if (size.QuadPart == 0) return;
  const Handle mapping(::CreateFileMappingW(file.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
  if (mapping.is_open()) start_ = ::MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, 0);
  if (start_ == nullptr) {
    fail();
    return;
  }
  size_ = static_cast<std::size_t>(size.QuadPart);
}

MappedFile::~MappedFile() {
  if (start_ != nullptr) ::UnmapViewOfFile(start_);
}

// Unlocking pages that are not locked takes them out of the working set.
void MappedFile::release_pages() const {
  if (start_ != nullptr) ::VirtualUnlock(start_, size_);
}

}  // namespace gpucheck::os
