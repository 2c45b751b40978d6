#include "os/shared_library.hpp"

#include <fmt/format.h>

#include <mutex>

#include "os/system.hpp"
#include "os/windows/win32.hpp"

namespace gpucheck::os {
namespace {

// A DLL that is named by its path gets its imports from its own folder first.
HMODULE load(const std::string& name) {
  const bool is_path = name.find_first_of("/\\") != std::string::npos;
  const std::wstring wide = is_path ? native_path(name) : widen(name);
  const HMODULE module =
      ::LoadLibraryExW(wide.c_str(), nullptr, is_path ? LOAD_WITH_ALTERED_SEARCH_PATH : 0);
  if (module != nullptr) return module;
  const DWORD error = ::GetLastError();
  throw LoadError(fmt::format("LoadLibrary failed with error {}: {}", error, error_text(error)));
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& name)
    : handle_(load(name)), path_(portable_path(narrow(text_from([&](wchar_t* buffer, DWORD size) {
        return ::GetModuleFileNameW(static_cast<HMODULE>(handle_), buffer, size);
      })))) {}

void* SharedLibrary::address_of(const char* symbol) const {
  return reinterpret_cast<void*>(::GetProcAddress(static_cast<HMODULE>(handle_), symbol));
}

// cuDNN opens its parts with a plain LoadLibrary, which ignores AddDllDirectory.
void search_for_dlls_in(const std::string& folder) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const std::wstring path = native_path(folder) + L";" + widen(get_env("PATH").value_or(""));
  ::SetEnvironmentVariableW(L"PATH", path.c_str());
}

}  // namespace gpucheck::os
