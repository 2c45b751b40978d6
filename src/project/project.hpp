#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpucheck/facts.hpp"
#include "knowledge/tables.hpp"

// What a project's files would install, told without a network and without running anything.
namespace gpucheck {

enum class ProjectKind { requirements, pyproject, lock, conda, dockerfile };

struct ProjectOptions {
  std::optional<Version> python;
  std::vector<std::string> extras;
  std::map<std::string, std::string> build_arguments;
  std::optional<std::string> target;     ///< A Dockerfile's stage. By default, the last.
  std::optional<Version> likely_python;  ///< For a project that does not name its own.
  bool machine_is_known = false;         ///< The facts hold every CUDA library of the machine.
  /// The text of a file that another one names. None if there is no such file.
  std::function<std::optional<std::string>(const std::string& path)> load;
};

/// By its name, or else by a form that no tool's output has.
[[nodiscard]] std::optional<ProjectKind> project_kind(std::string_view name, std::string_view text);

/// Adds the project, its frameworks and what could not be followed to the facts of a machine.
/// Throws InputError for a file that its own installer would refuse.
void add_project(Facts& facts, ProjectKind kind, const std::string& name, std::string text,
                 const ProjectOptions& options, const Tables& tables);

}  // namespace gpucheck
