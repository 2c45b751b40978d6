#include "os/windows/launch.hpp"

#include <algorithm>

#include "base/signal_name.hpp"
#include "base/strings.hpp"

namespace gpucheck::os {
namespace {

// As the C runtime reads it back: backslashes are special only before a quote.
std::string quoted_argument(const std::string& argument, const char* special) {
  if (!argument.empty() && argument.find_first_of(special) == std::string::npos) return argument;
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char letter : argument) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + '"';
}

struct CommandLine {
  std::wstring program;
  std::wstring text;
};

// cmd.exe reads a batch file's arguments as a command, and some characters cannot be quoted there.
std::optional<CommandLine> command_line_of(const Launch& launch) {
  const std::string name = lower(launch.program);
  const bool batch = name.ends_with(".bat") || name.ends_with(".cmd");
  std::vector<std::string> pieces = launch.arguments;
  pieces.front() = narrow(native_path(launch.program));
  for (std::string& piece : pieces) {
    if (batch && piece.find_first_of("\"%\r\n") != std::string::npos) return std::nullopt;
    piece = quoted_argument(piece, batch ? " \t&|<>^(),;=" : " \t\n\"");
  }
  const std::wstring text = widen(join(pieces, " "));
  if (!batch) return CommandLine{native_path(launch.program), text};
  return CommandLine{native_path(windows_folder() + "/System32/cmd.exe"),
                     L"cmd.exe /d /s /c \"" + text + L"\""};
}

std::wstring block_of(const Variables& variables) {
  std::wstring block;
  for (const auto& [name, value] : variables)
    block += widen(fmt::format("{}={}", name, value)) + L'\0';
  return block + L'\0';
}

}  // namespace

Variables variables_in(const wchar_t* block) {
  Variables variables;
  for (std::wstring_view entry = block; !entry.empty(); entry = entry.data() + entry.size() + 1) {
    const std::size_t equals = entry.find(L'=', 1);  // "=C:" holds that drive's current folder.
    if (equals == std::wstring_view::npos) continue;
    std::string name = narrow(entry.substr(0, equals));
    for (char& letter : name) {
      if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
    }
    variables.emplace(std::move(name), narrow(entry.substr(equals + 1)));
  }
  return variables;
}

Pipe::Pipe(std::size_t room) {
  HANDLE from = nullptr;
  HANDLE to = nullptr;
  if (!::CreatePipe(&from, &to, nullptr, static_cast<DWORD>(room))) return;
  reader = Handle(from);
  writer = Handle(to);
}

std::string Pipe::take() const {
  DWORD count = 0;
  if (!::PeekNamedPipe(reader.get(), nullptr, 0, nullptr, &count, nullptr) || count == 0) return {};
  std::string bytes(count, '\0');
  if (!::ReadFile(reader.get(), bytes.data(), count, &count, nullptr)) return {};
  bytes.resize(count);
  return bytes;
}

Handle start_process(const Launch& launch) {
  auto line = command_line_of(launch);
  if (!line) {
    ::SetLastError(ERROR_BAD_ARGUMENTS);
    return {};
  }
  std::vector<HANDLE> handles = launch.private_handles;
  for (const HANDLE stream : {launch.input, launch.output, launch.errors})
    add_once(handles, stream);
  for (const HANDLE handle : handles)
    ::SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);

  SIZE_T size = 0;
  ::InitializeProcThreadAttributeList(nullptr, 2, 0, &size);
  std::vector<std::byte> room(size);
  STARTUPINFOEXW startup{
      .StartupInfo = {.cb = sizeof(STARTUPINFOEXW),
                      .dwFlags = STARTF_USESTDHANDLES,
                      .hStdInput = launch.input,
                      .hStdOutput = launch.output,
                      .hStdError = launch.errors},
      .lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data())};
  ::InitializeProcThreadAttributeList(startup.lpAttributeList, 2, 0, &size);
  const auto set = [&](DWORD_PTR attribute, HANDLE* values, std::size_t count) {
    ::UpdateProcThreadAttribute(startup.lpAttributeList, 0, attribute, static_cast<void*>(values),
                                count * sizeof(HANDLE), nullptr, nullptr);
  };
  HANDLE job = launch.job;
  set(PROC_THREAD_ATTRIBUTE_JOB_LIST, &job, 1);
  if (!launch.private_handles.empty())
    set(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles.data(), handles.size());

  std::wstring variables = block_of(launch.environment);
  PROCESS_INFORMATION started{};
  ::CreateProcessW(line->program.c_str(), line->text.data(), nullptr, nullptr, TRUE,
                   launch.flags | EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT,
                   variables.data(), nullptr, &startup.StartupInfo, &started);
  const DWORD error = ::GetLastError();
  ::DeleteProcThreadAttributeList(startup.lpAttributeList);
  const Handle thread(started.hThread);
  ::SetLastError(error);
  return Handle(started.hProcess);
}

Handle make_job(DWORD limits) {
  Handle job(::CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION settings{.BasicLimitInformation = {.LimitFlags = limits}};
  ::SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &settings,
                            sizeof settings);
  return job;
}

std::optional<Outcome> wait_for_ending(const Handle& process, DWORD milliseconds) {
  if (::WaitForSingleObject(process.get(), milliseconds) == WAIT_TIMEOUT) return std::nullopt;
  DWORD status = 0;
  ::GetExitCodeProcess(process.get(), &status);
  return Outcome{.ending = is_windows_crash(status) ? Ending::signalled : Ending::exited,
                 .code = static_cast<int>(status)};
}

}  // namespace gpucheck::os
