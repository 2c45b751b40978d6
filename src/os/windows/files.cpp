#include "os/files.hpp"

#include <algorithm>
#include <array>

#include "base/strings.hpp"
#include "gpucheck/error.hpp"
#include "os/system.hpp"
#include "os/windows/win32.hpp"

namespace gpucheck::os {
namespace {

// Empty on an error, which GetLastError then gives.
std::optional<std::string> read_up_to(HANDLE file, std::size_t limit) {
  std::string bytes;
  std::array<char, 16384> buffer{};
  // An empty write to a pipe arrives as an empty read, as does the end of some pipes.
  const int empty_reads_at_end = ::GetFileType(file) == FILE_TYPE_PIPE ? 64 : 1;
  for (int empty_reads = 0; bytes.size() < limit && empty_reads < empty_reads_at_end;) {
    const auto size = static_cast<DWORD>(std::min(buffer.size(), limit - bytes.size()));
    DWORD count = 0;
    if (!::ReadFile(file, buffer.data(), size, &count, nullptr)) {
      if (::GetLastError() == ERROR_BROKEN_PIPE) break;
      return std::nullopt;
    }
    empty_reads = count == 0 ? empty_reads + 1 : 0;
    bytes.append(buffer.data(), count);
  }
  return bytes;
}

// Of a file or folder. Asking after a pipe or a device would open it.
std::optional<WIN32_FILE_ATTRIBUTE_DATA> status_of(const std::string& path) {
  const std::wstring name = native_path(path);
  WIN32_FILE_ATTRIBUTE_DATA status{};
  if (name.starts_with(LR"(\\.\)") ||
      !::GetFileAttributesExW(name.c_str(), GetFileExInfoStandard, &status))
    return std::nullopt;
  const bool dangles = (status.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
                       !open_file(path, 0).is_open() &&
                       ::GetLastError() != ERROR_CANT_ACCESS_FILE &&
                       ::GetLastError() != ERROR_ACCESS_DENIED;
  return dangles ? std::nullopt : std::optional(status);
}

bool is_denied(const std::string& path, DWORD access) {
  return !open_file(path, access).is_open() && ::GetLastError() == ERROR_ACCESS_DENIED;
}

}  // namespace

std::optional<std::string> read_file(const std::string& path, std::size_t limit) {
  if (!is_file(path)) return std::nullopt;
  return read_up_to(open_file(path, GENERIC_READ).get(), limit);
}

void stream_input(const std::string& path, const std::function<void(std::string_view)>& sink) {
  constexpr std::size_t part_size = 65536;
  if (is_directory(path)) throw InputError(fmt::format("cannot read {}: it is a folder", path));
  const Handle named = path == "-" ? Handle() : open_file(path, GENERIC_READ);
  const HANDLE file = path == "-" ? ::GetStdHandle(STD_INPUT_HANDLE) : named.get();
  for (bool more = true; more;) {
    const auto bytes = file != nullptr ? read_up_to(file, part_size) : std::nullopt;
    if (!bytes) {
      const std::string reason = error_text(::GetLastError());
      throw InputError(fmt::format("cannot read {}: {}", input_name(path), reason));
    }
    sink(*bytes);
    more = bytes->size() == part_size;
  }
}

std::vector<std::string> list_directory(const std::string& path) {
  std::vector<std::string> names;
  if (path.empty()) return names;
  WIN32_FIND_DATAW entry{};
  const HANDLE search = ::FindFirstFileExW(native_path(path + "/*").c_str(), FindExInfoBasic,
                                           &entry, FindExSearchNameMatch, nullptr, 0);
  if (search == INVALID_HANDLE_VALUE) return names;
  do {
    names.push_back(narrow(entry.cFileName));
  } while (::FindNextFileW(search, &entry));
  ::FindClose(search);
  std::erase_if(names, [](const std::string& name) { return name == "." || name == ".."; });
  std::ranges::sort(names);
  return names;
}

std::optional<std::string> real_path(const std::string& path) {
  if (!exists(path)) return std::nullopt;
  // The Store's aliases cannot be opened, and some RAM disks have no final name.
  return path_of(open_file(path, 0).get()).value_or(absolute_path(path));
}

std::string absolute_path(const std::string& path) {
  return portable_path(narrow(native_path(path)));
}

bool exists(const std::string& path) { return status_of(path).has_value(); }

bool is_file(const std::string& path) {
  const auto status = status_of(path);
  return status && (status->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) == 0;
}

bool is_directory(const std::string& path) {
  const auto status = status_of(path);
  return status && (status->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
}

bool is_executable(const std::string& path) {
  const std::string ending = lower(path.substr(std::min(path.rfind('.'), path.size())));
  return includes(std::array{".com", ".exe", ".bat", ".cmd"}, ending) && is_file(path);
}

bool is_forbidden(const std::string& path) { return is_denied(path, GENERIC_READ); }

bool was_just_emptied(const std::string& path) {
  constexpr std::int64_t ticks_per_second = 10'000'000;
  const auto ticks = [](FILETIME time) {
    return std::int64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime;
  };
  FILETIME now{};
  ::GetSystemTimeAsFileTime(&now);
  const auto status = status_of(path);
  return status && status->nFileSizeLow == 0 && status->nFileSizeHigh == 0 &&
         ticks(now) - ticks(status->ftLastWriteTime) <= 3 * ticks_per_second;
}

bool can_read_and_write(const std::string& path) {
  return !is_denied(path, GENERIC_READ | GENERIC_WRITE);
}

}  // namespace gpucheck::os
