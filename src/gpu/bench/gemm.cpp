#include "gpu/bench/gemm.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "gpu/bench/modules.hpp"
#include "gpu/bench/timing.hpp"

namespace gpucheck::bench {
namespace {

// An eighth of the time after which Windows resets the GPU: up to three are queued together.
constexpr double longest_under_watchdog = 0.25;

Unavailable too_big(const GemmSize& size, const Gemm& gemm, std::size_t spare_bytes) {
  return Unavailable(fmt::format("{} needs {} MiB, and the GPU has {} MiB to spare",
                                 to_string(size), (bytes_needed(size, gemm.traits) >> 20) + 1,
                                 spare_bytes >> 20));
}

// Nothing is known of the GPU's speed before the first launch, so a shallow one goes ahead of it.
GemmSize safe_from_watchdog(const GpuContext& bench, const Gemm& gemm, const GemmSize& size) {
  const GemmSize shallow{size.m, size.n, std::min(size.k, 4 * depth_step)};
  const double seconds = time_launch(bench, *gemm.at_size(shallow)) * size.k / shallow.k;
  return seconds > longest_under_watchdog ? shrunk_for_speed(size, seconds) : size;
}

}  // namespace

WorkloadPointer at_default_size(const GpuContext& bench, const Gemm& gemm) {
  constexpr std::size_t most_bytes = std::size_t{1} << 30;
  const std::size_t spare = std::min(bench.spare_bytes(), most_bytes);
  const GemmSize wanted = filling_size(bench.sm_count(), gemm.traits);
  const auto size = shrunk_to_fit(wanted, gemm.traits, spare);
  if (!size) throw too_big(wanted, gemm, spare);

  const GemmSize first = bench.watchdog ? safe_from_watchdog(bench, gemm, *size) : *size;
  WorkloadPointer work = gemm.at_size(first);
  const GemmSize quicker = shrunk_for_speed(first, time_launch(bench, *work));
  if (quicker != first) {
    work.reset();
    work = gemm.at_size(quicker);
  }
  // What was cut for speed still takes tens of milliseconds, which fills any GPU.
  work->label.full_size = size->m == wanted.m && size->n == wanted.n && size->k >= wanted.k / 4;
  return work;
}

WorkloadPointer at_given_size(const GpuContext& bench, const Gemm& gemm, const GemmSize& size,
                              double longest_seconds) {
  if (const auto spare = bench.spare_bytes(); bytes_needed(size, gemm.traits) > spare) {
    throw too_big(size, gemm, spare);
  }
  // A launch cannot be interrupted, and one that outlasts the deadline would pass for a hang.
  if (bench.watchdog ||
      operations(size) > operations(filling_size(bench.sm_count(), gemm.traits))) {
    const WorkloadPointer pilot = at_default_size(bench, gemm);
    const double seconds = time_launch(bench, *pilot) * operations(size) * 1e-12 / pilot->amount;
    if (bench.watchdog && seconds > longest_under_watchdog) {
      throw Unavailable(
          fmt::format("one launch at {} would take about {:.2g} s, and Windows resets a GPU that "
                      "is held for 2 s: give a smaller size",
                      to_string(size), seconds));
    }
    if (seconds > longest_seconds) {
      throw Unavailable(fmt::format(
          "one launch at {} would take about {:.2g} s: give a smaller size or a longer --timeout",
          to_string(size), seconds));
    }
  }
  WorkloadPointer work = gemm.at_size(size);
  work->label.full_size = false;
  return work;
}

}  // namespace gpucheck::bench
