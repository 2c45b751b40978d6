#include "os/system.hpp"

#include <array>
#include <atomic>
#include <cstdlib>

#include "base/strings.hpp"
#include "os/files.hpp"
#include "os/kernel_log.hpp"
#include "os/loader_platform.hpp"
#include "os/windows/launch.hpp"
#include "os/windows/machine.hpp"

namespace gpucheck::os {
namespace {

std::atomic<bool> interrupt_seen = false;

// A second Ctrl-C ends it all.
BOOL WINAPI note_interrupt(DWORD /*event*/) { return !interrupt_seen.exchange(true); }

}  // namespace

std::optional<std::string> get_env(const std::string& name) {
  const std::wstring wide = widen(name);
  if (::GetEnvironmentVariableW(wide.c_str(), nullptr, 0) == 0) return std::nullopt;
  return narrow(text_from([&](wchar_t* buffer, DWORD size) {
    return ::GetEnvironmentVariableW(wide.c_str(), buffer, size);
  }));
}

// The C runtime has a copy of the variables, and passes a change on to the system.
void unset_env(const std::string& name) { ::_wputenv_s(widen(name).c_str(), L""); }

Variables environment() {
  wchar_t* block = ::GetEnvironmentStringsW();
  Variables variables = variables_in(block);
  ::FreeEnvironmentStringsW(block);
  return variables;
}

void replace_environment(const Variables& variables) {
  for (const auto& entry : environment())
    ::SetEnvironmentVariableW(widen(entry.first).c_str(), nullptr);
  for (const auto& [name, value] : variables)
    ::SetEnvironmentVariableW(widen(name).c_str(), widen(value).c_str());
}

std::string windows_folder() {
  return portable_path(narrow(text_from(::GetSystemWindowsDirectoryW)));
}

std::optional<std::int64_t> address_space_limit() { return std::nullopt; }

std::optional<std::string> find_program(std::string_view name) {
  for (const std::string& folder : path_list("PATH")) {
    if (auto path = program_at(fmt::format("{}/{}", folder, name))) return path;
  }
  return std::nullopt;
}

std::string own_executable() {
  return portable_path(narrow(text_from(
      [](wchar_t* buffer, DWORD size) { return ::GetModuleFileNameW(nullptr, buffer, size); })));
}

SystemNames system_names() {
  std::array<wchar_t, 256> host{};
  DWORD size = host.size();
  ::GetComputerNameExW(ComputerNameDnsHostname, host.data(), &size);
  const std::string home = path_variable("USERPROFILE");
  return {.hostname = narrow(host.data()),
          .kernel = windows_release().number.str(),
          .architecture = "x86_64",
          .user = get_env("USERNAME"),
          .home = home.empty() ? std::nullopt : std::optional(home)};
}

// A console that cannot be made to take escape sequences is treated as a file.
std::optional<int> terminal_width(Stream stream) {
  const HANDLE console =
      ::GetStdHandle(stream == Stream::output ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
  DWORD mode = 0;
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!::GetConsoleMode(console, &mode) || !::GetConsoleScreenBufferInfo(console, &screen) ||
      !::SetConsoleMode(console,
                        mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING))
    return std::nullopt;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

void catch_interrupts() { ::SetConsoleCtrlHandler(note_interrupt, TRUE); }

bool interrupted() { return interrupt_seen; }

// Windows has no device nodes, no /dev/kmsg and no glibc.
void forbid_creating_device_nodes() {}
std::optional<std::string> drain_log_device(const std::string& /*path*/) { return std::nullopt; }
LoaderPlatform loader_platform() { return {}; }

}  // namespace gpucheck::os
