#pragma once

#include "knowledge/tables.hpp"
#include "model/diagnosis.hpp"

namespace gpucheck {

struct ProjectVerdict {
  Facts environment;  ///< The machine with the project installed, as if the user had described it.
  Findings findings;  ///< With fixes that install, not yet with edits.
  std::vector<FrameworkOutlook> outlooks;
};

[[nodiscard]] ProjectVerdict judge_project(const Facts& machine, const Project& project,
                                           const Tables& tables);

}  // namespace gpucheck
