#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpucheck/read.hpp"
#include "knowledge/tables.hpp"

namespace gpucheck {

/// The saved report, or else an empty one, with the facts of any pasted text added. Throws
/// InputError, with the name and the cause, if nothing is recognised or an input cannot be read.
[[nodiscard]] Report read_texts(std::vector<NamedText> inputs, const Tables& tables);

/// The facts of any text or program's output, in which nothing need be recognised.
[[nodiscard]] Facts read_paste(std::string_view text, const Tables& tables);

}  // namespace gpucheck
