#include "os/windows/win32.hpp"

#include <algorithm>
#include <system_error>

#include "os/system.hpp"

namespace gpucheck::os {

std::wstring widen(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(static_cast<std::size_t>(
      ::MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size)));
  return wide;
}

std::string narrow(std::wstring_view text) {
  std::string bytes(3 * text.size(), '\0');
  bytes.resize(static_cast<std::size_t>(
      ::WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), bytes.data(),
                            static_cast<int>(bytes.size()), nullptr, nullptr)));
  return bytes;
}

std::wstring native_path(const std::string& path) {
  constexpr std::size_t longest_plain = 240;
  const std::wstring given = widen(path);
  std::wstring full = text_from([&](wchar_t* buffer, DWORD size) {
    return ::GetFullPathNameW(given.c_str(), size, buffer, nullptr);
  });
  if (full.size() <= longest_plain || full.starts_with(LR"(\\?\)")) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

std::string error_text(DWORD error) {
  return std::system_category().message(static_cast<int>(error));
}

Handle open_file(const std::string& path, DWORD access, DWORD disposition) {
  constexpr DWORD shared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  return Handle(::CreateFileW(native_path(path).c_str(), access, shared, nullptr, disposition,
                              FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

std::optional<std::string> path_of(HANDLE file) {
  if (::GetFileType(file) != FILE_TYPE_DISK) return std::nullopt;
  const std::wstring path = text_from([&](wchar_t* buffer, DWORD size) {
    return ::GetFinalPathNameByHandleW(file, buffer, size, FILE_NAME_NORMALIZED);
  });
  return path.empty() ? std::nullopt : std::optional(portable_path(narrow(path)));
}

DWORD write_all(HANDLE file, std::string_view bytes) {
  constexpr std::size_t most = 1 << 20;
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    const auto size = static_cast<DWORD>(std::min(bytes.size(), most));
    if (!::WriteFile(file, bytes.data(), size, &count, nullptr)) return ::GetLastError();
  }
  return 0;
}

}  // namespace gpucheck::os
