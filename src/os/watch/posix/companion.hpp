#pragma once

#include <functional>
#include <optional>

#include "os/posix/descriptor.hpp"

namespace gpucheck::os {

/// Moves it above the standard streams, which may be closed, and makes it close on exec.
[[nodiscard]] Descriptor above_standard_streams(const Descriptor& descriptor);

/// A fork of this process, in its process group, that answers one-byte questions. It blocks every
/// signal, and is not ended by this process's death. Start it before any thread.
class Companion {
 public:
  /// `work` gets its end of the socket. It has no other descriptors but `kept` and standard error.
  /// Without `kept` it has not even that.
  Companion(const char* name, int kept, const std::function<void(int socket)>& work);

  /// Nothing if it has ended, or does not answer in time. -1 waits for ever.
  [[nodiscard]] std::optional<char> ask(char question, int milliseconds) const;
  [[nodiscard]] bool started() const { return socket_.is_open(); }

 private:
  Descriptor socket_;
};

}  // namespace gpucheck::os
