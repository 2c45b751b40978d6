#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/process.hpp"
#include "os/watch/excerpt.hpp"

namespace gpucheck::os {

/// A command that runs as if gpucheck were not there. Make it before any thread, and use it on that
/// one.
class ForegroundCommand {
 public:
  /// Searches PATH. Orphans among its descendants become this process's children.
  [[nodiscard]] static std::unique_ptr<ForegroundCommand> launch(
      const std::vector<std::string>& arguments, bool tap_errors);
  ForegroundCommand() = default;
  ForegroundCommand(const ForegroundCommand&) = delete;
  ForegroundCommand& operator=(const ForegroundCommand&) = delete;
  virtual ~ForegroundCommand() = default;

  [[nodiscard]] virtual int pid() const = 0;
  /// How it ended, once it has. From then on, signals are gpucheck's own again.
  virtual std::optional<Outcome> wait_for(std::chrono::microseconds time) = 0;
  /// Nothing if it was not tapped.
  [[nodiscard]] virtual std::optional<Excerpt> errors() const = 0;
};

/// Ends this process as the command ended: with its status or signal, or as a shell does when it
/// cannot start one. Returns if the command succeeded.
void end_like(const Outcome& outcome);

}  // namespace gpucheck::os
