#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpucheck/report.hpp"
#include "input/description.hpp"
#include "input/paste.hpp"
#include "probe/probe.hpp"

// The commands that take a project's files. They throw InputError for input that they cannot use.
namespace gpucheck {

struct CompatOptions {
  Description description;
  std::vector<std::string> files;
  bool here = false;
  std::optional<std::string> python;
  std::vector<std::string> extras;
  std::vector<std::string> build_arguments;  ///< NAME=VALUE.
  std::optional<std::string> target;
  ProbeOptions probe{.live_proof = false};
};

[[nodiscard]] Report run_compat(const CompatOptions& options, const Tables& tables);
/// Saved reports and pasted text describe the machine, and any project's file is judged for it.
/// With `follow_files`, the files that such a file names are opened too.
[[nodiscard]] Report run_read(std::vector<NamedText> inputs, bool follow_files,
                              const Tables& tables);

}  // namespace gpucheck
