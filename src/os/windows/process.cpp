#include "os/process.hpp"

#include <array>

#include "base/strings.hpp"
#include "os/windows/launch.hpp"

namespace gpucheck::os {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* channel_variable = "GPUCHECK_CHANNEL";
constexpr std::size_t pipe_room = 65536;
// A process stuck in a driver call cannot be ended.
constexpr DWORD wait_after_kill_ms = 500;

struct Streams {
  Pipe request;  ///< With room for all of it.
  Pipe input{1};
  Pipe output{pipe_room};
  Pipe errors{pipe_room};
  Pipe answers{pipe_room};
};

// Owns a child and its job, and ends all of the job on the way out.
class Child {
 public:
  Child(const Command& command, const Streams& streams) {
    const HANDLE request = streams.request.reader.get();
    const HANDLE answers = streams.answers.writer.get();
    Variables variables = command.extra_environment;
    variables[channel_variable] = fmt::format("{},{}", reinterpret_cast<std::uintptr_t>(request),
                                              reinterpret_cast<std::uintptr_t>(answers));
    variables.merge(environment());
    // Ctrl-C is for gpucheck alone. Without a console to share, the child would open a window.
    const DWORD window = ::GetConsoleCP() == 0 ? CREATE_NO_WINDOW : 0;
    process = start_process({.program = command.arguments.at(0),
                             .arguments = command.arguments,
                             .environment = std::move(variables),
                             .input = streams.input.reader.get(),
                             .output = streams.output.writer.get(),
                             .errors = streams.errors.writer.get(),
                             .private_handles = {request, answers},
                             .job = job_.get(),
                             .flags = CREATE_NEW_PROCESS_GROUP | window});
    error = ::GetLastError();
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    ::TerminateJobObject(job_.get(), 1);
    if (process.is_open()) ::WaitForSingleObject(process.get(), wait_after_kill_ms);
  }

  Handle process;
  DWORD error = 0;

 private:
  Handle job_ =
      make_job(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION);
};

Outcome supervise(const Command& command, const Child& child, const Streams& streams) {
  constexpr DWORD tick_ms = 10;
  Outcome text;
  auto deadline = Clock::now() + command.timeout;
  for (bool spoke = false;;) {
    // Asked first, so that its last words are still read.
    auto outcome = wait_for_ending(child.process, spoke ? 0 : tick_ms);
    spoke = text.add_output(streams.output.take(), streams.errors.take());
    if (const std::string bytes = streams.answers.take(); !bytes.empty()) {
      spoke = true;
      deadline = Clock::now() + command.timeout;
      if (command.on_channel_output) command.on_channel_output(bytes);
    }
    const bool late = Clock::now() >= deadline;
    // Ctrl-Break reaches the child too.
    if (interrupted())
      outcome = Outcome{.ending = Ending::interrupted};
    else if (outcome && spoke && !late)
      continue;
    if (!outcome && late) outcome = Outcome{.ending = Ending::timed_out};
    if (!outcome) continue;
    std::erase(text.output, '\r');
    std::erase(text.printed, '\r');
    return {outcome->ending, outcome->code, text.output, text.printed};
  }
}

// Reading from the parent, then writing to it.
const std::array<HANDLE, 2>& channel() {
  static const std::array<HANDLE, 2> ends = [] {
    const auto numbers = split(get_env(channel_variable).value_or(""), ',');
    const auto handle = [](const std::string& number) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      return reinterpret_cast<HANDLE>(parse_integer(number).value_or(0));
    };
    return std::array{handle(numbers.front()), handle(numbers.back())};
  }();
  return ends;
}

// Error reporting would hold the process for seconds, and it would pass for hung.
LONG WINAPI die_at_once(EXCEPTION_POINTERS* exception) {
  ::TerminateProcess(::GetCurrentProcess(), exception->ExceptionRecord->ExceptionCode);
  return EXCEPTION_EXECUTE_HANDLER;
}

}  // namespace

Outcome run(const Command& command) {
  if (interrupted()) return {.ending = Ending::interrupted};
  // Children inherit this, and then show no dialog for a crash or a missing DLL.
  ::SetErrorMode(::GetErrorMode() | SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX |
                 SEM_NOOPENFILEERRORBOX);
  Streams streams{Pipe(command.channel_input.size() + pipe_room)};
  if (const DWORD error = write_all(streams.request.writer.get(), command.channel_input))
    return {.ending = Ending::not_started, .code = static_cast<int>(error)};
  streams.request.writer = Handle();
  streams.input.writer = Handle();
  const Child child(command, streams);
  if (!child.process.is_open())
    return {.ending = Ending::not_started, .code = static_cast<int>(child.error)};
  return supervise(command, child, streams);
}

std::string read_channel() {
  ::SetUnhandledExceptionFilter(die_at_once);
  std::string bytes;
  std::array<char, 16384> buffer{};
  for (DWORD count = 0; ::ReadFile(channel()[0], buffer.data(), buffer.size(), &count, nullptr);)
    bytes.append(buffer.data(), count);
  return bytes;
}

void write_channel(std::string_view bytes) { static_cast<void>(write_all(channel()[1], bytes)); }

}  // namespace gpucheck::os
