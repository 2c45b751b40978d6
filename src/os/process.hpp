#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gpucheck::os {

struct Command {
  std::vector<std::string> arguments;  ///< The first is a path; PATH is not searched.
  std::map<std::string, std::string> extra_environment;
  /// Starts again whenever the child writes to the channel.
  std::chrono::milliseconds timeout = std::chrono::seconds(10);
  /// The child reads this from the channel: a private stream that stray printing cannot disturb.
  /// It is descriptor 3, or on Windows the two handles in GPUCHECK_CHANNEL.
  std::string channel_input;
  std::function<void(std::string_view)> on_channel_output;
};

enum class Ending { exited, signalled, timed_out, interrupted, not_started };

struct Outcome {
  Ending ending = Ending::not_started;
  int code = 0;         ///< The exit status, the signal (see signal_name), or the system's error.
  std::string output;   ///< The end of standard output and standard error, together.
  std::string printed;  ///< The start of standard output alone.

  [[nodiscard]] bool succeeded() const { return ending == Ending::exited && code == 0; }
  /// Keeps what there is room for. False if both are empty.
  bool add_output(const std::string& standard_output, const std::string& standard_error);
};

/// Runs a program to its end or its deadline. Neither it nor its children outlive the call, and
/// one that cannot be killed is left behind rather than waited for. Safe on any thread.
[[nodiscard]] Outcome run(const Command& command);

/// "was killed by SIGSEGV", "exited with status 1"...
[[nodiscard]] std::string describe(const Outcome& outcome);

/// For the child: the channel's whole input, and a write to it.
[[nodiscard]] std::string read_channel();
void write_channel(std::string_view bytes);

}  // namespace gpucheck::os
