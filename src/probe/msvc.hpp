#pragma once

#include <optional>
#include <string>

#include "gpucheck/host.hpp"
#include "probe/tools.hpp"

namespace gpucheck {

/// The cl.exe that `chosen` names, or that is on PATH, or else that of the only Visual Studio,
/// which build tools find by themselves.
[[nodiscard]] std::optional<Compiler> find_msvc(const std::optional<std::string>& chosen,
                                                ToolRunner& tools);

}  // namespace gpucheck
