#pragma once

#include "os/windows/win32.hpp"

namespace gpucheck::os {

/// The job of the foreground command, once there is one. Windows gives orphans no new parent, so
/// only a job can tell whose they are.
[[nodiscard]] inline Handle& command_job() {
  static Handle job;
  return job;
}

}  // namespace gpucheck::os
