#pragma once

#include "gpucheck/report.hpp"
#include "report/page.hpp"

namespace gpucheck {

/// What each project's files were taken to mean, and what its frameworks will do.
void write_projects(Page& page, const Report& report);

}  // namespace gpucheck
