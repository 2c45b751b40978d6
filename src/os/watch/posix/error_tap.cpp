#include "os/watch/posix/error_tap.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <new>

#include "os/files.hpp"
#include "os/watch/posix/terminal.hpp"

namespace gpucheck::os {
namespace {

constexpr const char* own_errors = "/proc/self/fd/2";

class Relay {
 public:
  Relay(int source, std::optional<TerminalMirror> terminal, KeptOutput& kept)
      : source_(source), terminal_(terminal), kept_(kept) {}

  void run(int socket) {
    constexpr int modes_checked_every_ms = 100;
    sigset_t resized;
    ::sigemptyset(&resized);
    ::sigaddset(&resized, SIGWINCH);
    std::array<pollfd, 3> polled{{{source_, POLLIN, 0},
                                  {socket, POLLIN, 0},
                                  {::signalfd(-1, &resized, SFD_NONBLOCK), POLLIN, 0}}};
    while (open_) {
      ::poll(polled.data(), polled.size(), terminal_ ? modes_checked_every_ms : -1);
      if (polled[2].revents != 0 &&
          ::read(polled[2].fd, buffer_.data(), sizeof(signalfd_siginfo)) < 0)
        polled[2].fd = -1;
      if (terminal_) terminal_->update();
      if (polled[0].revents != 0) pass_on();
      if (polled[1].revents != 0 && !catch_up(socket)) polled[1].fd = -1;
    }
    if (terminal_) terminal_->update();
  }

 private:
  // Ending when the real stream breaks hands the command its EPIPE or EIO.
  std::size_t pass_on() {
    const auto count = ::read(source_, buffer_.data(), buffer_.size());
    if (count <= 0) {
      open_ = count < 0 && (errno == EAGAIN || errno == EINTR);
      return 0;
    }
    const std::string_view bytes(buffer_.data(), static_cast<std::size_t>(count));
    kept_.add(bytes);
    open_ = write_all(STDERR_FILENO, bytes) == 0;
    return bytes.size();
  }

  // False once gpucheck has gone. A daemon may never stop writing, but a pipe holds only so much.
  bool catch_up(int socket) {
    char question = 0;
    if (::read(socket, &question, 1) != 1) return false;
    for (std::size_t passed = 0, count = 1; open_ && count > 0 && passed < mebibyte;
         passed += count)
      count = pass_on();
    if (terminal_) terminal_->update();
    ::send(socket, &question, 1, MSG_NOSIGNAL);
    return true;
  }

  int source_;
  std::optional<TerminalMirror> terminal_;
  KeptOutput& kept_;
  std::array<char, 65536> buffer_{};
  bool open_ = true;
};

StreamEnds open_pipe() {
  std::array<int, 2> ends{-1, -1};
  if (::pipe(ends.data()) != 0) return {};
  return {above_standard_streams(Descriptor(ends[0])), above_standard_streams(Descriptor(ends[1]))};
}

}  // namespace

ErrorTap::ErrorTap() {
  struct stat errors {};
  struct stat output {};
  if (::fstat(STDERR_FILENO, &errors) != 0) return;
  if (S_ISREG(errors.st_mode) && ::access(own_errors, R_OK) == 0) {
    const bool appends = (::fcntl(STDERR_FILENO, F_GETFL) & O_APPEND) != 0;
    file_start_ = appends ? errors.st_size : ::lseek(STDERR_FILENO, 0, SEEK_CUR);
    return;
  }
  const bool terminal = ::isatty(STDERR_FILENO) != 0;
  // Two streams to one place keep their order only if they travel together. /dev/null has none.
  takes_output_too_ = ::fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == errors.st_dev &&
                      output.st_ino == errors.st_ino && (terminal || !S_ISCHR(errors.st_mode));
  StreamEnds ends = terminal ? open_terminal_like_errors() : open_pipe();
  void* memory = ::mmap(nullptr, sizeof(KeptOutput), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return;
  kept_.reset(new (memory) KeptOutput,
              [](KeptOutput* kept) { ::munmap(kept, sizeof(KeptOutput)); });
  if (!ends.reader.is_open() || !ends.writer.is_open()) return;
  const int source = ends.reader.get();
  ::fcntl(source, F_SETFL, O_NONBLOCK);
  // Made here, since the command may change the modes before the relay first runs.
  const auto mirror = terminal ? std::optional(TerminalMirror(source)) : std::nullopt;
  relay_.emplace("stderr-relay", source, [&](int socket) {
    ::close(ends.writer.get());
    Relay(source, mirror, *kept_).run(socket);
  });
  if (relay_->started()) writer_ = std::move(ends.writer);
}

void ErrorTap::connect() const {
  if (!writer_.is_open()) return;
  ::dup2(writer_.get(), STDERR_FILENO);
  if (takes_output_too_) ::dup2(writer_.get(), STDOUT_FILENO);
}

std::optional<Excerpt> ErrorTap::finish() const {
  if (file_start_) return file_excerpt(own_errors, *file_start_);
  if (!relay_ || !relay_->started()) return std::nullopt;
  static_cast<void>(relay_->ask(0, -1));
  return kept_->excerpt();
}

}  // namespace gpucheck::os
