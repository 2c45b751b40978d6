#pragma once

#include <optional>
#include <vector>

#include "gpucheck/project.hpp"
#include "model/fix.hpp"

namespace gpucheck {

/// One way to mend a finding, in the project's own files.
struct Rewriting {
  Steps steps;                  ///< Advice that shows the corrected lines.
  std::vector<LineEdit> edits;  ///< Empty unless they are the whole of what was to be installed.
};

/// Null if no line names it.
[[nodiscard]] const ProjectPackage* entry_named(const Project& project, const std::string& name);

/// Turns what the steps would install and remove into changes of lines. Other steps are kept.
[[nodiscard]] Rewriting rewrite(const Steps& steps, const Project& project,
                                const ProjectPackage* subject);
/// Puts `text` in place of a part of a line.
[[nodiscard]] Rewriting rewrite(const ProjectLine& line, const std::string& text);

}  // namespace gpucheck
