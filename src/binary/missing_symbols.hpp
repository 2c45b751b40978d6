#pragma once

#include <map>
#include <string>
#include <vector>

#include "binary/load_simulation.hpp"

namespace gpucheck::binary {

/// For each soname that `object` needs, what it takes from there and would not get: "version NAME"
/// for any library, and symbols for CUDA's. Other symbols may be a host program's to define,
/// but not on Windows, where each names its DLL.
[[nodiscard]] std::map<std::string, std::vector<std::string>> missing_symbols(
    const LoadSimulation& process, const LoadSimulation::Object& object);

/// The release of the DLL `library` that `user` is at risk without, if `library` is older.
[[nodiscard]] std::optional<Version> unmet_minimum(Loader& loader,
                                                   const LoadSimulation::Object& user,
                                                   const LoadSimulation::Object& library);

/// Whether the file at `path` has everything in such a list.
[[nodiscard]] bool provides(Loader& loader, const std::string& path,
                            const std::vector<std::string>& symbols);

}  // namespace gpucheck::binary
