#pragma once

#include <string>
#include <vector>

#include "project/python_environments.hpp"
#include "project/shell_words.hpp"

namespace gpucheck::project {

/// What a stage of a Dockerfile has set up so far.
struct StageState {
  Variables variables;
  /// The name of each file that was copied in, and its path in the build's context.
  std::vector<std::pair<std::string, std::string>> copies;
  /// A folder of the context was copied or mounted, and no repository has been cloned since.
  bool has_folders = false;
  ShellStart shell;
};

/// Follows the installers in a RUN instruction's script.
void read_script(Survey& survey, const SourceFile& file, const Passage& script, StageState& state);

}  // namespace gpucheck::project
