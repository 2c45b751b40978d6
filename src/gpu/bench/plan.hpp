#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpucheck/bench.hpp"
#include "knowledge/tables.hpp"
#include "model/benchmark_kinds.hpp"

namespace gpucheck::bench {

/// Who else needs the GPU's memory. Windows `pages` it: what does not fit goes to system memory.
enum class MemorySharing { none, display, host, pages };

/// One figure to measure.
struct Task {
  Engine engine = Engine::wmma;
  Work work = Work::gemm;
  std::optional<std::string> precision;
  double sustain_seconds = 0;  ///< Of a sustained GEMM or a memory test. Zero for a burst.
  bool stand_in = false;       ///< It runs only if cuBLASLt turned out not to give this figure.
};

/// Everything that the child needs to measure one GPU.
struct Plan {
  int device = 0;
  std::optional<std::string> uuid;  ///< Given only where NVML is safe to use.
  std::vector<Task> tasks;
  std::vector<std::string> cublaslt;  ///< Copies to try, best first.
  std::optional<std::string> cudnn;
  std::optional<GemmSize> size;
  double longest_launch_seconds = 0;
  bool quick = false;
  bool head_start = false;  ///< See HeadStart.
  bool stress = false;      ///< Check every launch of a sustained GEMM, and listen for Xids.
  MemorySharing sharing = MemorySharing::none;
  bool watchdog = false;  ///< Windows resets this GPU if a launch takes two seconds.
  /// Under Windows' paging, CUDA counts as free what other programs hold. This does not.
  std::optional<std::size_t> unused_bytes;
};

struct Agenda {
  std::vector<Plan> plans;
  std::vector<Skipped> skipped;
};

/// Decides from the facts alone what runs where, and why the rest does not. Throws InputError for a
/// device that is not among those found. With `stress_seconds`, the plans are those of `stress`.
[[nodiscard]] Agenda make_agenda(const Facts& facts, const BenchOptions& options,
                                 const Tables& tables, std::optional<double> stress_seconds = {});
/// Whether the options ask for this GPU, and CUDA lists it.
[[nodiscard]] bool is_chosen(const Device& device, const BenchOptions& options);

/// "cublaslt bf16 sustained", "memory read".
[[nodiscard]] std::string name_of(const Task& task);
/// The entry for something that was not measured on one GPU.
[[nodiscard]] Skipped skip_on(int device, const std::string& what, const std::string& reason);

}  // namespace gpucheck::bench
