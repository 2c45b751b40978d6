#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binary/load_simulation.hpp"
#include "gpucheck/facts.hpp"
#include "knowledge/tables.hpp"

namespace gpucheck {

/// For each pattern that has one, its first match in the first site folder with a match.
[[nodiscard]] std::vector<std::string> find_in_sites(const PythonEnvironment& python,
                                                     const std::vector<std::string>& patterns);

/// What the interpreter would load on importing and using the framework, by the framework's own
/// order of preloading and opening. Empty if none of its binaries is there.
[[nodiscard]] std::optional<std::vector<Dependency>> trace_loading(const Framework& framework,
                                                                   const FrameworkKind& kind,
                                                                   const Facts& facts,
                                                                   const Tables& tables,
                                                                   binary::Loader& loader);

/// Loads into `process` what trace_loading() found that the framework loads.
void import_framework(binary::LoadSimulation& process, const Framework& framework,
                      const FrameworkKind& kind, const PythonEnvironment& python);
/// None if it is a script, or cannot be read.
[[nodiscard]] std::optional<std::string> interpreter_of(const PythonEnvironment& python,
                                                        binary::Loader& loader);
/// The names that the CUDA and cuDNN of that build give to libraries such as "cublas".
[[nodiscard]] std::vector<std::string> sonames_of(const std::vector<std::string>& stems,
                                                  const Framework& framework, const Tables& tables,
                                                  const binary::Loader& loader);

}  // namespace gpucheck
