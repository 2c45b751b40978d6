#include "os/watch/foreground.hpp"

#include <atomic>
#include <thread>

#include "os/files.hpp"
#include "os/shared_library.hpp"
#include "os/watch/windows/command_job.hpp"
#include "os/windows/launch.hpp"

namespace gpucheck::os {
namespace {

// The console sends Ctrl-C to the command as well.
BOOL WINAPI leave_to_command(DWORD /*event*/) { return TRUE; }

bool is_same_stream(HANDLE one, HANDLE other) {
  const SharedLibrary system("kernelbase.dll");  // MinGW has no import library for it.
  return system.require<BOOL(HANDLE, HANDLE)>("CompareObjectHandles")(one, other) != 0;
}

// Empties a pipe into the real standard error, and keeps an excerpt.
class ErrorRelay {
 public:
  ErrorRelay() = default;
  ErrorRelay(const ErrorRelay&) = delete;
  ErrorRelay& operator=(const ErrorRelay&) = delete;
  ~ErrorRelay() { stop(); }

  [[nodiscard]] HANDLE writer() const { return pipe_.writer.get(); }

  [[nodiscard]] Excerpt finish() {
    stop();
    return kept_.excerpt();
  }

 private:
  void stop() {
    stopping_ = true;
    if (thread_.joinable()) thread_.join();
  }

  void pass_on() {
    for (bool last = false; !last;) {
      last = stopping_;
      const std::string bytes = pipe_.take();
      if (bytes.empty() && !last) ::Sleep(5);
      kept_.add(bytes);
      // Closing the pipe when the real stream breaks lets the command know.
      if (write_all(::GetStdHandle(STD_ERROR_HANDLE), bytes) != 0) pipe_.reader = Handle();
    }
  }

  Pipe pipe_{std::size_t{1} << 20};
  KeptOutput kept_{};
  std::atomic<bool> stopping_ = false;
  std::thread thread_{[this] { pass_on(); }};
};

// It shares gpucheck's console and streams. Standard error is read afterwards if it is a file, and
// else goes through a pipe.
class WindowsCommand final : public ForegroundCommand {
 public:
  WindowsCommand(const std::vector<std::string>& arguments, bool tap_errors) {
    const std::string& name = arguments.front();
    const bool is_path = name.find_first_of("/\\") != std::string::npos;
    auto program = is_path ? std::nullopt : find_program(name);
    if (!program) program = program_at(name);
    command_job() = make_job(JOB_OBJECT_LIMIT_BREAKAWAY_OK);
    Launch launch{.program = program.value_or(name),
                  .arguments = arguments,
                  .environment = environment(),
                  .input = ::GetStdHandle(STD_INPUT_HANDLE),
                  .output = ::GetStdHandle(STD_OUTPUT_HANDLE),
                  .errors = ::GetStdHandle(STD_ERROR_HANDLE),
                  .job = command_job().get()};
    if (tap_errors) tap(launch);
    ::SetConsoleCtrlHandler(leave_to_command, TRUE);
    process_ = start_process(launch);
    if (!process_.is_open())
      end({.ending = Ending::not_started, .code = static_cast<int>(::GetLastError())});
  }

  [[nodiscard]] int pid() const override {
    return static_cast<int>(::GetProcessId(process_.get()));
  }

  std::optional<Outcome> wait_for(std::chrono::microseconds time) override {
    if (outcome_) return outcome_;
    if (const auto outcome = wait_for_ending(process_, static_cast<DWORD>(time.count() / 1000)))
      end(*outcome);
    return outcome_;
  }

  [[nodiscard]] std::optional<Excerpt> errors() const override {
    auto excerpt = relay_ ? relay_->finish() : file_excerpt(file_, file_start_);
    // ONNX Runtime logs in UTF-16, between Python's bytes.
    if (excerpt) std::erase(excerpt->text, '\0');
    return excerpt;
  }

 private:
  void tap(Launch& launch) {
    if (const auto path = path_of(launch.errors)) {
      LARGE_INTEGER size{};
      ::GetFileSizeEx(launch.errors, &size);
      file_ = *path;
      file_start_ = static_cast<std::uint64_t>(size.QuadPart);
      return;
    }
    relay_ = std::make_unique<ErrorRelay>();
    // Two streams to one pipe keep their order only if they travel together.
    if (::GetFileType(launch.errors) == FILE_TYPE_PIPE &&
        is_same_stream(launch.output, launch.errors))
      launch.output = relay_->writer();
    launch.errors = relay_->writer();
  }

  void end(const Outcome& outcome) {
    outcome_ = outcome;
    ::SetConsoleCtrlHandler(leave_to_command, FALSE);
  }

  Handle process_;
  std::unique_ptr<ErrorRelay> relay_;
  std::string file_;
  std::uint64_t file_start_ = 0;
  std::optional<Outcome> outcome_;
};

}  // namespace

std::unique_ptr<ForegroundCommand> ForegroundCommand::launch(
    const std::vector<std::string>& arguments, bool tap_errors) {
  return std::make_unique<WindowsCommand>(arguments, tap_errors);
}

void end_like(const Outcome& outcome) {
  constexpr int cannot_execute = 126;
  constexpr int command_not_found = 127;
  if (outcome.succeeded()) return;
  if (outcome.ending != Ending::not_started) std::_Exit(outcome.code);
  const bool absent = outcome.code == ERROR_FILE_NOT_FOUND || outcome.code == ERROR_PATH_NOT_FOUND;
  std::_Exit(absent ? command_not_found : cannot_execute);
}

}  // namespace gpucheck::os
