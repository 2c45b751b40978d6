#include "os/output.hpp"

#include <fmt/format.h>

#include <random>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "gpucheck/error.hpp"
#include "os/files.hpp"
#include "os/mapped_file.hpp"
#include "os/windows/win32.hpp"

namespace gpucheck::os {
namespace {

std::string cannot_write(std::string_view name, DWORD error) {
  return fmt::format("cannot write {}: {}", name, error_text(error));
}

// Each of these returns 0 or the error.
DWORD write_unless_closed(HANDLE file, std::string_view bytes) {
  const DWORD error = write_all(file, bytes);
  const bool closed =
      error == ERROR_BROKEN_PIPE || error == ERROR_NO_DATA || error == ERROR_PIPE_NOT_CONNECTED;
  return closed ? 0 : error;
}

// A console would read bytes in its own code page.
DWORD write_stream(DWORD which, std::string_view bytes) {
  const HANDLE stream = ::GetStdHandle(which);
  DWORD count = 0;
  if (!::GetConsoleMode(stream, &count)) return write_unless_closed(stream, bytes);
  const std::wstring text = widen(bytes);
  const auto size = static_cast<DWORD>(text.size());
  return ::WriteConsoleW(stream, text.data(), size, &count, nullptr) ? 0 : ::GetLastError();
}

DWORD write_in_place(const std::string& path, std::string_view bytes, DWORD access,
                     DWORD disposition) {
  const Handle file = open_file(path, access, disposition);
  return file.is_open() ? write_unless_closed(file.get(), bytes) : ::GetLastError();
}

DWORD write_and_rename(const std::string& path, std::string_view bytes) {
  // The name must not end like the target's: windows_exporter reads every *.prom.
  const auto temporary = fmt::format("{}/.gpucheck-{}-{:x}.tmp", folder_of(path),
                                     ::GetCurrentProcessId(), std::random_device()());
  const std::wstring from = native_path(temporary);
  const std::wstring to = native_path(path);
  DWORD error = write_in_place(temporary, bytes, GENERIC_WRITE, CREATE_NEW);
  // The first keeps the old file's permissions.
  if (error == 0 && !::ReplaceFileW(to.c_str(), from.c_str(), nullptr, 0, nullptr, nullptr) &&
      !::MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING))
    error = ::GetLastError();
  if (error != 0) ::DeleteFileW(from.c_str());
  return error;
}

bool is_device(const std::string& path) { return native_path(path).starts_with(LR"(\\.\)"); }

}  // namespace

void survive_failed_writes() {}  // No write raises a signal here.

bool is_standard_output(const std::string& path) {
  if (path == "-" || path == "/dev/stdout" || lower(path) == "con") return true;
  const auto output = standard_output_file();
  return output && file_id(*output) == file_id(path);
}

std::optional<std::string> standard_output_file() {
  return path_of(::GetStdHandle(STD_OUTPUT_HANDLE));
}

void require_writable(const std::string& path) {
  if (path.empty()) throw InputError("the output file's name is empty");
  if (is_directory(path) || path.ends_with('/') || path.ends_with('\\'))
    throw InputError(fmt::format("cannot write {}: it is a folder", path));
  if (is_device(path)) return;
  const Handle target = exists(path)
                            ? open_file(path, GENERIC_WRITE)
                            : open_file(folder_of(absolute_path(path)) + "/", FILE_ADD_FILE);
  if (!target.is_open()) throw InputError(cannot_write(path, ::GetLastError()));
}

void write_standard_output(std::string_view bytes) {
  const DWORD error = write_stream(STD_OUTPUT_HANDLE, bytes);
  if (error != 0) throw OutputError(cannot_write("standard output", error));
}

void write_standard_error(std::string_view bytes) {
  const DWORD error = write_stream(STD_ERROR_HANDLE, bytes);
  if (error != 0 && error != ERROR_INVALID_HANDLE)
    throw OutputError(cannot_write("standard error", error));
}

void replace_file(const std::string& path, std::string_view bytes) {
  DWORD error = is_device(path)
                    ? write_in_place(path, bytes, GENERIC_WRITE, OPEN_EXISTING)
                    : write_and_rename(real_path(path).value_or(absolute_path(path)), bytes);
  // A file that a reader holds open, or in someone else's folder, can be written but not renamed.
  if ((error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION) && is_file(path))
    error = write_in_place(path, bytes, GENERIC_WRITE, TRUNCATE_EXISTING);
  if (error != 0) throw OutputError(cannot_write(path, error));
}

void append_to_file(const std::string& path, std::string_view bytes) {
  const DWORD error = write_in_place(path, bytes, FILE_APPEND_DATA, OPEN_ALWAYS);
  if (error != 0) throw OutputError(cannot_write(path, error));
}

}  // namespace gpucheck::os
