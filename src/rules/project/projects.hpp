#pragma once

#include "knowledge/tables.hpp"
#include "model/diagnosis.hpp"

namespace gpucheck {

/// Judges each project as an environment of its own on this machine. Findings name a line, and
/// their fixes are edits. Returns an outlook for each framework that belongs to a project.
[[nodiscard]] std::vector<FrameworkOutlook> check_projects(const Facts& facts, const Tables& tables,
                                                           Findings& findings);

}  // namespace gpucheck
