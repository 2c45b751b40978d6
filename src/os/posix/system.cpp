#include "os/system.hpp"

#include <linux/capability.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>

#include "base/strings.hpp"
#include "os/files.hpp"

namespace gpucheck::os {
namespace {

std::atomic<bool> interrupt_seen = false;

void note_interrupt(int /*signal*/) { interrupt_seen = true; }

}  // namespace

std::optional<std::string> get_env(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr) return std::nullopt;
  return value;
}

void unset_env(const std::string& name) { ::unsetenv(name.c_str()); }

Variables environment() {
  Variables variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const auto value = text_after(text, "="))
      variables.emplace(text.substr(0, text.find('=')), *value);
  }
  return variables;
}

void replace_environment(const Variables& variables) {
  ::clearenv();
  for (const auto& [name, value] : variables) ::setenv(name.c_str(), value.c_str(), 1);
}

std::string windows_folder() { return {}; }

std::optional<std::int64_t> address_space_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return static_cast<std::int64_t>(limit.rlim_cur);
}

std::optional<std::string> find_program(std::string_view name) {
  for (const std::string& directory : split(get_env("PATH").value_or("/usr/bin:/bin"), ':')) {
    std::string path = fmt::format("{}/{}", directory.empty() ? "." : directory, name);
    if (is_executable(path)) return path;
  }
  return std::nullopt;
}

std::string own_executable() {
  if (auto path = real_path("/proc/self/exe")) return *path;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes this pointer as a number.
  const std::string started_as = reinterpret_cast<const char*>(::getauxval(AT_EXECFN));
  return real_path(started_as).value_or(started_as);
}

SystemNames system_names() {
  utsname names{};
  ::uname(&names);
  return {.hostname = names.nodename,
          .kernel = names.release,
          .architecture = names.machine,
          .user = get_env("USER") ? get_env("USER") : get_env("LOGNAME"),
          .home = get_env("HOME")};
}

std::optional<int> terminal_width(Stream stream) {
  const int descriptor = stream == Stream::output ? STDOUT_FILENO : STDERR_FILENO;
  if (::isatty(descriptor) == 0) return std::nullopt;
  winsize size{};
  return ::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = note_interrupt;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);  // A second Ctrl-C ends it all.
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  // nohup asks for this one to be ignored.
  struct sigaction old {};
  ::sigaction(SIGHUP, nullptr, &old);
  if (old.sa_handler != SIG_IGN) ::sigaction(SIGHUP, &action, nullptr);
}

bool interrupted() { return interrupt_seen; }

void forbid_creating_device_nodes() {
  // This also keeps the set-uid helper nvidia-modprobe from doing it for them.
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (::syscall(SYS_capget, &header, sets.data()) != 0) return;
  constexpr unsigned dropped = (1U << CAP_MKNOD) | (1U << CAP_SYS_MODULE);
  sets[0].effective &= ~dropped;
  sets[0].permitted &= ~dropped;
  ::syscall(SYS_capset, &header, sets.data());
}

}  // namespace gpucheck::os
