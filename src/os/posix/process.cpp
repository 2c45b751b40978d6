#include "os/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <optional>
#include <thread>

#include "os/posix/arguments.hpp"
#include "os/posix/descriptor.hpp"
#include "os/system.hpp"

namespace gpucheck::os {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr int channel_descriptor = 3;
constexpr std::size_t read_size = 65536;
constexpr int exec_failed = 127;
// A process stuck in a driver call ignores even SIGKILL.
constexpr milliseconds wait_after_kill{500};

struct StreamPair {
  Descriptor parent;
  Descriptor child;
};

enum StreamIndex : std::size_t { output, errors, channel };
using Streams = std::array<StreamPair, 3>;

// Both ends lie above the numbers that the child is given, so that no dup2 overwrites another.
StreamPair make_stream_pair() {
  std::array<int, 2> ends{-1, -1};
  ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  const auto raised = [](const Descriptor& end) {
    return Descriptor(::fcntl(end.get(), F_DUPFD_CLOEXEC, channel_descriptor + 1));
  };
  return {raised(Descriptor(ends[0])), raised(Descriptor(ends[1]))};
}

std::vector<std::string> environment_for(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!command.extra_environment.contains(text.substr(0, text.find('='))))
      entries.push_back(text);
  }
  for (const auto& [name, value] : command.extra_environment) {
    entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

pid_t spawn(const Command& command, const Streams& streams) {
  auto arguments = command.arguments;
  auto environment = environment_for(command);
  const auto argv = pointers_to(arguments);
  const auto envp = pointers_to(environment);
  const pid_t parent = ::getpid();
  const pid_t pid = ::fork();
  if (pid != 0) return pid;

  // Other threads may hold locks: only async-signal-safe calls from here on.
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(exec_failed);
  const rlimit no_core_file{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core_file);
  ::dup2(streams[output].child.get(), STDIN_FILENO);
  ::dup2(streams[output].child.get(), STDOUT_FILENO);
  ::dup2(streams[errors].child.get(), STDERR_FILENO);
  ::dup2(streams[channel].child.get(), channel_descriptor);
  ::execve(argv[0], argv.data(), envp.data());
  ::_exit(exec_failed);
}

// Owns a child's process group, and kills it on the way out.
class Child {
 public:
  explicit Child(pid_t pid) : pid_(pid) { ::setpgid(pid, pid); }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    ::kill(-pid_, SIGKILL);
    const auto give_up = Clock::now() + wait_after_kill;
    while (::waitpid(pid_, nullptr, WNOHANG) == 0 && Clock::now() < give_up) {
      std::this_thread::sleep_for(milliseconds(1));
    }
  }

  // Leaves it unreaped, so that its number cannot be reused before the group is killed.
  [[nodiscard]] std::optional<Outcome> ended() const {
    siginfo_t info{};
    if (::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
      return Outcome{.ending = Ending::exited};  // SIGCHLD is ignored, so the status is lost.
    }
    if (info.si_pid == 0) return std::nullopt;
    return Outcome{.ending = info.si_code == CLD_EXITED ? Ending::exited : Ending::signalled,
                   .code = info.si_status};
  }

 private:
  pid_t pid_;
};

// What is waiting on the stream. At its end, poll() is told to pass over it.
std::string receive(pollfd& stream) {
  if (stream.fd < 0) return {};
  std::string bytes(read_size, '\0');
  const auto count = ::recv(stream.fd, bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) stream.fd = -1;
  bytes.resize(count > 0 ? static_cast<std::size_t>(count) : 0);
  return bytes;
}

void send_some(pollfd& stream, std::string_view& unsent) {
  if ((stream.events & POLLOUT) == 0) return;
  const auto count = ::send(stream.fd, unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count > 0) unsent.remove_prefix(static_cast<std::size_t>(count));
  if (unsent.empty() || (count < 0 && errno != EAGAIN)) {
    ::shutdown(stream.fd, SHUT_WR);
    stream.events = POLLIN;
  }
}

// True if there was anything to read.
bool collect(pollfd& output_stream, pollfd& error_stream, Outcome& text) {
  const std::string printed = receive(output_stream);
  return text.add_output(printed, receive(error_stream));
}

Outcome supervise(const Command& command, const Child& child, const Streams& streams) {
  std::array<pollfd, 3> polled{{{streams[output].parent.get(), POLLIN, 0},
                                {streams[errors].parent.get(), POLLIN, 0},
                                {streams[channel].parent.get(), POLLIN | POLLOUT, 0}}};
  std::string_view unsent = command.channel_input;
  Outcome text;
  auto deadline = Clock::now() + command.timeout;
  while (true) {
    auto outcome = child.ended();  // Asked first, so that its last words are still read.
    send_some(polled[channel], unsent);
    const bool spoke = collect(polled[output], polled[errors], text);
    if (const std::string bytes = receive(polled[channel]); !bytes.empty()) {
      deadline = Clock::now() + command.timeout;
      if (command.on_channel_output) command.on_channel_output(bytes);
      if (outcome) continue;
    }
    const bool late = Clock::now() >= deadline;
    if (outcome && spoke && !late) continue;
    if (!outcome && interrupted()) outcome = Outcome{.ending = Ending::interrupted};
    if (!outcome && late) outcome = Outcome{.ending = Ending::timed_out};
    if (outcome) return {outcome->ending, outcome->code, text.output, text.printed};
    const bool closing = polled[output].fd < 0 && polled[channel].fd < 0;
    ::poll(polled.data(), polled.size(), closing ? 1 : 20);
  }
}

}  // namespace

Outcome run(const Command& command) {
  if (interrupted()) return {.ending = Ending::interrupted};
  Streams streams{make_stream_pair(), make_stream_pair(), make_stream_pair()};
  const auto is_open = [](const StreamPair& pair) {
    return pair.parent.is_open() && pair.child.is_open();
  };
  const bool ready =
      std::ranges::all_of(streams, is_open) && ::access(command.arguments.at(0).c_str(), X_OK) == 0;
  const pid_t pid = ready ? spawn(command, streams) : -1;
  if (pid < 0) return {.ending = Ending::not_started, .code = errno};
  const Child child(pid);
  for (StreamPair& pair : streams) pair.child = Descriptor();
  ::shutdown(streams[output].parent.get(), SHUT_WR);  // The child's standard input is empty.
  return supervise(command, child, streams);
}

std::string read_channel() {
  ::fcntl(channel_descriptor, F_SETFD, FD_CLOEXEC);
  std::string bytes;
  std::array<char, 16384> buffer{};
  while (true) {
    const auto count = ::read(channel_descriptor, buffer.data(), buffer.size());
    if (count > 0) bytes.append(buffer.data(), static_cast<std::size_t>(count));
    if (count == 0 || (count < 0 && errno != EINTR)) return bytes;
  }
}

void write_channel(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = ::write(channel_descriptor, bytes.data(), bytes.size());
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    if (count < 0 && errno != EINTR) return;
  }
}

}  // namespace gpucheck::os
