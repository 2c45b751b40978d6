#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "os/system.hpp"

// What the system says of other processes. Any of them may end at any moment.
namespace gpucheck::os {

struct ProcessState {
  int parent = 0;
  bool zombie = false;
  std::int64_t started = 0;        ///< Tells two processes with one id apart.
  std::int64_t address_bytes = 0;  ///< Changes when anything is mapped.
  std::int64_t threads = 0;
};

/// How a process was started.
struct ProcessStart {
  std::string executable;  ///< With links resolved.
  std::string first_argument;
  std::string folder;
  Variables environment;
  /// On Windows, its parent's executable: a virtual environment's python.exe only starts another.
  std::string launcher;
};

[[nodiscard]] int own_process_id();
/// Once a ForegroundCommand is started, Windows lists just its processes, as this one's children.
[[nodiscard]] std::vector<int> process_ids();
/// Changes whenever one of those is made. 0 where the kernel does not say.
[[nodiscard]] std::int64_t last_process_id();
[[nodiscard]] std::optional<ProcessState> process_state(int pid);
[[nodiscard]] std::string process_executable(int pid);
[[nodiscard]] ProcessStart process_start(int pid);
/// Sorted, and each once. Nothing without permission. Write-only mappings are left out: cuInit
/// makes one of a GPU that may never be used.
[[nodiscard]] std::optional<std::vector<std::string>> mapped_files(int pid);
/// A name for what it has as standard error. Empty where the system gives none.
[[nodiscard]] std::string error_stream_of(int pid);
/// It is this user's, and its paths mean the same files as ours.
[[nodiscard]] bool shares_user_and_files(int pid);

/// Gives this process other variables for a while. No other thread may be reading them.
class BorrowedEnvironment {
 public:
  explicit BorrowedEnvironment(const Variables& variables) { replace_environment(variables); }
  BorrowedEnvironment(const BorrowedEnvironment&) = delete;
  BorrowedEnvironment& operator=(const BorrowedEnvironment&) = delete;
  ~BorrowedEnvironment() { replace_environment(own_); }

 private:
  Variables own_ = environment();
};

}  // namespace gpucheck::os
