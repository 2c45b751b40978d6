#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/process.hpp"
#include "os/system.hpp"
#include "os/windows/win32.hpp"

// What gpucheck's own children and a watched command have in common.
namespace gpucheck::os {

/// From "NAME=value" strings, each ending in a null, up to an empty one.
[[nodiscard]] Variables variables_in(const wchar_t* block);

struct Pipe {
  explicit Pipe(std::size_t room);

  /// What is waiting in it. Never blocks.
  [[nodiscard]] std::string take() const;

  Handle reader;
  Handle writer;
};

struct Launch {
  std::string program;
  std::vector<std::string> arguments;  ///< The first is what it was called.
  Variables environment;
  HANDLE input = nullptr;
  HANDLE output = nullptr;
  HANDLE errors = nullptr;
  /// It gets these and its three streams, and no other. With none, it gets all that we were given.
  std::vector<HANDLE> private_handles;
  HANDLE job = nullptr;
  DWORD flags = 0;
};

/// The process, in its job from its first instruction. If it is not open, GetLastError says why.
[[nodiscard]] Handle start_process(const Launch& launch);
/// A job with those JOB_OBJECT_LIMIT flags.
[[nodiscard]] Handle make_job(DWORD limits);
/// How the process ended, if it does so within that time. A crash counts as a signal.
[[nodiscard]] std::optional<Outcome> wait_for_ending(const Handle& process, DWORD milliseconds);

}  // namespace gpucheck::os
