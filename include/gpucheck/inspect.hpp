#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpucheck/probe.hpp"
#include "gpucheck/report.hpp"

namespace gpucheck {

struct InspectOptions {
  std::vector<std::string> paths;  ///< Programs, libraries, wheels, GPU code or folders.
  /// The machine to judge for, as in {"8.6", "9.0"} and "12.4". With neither, this one is probed.
  std::vector<std::string> capabilities;
  std::optional<std::string> driver_cuda;
  ProbeOptions probe{.software = false, .frameworks = false, .live_proof = false};
};

/// As `gpucheck inspect`: whether the files will load and run. It runs none of them. Throws
/// InputError for a path or a target that cannot be used.
[[nodiscard]] Report inspect(const InspectOptions& options);

}  // namespace gpucheck
