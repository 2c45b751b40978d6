#include "os/watch/posix/companion.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/strings.hpp"
#include "os/files.hpp"

namespace gpucheck::os {

Descriptor above_standard_streams(const Descriptor& descriptor) {
  return Descriptor(::fcntl(descriptor.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

Companion::Companion(const char* name, int kept, const std::function<void(int)>& work) {
  std::array<int, 2> ends{-1, -1};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return;
  Descriptor ours = above_standard_streams(Descriptor(ends[0]));
  const Descriptor theirs = above_standard_streams(Descriptor(ends[1]));
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, &before);
  const pid_t pid = ::fork();
  if (pid != 0) {
    ::sigprocmask(SIG_SETMASK, &before, nullptr);
    if (pid > 0) socket_ = std::move(ours);
    return;
  }
  ::prctl(PR_SET_NAME, name);  // So that killing gpucheck by name leaves it.
  // Whoever waits for the end of a pipe must not be kept waiting by this copy of it.
  std::vector<std::int64_t> open{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, ours.get()};
  for (const std::string& entry : list_directory("/proc/self/fd"))
    open.push_back(parse_integer(entry).value_or(-1));
  for (const std::int64_t number : open) {
    const bool wanted =
        number == kept || number == theirs.get() || (number == STDERR_FILENO && kept >= 0);
    if (!wanted) ::close(static_cast<int>(number));
  }
  work(theirs.get());
  ::_exit(0);
}

std::optional<char> Companion::ask(char question, int milliseconds) const {
  if (::send(socket_.get(), &question, 1, MSG_NOSIGNAL) != 1) return std::nullopt;
  pollfd ready{.fd = socket_.get(), .events = POLLIN};
  while (::poll(&ready, 1, milliseconds) < 0 && errno == EINTR) {
  }
  char answer = 0;
  return ::recv(socket_.get(), &answer, 1, MSG_DONTWAIT) == 1 ? std::optional(answer)
                                                              : std::nullopt;
}

}  // namespace gpucheck::os
