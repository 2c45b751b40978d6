#include "os/watch/foreground.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "os/posix/arguments.hpp"
#include "os/watch/posix/error_tap.hpp"

namespace gpucheck::os {
namespace {

constexpr std::array passed_signals{SIGHUP, SIGINT,   SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                                    SIGURG, SIGWINCH, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU};
constexpr int cannot_execute = 126;
constexpr int command_not_found = 127;
constexpr int first_signal_status = 128;

sigset_t set_of(int signal) {
  sigset_t set;
  ::sigemptyset(&set);
  ::sigaddset(&set, signal);
  return set;
}

// Schedulers signal a job's processes one by one, so the witness's turn may come a moment later.
void bear_witness(int socket) {
  const timespec moment{.tv_nsec = 20'000'000};
  for (char signal = 0; ::read(socket, &signal, 1) == 1;) {
    const sigset_t set = set_of(signal);
    const char got = ::sigtimedwait(&set, nullptr, &moment) > 0 ? 1 : 0;
    if (::write(socket, &got, 1) != 1) return;
  }
}

void suffer(int signal) {
  const sigset_t set = set_of(signal);
  sigset_t before;
  const auto handler = std::signal(signal, SIG_DFL);
  std::raise(signal);
  ::pthread_sigmask(SIG_UNBLOCK, &set, &before);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  std::signal(signal, handler);
}

// It has the same process group, descriptors, signal dispositions and limits. A signal sent to
// gpucheck alone is passed on, and gpucheck stops and continues with it.
class PosixCommand final : public ForegroundCommand {
 public:
  PosixCommand(std::vector<std::string> arguments, bool tap_errors);

  [[nodiscard]] int pid() const override { return pid_; }
  std::optional<Outcome> wait_for(std::chrono::microseconds time) override;
  [[nodiscard]] std::optional<Excerpt> errors() const override;

 private:
  void start(std::vector<std::string>& arguments);
  void pass_on(const siginfo_t& signal);
  void reap();
  void take_signals_back();

  std::optional<ErrorTap> tap_;
  /// Gets what is sent to the process group, which has reached the command already.
  Companion witness_;
  sigset_t handled_{};
  sigset_t first_mask_{};
  int pid_ = -1;
  int stopped_by_ = 0;
  bool told_to_stop_ = false;
  std::optional<Outcome> outcome_;
};

PosixCommand::PosixCommand(std::vector<std::string> arguments, bool tap_errors)
    : witness_("signal-witness", -1, bear_witness) {
  if (tap_errors) tap_.emplace();
  handled_ = set_of(SIGCHLD);
  for (const int signal : passed_signals) ::sigaddset(&handled_, signal);
  ::pthread_sigmask(SIG_BLOCK, &handled_, &first_mask_);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  start(arguments);
  if (tap_) tap_->release();
  if (outcome_) take_signals_back();
}

void PosixCommand::start(std::vector<std::string>& arguments) {
  const auto argv = pointers_to(arguments);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);  // Ignoring it would lose the status.
  std::array<int, 2> ends{-1, -1};
  const bool piped = ::pipe(ends.data()) == 0;
  const Descriptor reader = above_standard_streams(Descriptor(ends[0]));
  Descriptor writer = above_standard_streams(Descriptor(ends[1]));
  pid_ = piped ? ::fork() : -1;
  int error = errno;
  if (pid_ == 0) {
    if (tap_) tap_->connect();
    std::signal(SIGCHLD, on_child);
    ::sigprocmask(SIG_SETMASK, &first_mask_, nullptr);
    ::execvp(argv[0], argv.data());
    error = errno;
    [[maybe_unused]] const auto sent = ::write(writer.get(), &error, sizeof error);
    ::_exit(command_not_found);
  }
  writer = Descriptor();
  if (pid_ < 0 || ::read(reader.get(), &error, sizeof error) == sizeof error) {
    outcome_ = Outcome{.ending = Ending::not_started, .code = error};
  }
}

std::optional<Outcome> PosixCommand::wait_for(std::chrono::microseconds time) {
  if (outcome_) return outcome_;
  const timespec timeout{.tv_sec = time.count() / 1'000'000,
                         .tv_nsec = time.count() % 1'000'000 * 1000};
  siginfo_t signal{};
  if (::sigtimedwait(&handled_, &signal, &timeout) > 0 && signal.si_signo != SIGCHLD)
    pass_on(signal);
  reap();
  if (outcome_) {
    take_signals_back();
  } else if (stopped_by_ != 0 &&
             (told_to_stop_ || (stopped_by_ == SIGTSTP && ::isatty(STDIN_FILENO) != 0))) {
    // Not when it alone was stopped: whoever continues it would leave gpucheck stopped.
    told_to_stop_ = false;
    suffer(std::exchange(stopped_by_, 0));
  }
  return outcome_;
}

void PosixCommand::pass_on(const siginfo_t& signal) {
  const int number = signal.si_signo;
  if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) told_to_stop_ = true;
  if (number == SIGCONT) told_to_stop_ = false;
  constexpr int patience_ms = 1000;
  // A terminal signals the whole group, but for a hang-up, which goes to the session's leader.
  const bool to_group =
      witness_.ask(static_cast<char>(number), patience_ms) == 1 ||
      (signal.si_code == SI_KERNEL && number != SIGHUP && number != SIGALRM && number != SIGCONT);
  if (signal.si_code == SI_USER && signal.si_pid == pid_) return;
  const pid_t group = ::getpgid(pid_);
  if (to_group && group == ::getpgrp()) return;
  ::kill(to_group && group == pid_ ? -pid_ : pid_, number);
}

void PosixCommand::reap() {
  // Other threads wait for their own children.
  constexpr int which = WNOHANG | WUNTRACED | WCONTINUED | __WNOTHREAD;
  int status = 0;
  for (pid_t pid = 0; (pid = ::waitpid(-1, &status, which)) > 0;) {
    if (pid != pid_) continue;
    stopped_by_ = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
    if (WIFEXITED(status))
      outcome_ = Outcome{.ending = Ending::exited, .code = WEXITSTATUS(status)};
    if (WIFSIGNALED(status))
      outcome_ = Outcome{.ending = Ending::signalled, .code = WTERMSIG(status)};
  }
}

void PosixCommand::take_signals_back() {
  const timespec now{};
  while (::sigtimedwait(&handled_, nullptr, &now) > 0) {
  }
  ::pthread_sigmask(SIG_SETMASK, &first_mask_, nullptr);
}

std::optional<Excerpt> PosixCommand::errors() const { return tap_ ? tap_->finish() : std::nullopt; }

}  // namespace

std::unique_ptr<ForegroundCommand> ForegroundCommand::launch(
    const std::vector<std::string>& arguments, bool tap_errors) {
  return std::make_unique<PosixCommand>(arguments, tap_errors);
}

void end_like(const Outcome& outcome) {
  if (outcome.succeeded()) return;
  if (outcome.ending == Ending::exited) std::_Exit(outcome.code);
  if (outcome.ending == Ending::not_started)
    std::_Exit(outcome.code == ENOENT ? command_not_found : cannot_execute);
  ::prctl(PR_SET_DUMPABLE, 0);  // A core file of gpucheck's would overwrite the command's.
  suffer(outcome.code);
  std::_Exit(first_signal_status +
             outcome.code);  // A container's first process cannot kill itself.
}

}  // namespace gpucheck::os
