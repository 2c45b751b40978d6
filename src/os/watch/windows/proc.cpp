#include "os/watch/proc.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "os/files.hpp"
#include "os/watch/windows/command_job.hpp"
#include "os/windows/launch.hpp"
// These need windows.h before them.
#include <psapi.h>
#include <winternl.h>

namespace gpucheck::os {
namespace {

constexpr DWORD to_list = PROCESS_QUERY_LIMITED_INFORMATION;
constexpr DWORD to_read = PROCESS_QUERY_INFORMATION | PROCESS_VM_READ;
constexpr std::size_t most_processes = 8192;

Handle open_process(int pid, DWORD access) {
  return Handle(::OpenProcess(access, FALSE, static_cast<DWORD>(pid)));
}

// These are whole where winternl.h hides members, or lacks the struct.
struct BasicInformation {
  static constexpr int kind = 0;
  LONG exit_status;
  const char* environment_block;
  ULONG_PTR affinity;
  LONG priority;
  ULONG_PTR id;
  ULONG_PTR parent;
};

struct MemoryCounters {
  static constexpr int kind = 3;
  SIZE_T peak_address_bytes;
  SIZE_T address_bytes;
  std::array<SIZE_T, 9> rest;
};

template <class Information>
Information query(const Handle& process) {
  Information information{};
  ::NtQueryInformationProcess(process.get(), static_cast<PROCESSINFOCLASS>(Information::kind),
                              &information, sizeof information, nullptr);
  return information;
}

std::int64_t start_time(const Handle& process) {
  FILETIME started{};
  FILETIME unused{};
  ::GetProcessTimes(process.get(), &started, &unused, &unused, &unused);
  return std::int64_t{started.dwHighDateTime} << 32 | started.dwLowDateTime;
}

// 0 if it has ended: its id may since have gone to another.
int living_parent(const Handle& process) {
  const auto id = static_cast<int>(query<BasicInformation>(process).parent);
  const Handle parent = open_process(id, to_list);
  return parent.is_open() && start_time(parent) <= start_time(process) ? id : 0;
}

template <class Value>
Value peek(const Handle& process, const char* address) {
  Value value{};
  ::ReadProcessMemory(process.get(), address, &value, sizeof value, nullptr);
  return value;
}

std::wstring peek_text(const Handle& process, const void* address, std::size_t bytes) {
  std::wstring text(std::min(bytes, 4 * mebibyte) / 2, L'\0');
  if (!::ReadProcessMemory(process.get(), address, text.data(), 2 * text.size(), nullptr))
    return {};
  return text;
}

// Its user, and whether it has an administrator's rights.
std::optional<std::pair<std::string, bool>> identity_of(int pid) {
  HANDLE opened = nullptr;
  if (!::OpenProcessToken(open_process(pid, to_list).get(), TOKEN_QUERY, &opened)) return {};
  const Handle token(opened);
  struct {
    TOKEN_USER user;
    std::array<char, SECURITY_MAX_SID_SIZE> room;
  } owner{};
  TOKEN_ELEVATION elevation{};
  DWORD size = 0;
  if (!::GetTokenInformation(opened, TokenUser, &owner, sizeof owner, &size) ||
      !::GetTokenInformation(opened, TokenElevation, &elevation, sizeof elevation, &size))
    return {};
  const PSID user = owner.user.User.Sid;
  return std::pair(std::string(static_cast<const char*>(user), ::GetLengthSid(user)),
                   elevation.TokenIsElevated != 0);
}

// Windows keeps a module's path as it was asked for, in any case and through any link.
const std::string& resolved(const std::wstring& module) {
  static std::map<std::wstring, std::string> known;
  const auto [entry, is_new] = known.try_emplace(module);
  if (is_new) entry->second = real_path(narrow(module)).value_or(portable_path(narrow(module)));
  return entry->second;
}

}  // namespace

int own_process_id() { return static_cast<int>(::GetCurrentProcessId()); }

std::vector<int> process_ids() {
  if (command_job().is_open()) {
    struct {
      DWORD assigned;
      DWORD listed;
      std::array<ULONG_PTR, most_processes> ids;
    } list{};
    ::QueryInformationJobObject(command_job().get(), JobObjectBasicProcessIdList, &list,
                                sizeof list, nullptr);
    return {list.ids.begin(), list.ids.begin() + list.listed};
  }
  std::array<DWORD, most_processes> ids{};
  DWORD bytes = 0;
  ::EnumProcesses(ids.data(), sizeof ids, &bytes);
  return {ids.begin(), ids.begin() + bytes / sizeof(DWORD)};
}

std::int64_t last_process_id() {
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION totals{};
  if (command_job().is_open())
    ::QueryInformationJobObject(command_job().get(), JobObjectBasicAccountingInformation, &totals,
                                sizeof totals, nullptr);
  return totals.TotalProcesses;
}

std::optional<ProcessState> process_state(int pid) {
  const Handle process = open_process(pid, to_list);
  if (!process.is_open())
    return ::GetLastError() == ERROR_ACCESS_DENIED ? std::optional(ProcessState{}) : std::nullopt;
  BOOL watched = FALSE;
  if (command_job().is_open()) ::IsProcessInJob(process.get(), command_job().get(), &watched);
  return ProcessState{
      .parent = watched ? own_process_id() : living_parent(process),
      .zombie = query<BasicInformation>(process).exit_status != static_cast<LONG>(STILL_ACTIVE),
      .started = start_time(process),
      .address_bytes = static_cast<std::int64_t>(query<MemoryCounters>(process).address_bytes)};
}

std::string process_executable(int pid) {
  const Handle process = open_process(pid, to_list);
  return resolved(text_from([&](wchar_t* buffer, DWORD size) {
    if (::QueryFullProcessImageNameW(process.get(), 0, buffer, &size)) return size;
    return ::GetLastError() == ERROR_INSUFFICIENT_BUFFER ? size : DWORD{0};
  }));
}

ProcessStart process_start(int pid) {
  // Where 64-bit Windows has kept these since Vista: in the PEB, then in its parameters.
  enum Offset { parameters = 0x20, folder = 0x38, variables = 0x80, variables_size = 0x3f0 };
  const Handle process = open_process(pid, to_read);
  ProcessStart start{.executable = process_executable(pid),
                     .launcher = process_executable(living_parent(process))};
  start.first_argument = start.executable;
  const char* block = query<BasicInformation>(process).environment_block;
  if (block == nullptr) return start;
  const auto* given = peek<const char*>(process, block + parameters);
  if (given == nullptr) return start;
  const auto current = peek<UNICODE_STRING>(process, given + folder);
  start.folder = portable_path(narrow(peek_text(process, current.Buffer, current.Length)));
  const std::wstring entries = peek_text(process, peek<const char*>(process, given + variables),
                                         peek<std::size_t>(process, given + variables_size));
  start.environment = variables_in((entries + L'\0').c_str());
  return start;
}

std::optional<std::vector<std::string>> mapped_files(int pid) {
  const Handle process = open_process(pid, to_read);
  if (!process.is_open()) return std::nullopt;
  std::vector<HMODULE> modules(4096);
  const auto room = static_cast<DWORD>(modules.size() * sizeof(HMODULE));
  DWORD bytes = 0;
  // The list cannot be read before the process has started, or while it changes.
  for (int tries = 0; tries < 3; ++tries) {
    if (::EnumProcessModulesEx(process.get(), modules.data(), room, &bytes, LIST_MODULES_ALL))
      break;
    bytes = 0;
  }
  modules.resize(std::min(bytes, room) / sizeof(HMODULE));
  std::set<std::string> files;
  for (const HMODULE module : modules) {
    files.insert(resolved(text_from([&](wchar_t* buffer, DWORD size) {
      const DWORD length = ::GetModuleFileNameExW(process.get(), module, buffer, size);
      return length + 1 >= size ? size : length;
    })));
  }
  files.erase("");
  return std::vector<std::string>(files.begin(), files.end());
}

std::string error_stream_of(int /*pid*/) { return {}; }

bool shares_user_and_files(int pid) {
  const auto identity = identity_of(pid);
  return identity && identity == identity_of(own_process_id());
}

}  // namespace gpucheck::os
