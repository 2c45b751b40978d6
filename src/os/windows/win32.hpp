#pragma once

#include <windows.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace gpucheck::os {

class Handle {
 public:
  Handle() = default;
  /// Takes either of Windows' two values for failure.
  explicit Handle(HANDLE value) : value_(value == INVALID_HANDLE_VALUE ? nullptr : value) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  Handle(Handle&& other) noexcept : value_(std::exchange(other.value_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Handle() {
    const DWORD error = ::GetLastError();
    if (is_open()) ::CloseHandle(value_);
    ::SetLastError(error);
  }

  [[nodiscard]] HANDLE get() const { return value_; }
  [[nodiscard]] bool is_open() const { return value_ != nullptr; }

 private:
  HANDLE value_ = nullptr;
};

[[nodiscard]] std::wstring widen(std::string_view text);
[[nodiscard]] std::string narrow(std::wstring_view text);
/// Absolute, with backslashes, and marked as long if it is.
[[nodiscard]] std::wstring native_path(const std::string& path);
[[nodiscard]] std::string error_text(DWORD error);

/// Calls `fill(buffer, size)` with more room until its text fits. It returns the length, or at
/// least `size` if there was too little room.
template <class Fill>
[[nodiscard]] std::wstring text_from(const Fill& fill) {
  for (std::wstring text(MAX_PATH, L'\0');; text.resize(text.size() * 4)) {
    const DWORD length = fill(text.data(), static_cast<DWORD>(text.size()));
    if (length < text.size()) return text.substr(0, length);
  }
}

/// It keeps nobody else from reading, writing or deleting the file. It may be a folder.
[[nodiscard]] Handle open_file(const std::string& path, DWORD access,
                               DWORD disposition = OPEN_EXISTING);
/// The path of a regular file or folder, with links resolved.
[[nodiscard]] std::optional<std::string> path_of(HANDLE file);
/// Returns 0 or the error.
[[nodiscard]] DWORD write_all(HANDLE file, std::string_view bytes);

}  // namespace gpucheck::os
