#pragma once

#include <string>
#include <vector>

#include "gpucheck/facts.hpp"
#include "model/fix.hpp"

namespace gpucheck {

/// "torch>=2.6,<2.9", as pip or conda spells it.
[[nodiscard]] std::string spec_text(const PackageSpec& spec, Repository from);
/// One line for the judged machine's shell and installer: a command, or a comment.
[[nodiscard]] std::string shell_line(const Action& action, const Facts& facts);
[[nodiscard]] std::string path_variable(PathList list, const Facts& facts);

}  // namespace gpucheck
