#include "os/watch/posix/terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "os/watch/posix/companion.hpp"

namespace gpucheck::os {
namespace {

constexpr tcflag_t processes_output = OPOST;

bool same_modes(const termios& left, const termios& right) {
  return left.c_iflag == right.c_iflag && left.c_oflag == right.c_oflag &&
         left.c_lflag == right.c_lflag && std::ranges::equal(left.c_cc, right.c_cc);
}

// True if it changed.
bool copy_window_size(int master) {
  winsize real{};
  winsize copy{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &real) != 0 || ::ioctl(master, TIOCGWINSZ, &copy) != 0)
    return false;
  return (real.ws_row != copy.ws_row || real.ws_col != copy.ws_col) &&
         ::ioctl(master, TIOCSWINSZ, &real) == 0;
}

}  // namespace

StreamEnds open_terminal_like_errors() {
  Descriptor master = above_standard_streams(Descriptor(::posix_openpt(O_RDWR | O_NOCTTY)));
  std::array<char, 64> name{};
  termios modes{};
  if (::unlockpt(master.get()) != 0 || ::ptsname_r(master.get(), name.data(), name.size()) != 0 ||
      ::tcgetattr(STDERR_FILENO, &modes) != 0)
    return {};
  Descriptor slave = above_standard_streams(Descriptor(::open(name.data(), O_RDWR | O_NOCTTY)));
  modes.c_oflag &= ~processes_output;
  if (::tcsetattr(slave.get(), TCSANOW, &modes) != 0) return {};
  copy_window_size(master.get());
  return {std::move(master), std::move(slave)};
}

TerminalMirror::TerminalMirror(int master) : master_(master) { ::tcgetattr(master_, &modes_); }

void TerminalMirror::update() {
  // The command may have asked for the size on the first signal, before it was copied.
  if (copy_window_size(master_)) ::kill(0, SIGWINCH);
  termios wanted{};
  termios real{};
  if (::tcgetattr(master_, &wanted) != 0 || same_modes(wanted, modes_) ||
      ::tcgetattr(STDERR_FILENO, &real) != 0)
    return;
  if (const pid_t owner = ::tcgetpgrp(STDERR_FILENO); owner > 0 && owner != ::getpgrp()) return;
  modes_ = wanted;
  modes_.c_oflag &= ~processes_output;
  if (!same_modes(wanted, modes_)) ::tcsetattr(master_, TCSANOW, &modes_);
  wanted.c_oflag = modes_.c_oflag | (real.c_oflag & processes_output);
  wanted.c_cflag = real.c_cflag;
  ::tcsetattr(STDERR_FILENO, TCSANOW, &wanted);
}

}  // namespace gpucheck::os
