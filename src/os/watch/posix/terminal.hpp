#pragma once

#include <termios.h>

#include "os/posix/descriptor.hpp"

namespace gpucheck::os {

struct StreamEnds {
  Descriptor reader{-1};
  Descriptor writer{-1};
};

/// A pseudo-terminal with the size and modes of the terminal on standard error. It passes output
/// through untouched, for the real one to process. It is never a controlling terminal.
[[nodiscard]] StreamEnds open_terminal_like_errors();

/// Keeps such a pseudo-terminal and the real one alike.
class TerminalMirror {
 public:
  explicit TerminalMirror(int master);

  /// Copies the window's size inwards, and outwards any modes that were set: curses sets them on
  /// standard output, and expects them of standard input.
  void update();

 private:
  int master_;
  termios modes_{};
};

}  // namespace gpucheck::os
