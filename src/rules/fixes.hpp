#pragma once

#include "knowledge/cuda.hpp"
#include "model/diagnosis.hpp"

namespace gpucheck {

// Fixes that rules of several subjects give.

/// Puts the folders first on the search path for libraries.
[[nodiscard]] inline EditPath search_first(std::vector<std::string> folders) {
  return {.add = std::move(folders)};
}
/// The same, where another copy is in the way.
[[nodiscard]] inline EditPath search_before_others(const std::string& folder) {
  return {.add = {folder}, .outranks = true};
}
[[nodiscard]] inline EditPath stop_searching(std::vector<std::string> folders) {
  return {.remove = std::move(folders)};
}
/// Whether the folder is on the search path, and the driver's libraries would load without it.
[[nodiscard]] bool can_stop_searching(const Facts& facts, const std::string& folder);

[[nodiscard]] Action show_driver_log(const Facts& facts);
/// The same, after `why`.
[[nodiscard]] Steps read_driver_log(const Facts& facts, const std::string& why);
/// How to get a driver that runs `cuda` on this kind of host; none if the GPU has no such driver.
[[nodiscard]] Steps upgrade_driver(const Facts& facts, const CudaTables& tables,
                                   const Version& cuda);

}  // namespace gpucheck
