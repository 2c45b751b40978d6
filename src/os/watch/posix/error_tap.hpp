#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "os/watch/excerpt.hpp"
#include "os/watch/posix/companion.hpp"

namespace gpucheck::os {

/// Learns what a command writes to standard error, without changing what arrives there. A regular
/// file is simply read afterwards. In place of a terminal the command gets a pseudo-terminal, and
/// in place of anything else a pipe, which a process of its own empties into the real stream. That
/// process lives for as long as anything can write to it, whatever becomes of gpucheck.
class ErrorTap {
 public:
  /// Where it cannot be set up, the command gets the real stream and nothing is learned.
  ErrorTap();

  /// In the command's process, before exec.
  void connect() const;
  /// In gpucheck's, once the command has been forked.
  void release() { writer_ = Descriptor(); }
  /// Waits until all that has been written so far has been passed on.
  [[nodiscard]] std::optional<Excerpt> finish() const;

 private:
  std::optional<std::uint64_t> file_start_;
  Descriptor writer_;
  bool takes_output_too_ = false;
  /// Shared with the relay, which so never waits for gpucheck.
  std::shared_ptr<KeptOutput> kept_;
  std::optional<Companion> relay_;
};

}  // namespace gpucheck::os
