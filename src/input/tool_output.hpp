#pragma once

#include <functional>

#include "base/pattern.hpp"
#include "gpucheck/facts.hpp"
#include "input/log.hpp"

namespace gpucheck {

/// Runs every reader of formats.hpp, and merges what they find into `facts`. False if none finds
/// anything. The whole log's searchable text is too costly to make twice, so `also` gets it too,
/// perhaps on another thread.
[[nodiscard]] bool read_tool_output(const Log& log, const Tables& tables, Facts& facts,
                                    const std::function<void(const SearchableText&)>& also);

}  // namespace gpucheck
