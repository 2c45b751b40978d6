#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpucheck/benchmark.hpp"
#include "gpucheck/binary.hpp"
#include "gpucheck/device.hpp"
#include "gpucheck/extension.hpp"
#include "gpucheck/framework.hpp"
#include "gpucheck/host.hpp"
#include "gpucheck/installation.hpp"
#include "gpucheck/message.hpp"
#include "gpucheck/process.hpp"
#include "gpucheck/project.hpp"
#include "gpucheck/stress_results.hpp"

namespace gpucheck {

/// Only after a probe does an empty list mean "there are none". Otherwise it means "not stated".
enum class Source { probe, description, paste, inspection };

enum class CheckTopic { other, live_proof, convolution, benchmark };

struct Skipped {
  std::string check;
  std::string reason;
  CheckTopic topic = CheckTopic::other;
  std::optional<int> device{};  ///< A position in Facts::devices, if it is about one GPU.
};

enum class FailureKind { crashed, timed_out, unusable };

/// A child process that did not finish its job.
struct ProbeFailure {
  FailureKind kind = FailureKind::crashed;
  std::string step;                 ///< What it was doing: "cuInit".
  std::optional<std::string> file;  ///< The library it was in.
  std::optional<int> device;
  std::string detail;                           ///< "was killed by SIGSEGV".
  std::optional<int> status{};                  ///< The CUDA status of the call that failed.
  std::optional<std::string> missing_symbol{};  ///< What the library should have had.
};

/// A tool whose output was recognised in pasted text.
struct Reading {
  std::string tool;                          ///< "nvidia-smi", "deviceQuery"...
  std::map<std::string, std::string> notes;  ///< What it stated that no other fact holds.
};

/// Everything known about one machine. An empty optional is unknown, never absent.
struct Facts {
  Source source = Source::description;
  Host host;
  Driver driver;
  /// Those that CUDA lists, in its order; when it lists none, those that NVML does.
  std::vector<Device> devices;
  std::vector<Toolkit> toolkits;
  std::vector<Library> libraries;
  std::optional<PythonEnvironment> python;
  std::vector<Framework> frameworks;
  std::vector<Binary> binaries;
  /// Error messages, as some program printed them.
  std::vector<std::string> messages;
  std::vector<Reading> readings;
  std::vector<Benchmark> benchmarks;
  std::vector<ProbeFailure> failures;
  /// What could not be gathered, and why.
  std::vector<Skipped> unmeasured;
  /// The known ones among `messages`. judge() adds those that are missing.
  std::vector<MessageEvent> events{};
  std::optional<WatchedProcess> process{};
  std::vector<UnknownError> unknown_errors{};
  /// Programs such as nvcc that hung or failed when they were asked their version.
  std::vector<ProbeFailure> failed_tools{};
  /// Files and folders that should have been checked, and that this user may not read.
  std::vector<std::string> unreadable{};
  /// Names that pasted text gave away, and that stand elsewhere in these facts. They are for
  /// redaction.
  std::vector<std::string> user_names{};
  std::vector<std::string> host_names{};
  bool interrupted = false;  ///< The check was stopped, so these are incomplete.
  /// None if it could not be read, or if there is no NVIDIA hardware to read it for.
  std::optional<KernelLog> kernel_log{};
  bool stressed = false;  ///< Whether these come from `gpucheck stress`.
  std::vector<StressRun> stress_runs{};
  std::vector<MemoryTest> memory_tests{};
  std::vector<PeerCopy> peer_copies{};
  std::vector<Extension> extensions{};
  std::vector<Project> projects{};
};

}  // namespace gpucheck
