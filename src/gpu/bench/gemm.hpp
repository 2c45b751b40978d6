#pragma once

#include <functional>
#include <optional>

#include "gpu/bench/gpu_context.hpp"
#include "gpu/bench/sizes.hpp"
#include "gpu/bench/workload.hpp"

namespace gpucheck::bench {

/// One engine's GEMM in one precision, at any size.
struct Gemm {
  GemmTraits traits;
  std::function<WorkloadPointer(const GemmSize&)> at_size;
};

/// At the size that fills this GPU, less what its free memory and speed demand. Throws Unavailable.
[[nodiscard]] WorkloadPointer at_default_size(const GpuContext& bench, const Gemm& gemm);
/// Throws Unavailable if it does not fit, or if one launch would take longer than
/// `longest_seconds` or come near Windows' watchdog.
[[nodiscard]] WorkloadPointer at_given_size(const GpuContext& bench, const Gemm& gemm,
                                            const GemmSize& size, double longest_seconds);

}  // namespace gpucheck::bench
