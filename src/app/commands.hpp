#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpucheck/bench.hpp"
#include "gpucheck/inspect.hpp"
#include "gpucheck/report.hpp"
#include "probe/probe.hpp"

// What each command does. They throw InputError for input that they cannot use.
namespace gpucheck {

/// With no `bench`, the benchmark is listed as skipped. Ctrl-C ends it, and keeps its results.
[[nodiscard]] Report run_check(const ProbeOptions& options, std::optional<BenchOptions> bench,
                               const Tables& tables);
[[nodiscard]] Report run_stress(const ProbeOptions& options, const BenchOptions& bench,
                                double seconds, const Tables& tables);
[[nodiscard]] Report run_devices(ProbeOptions options, const Tables& tables);
[[nodiscard]] Report run_inspect(const InspectOptions& options, const Tables& tables);

}  // namespace gpucheck
