#pragma once

#include "gpucheck/report.hpp"
#include "report/page.hpp"

namespace gpucheck {

/// The Python environment and a line for each framework. -v adds libraries and build settings.
void write_frameworks(Page& page, const Report& report);
/// "2.8.0: GPU, CUDA 12.8, cuDNN 9.10.2".
[[nodiscard]] std::string outlook_text(const FrameworkOutlook& outlook,
                                       const std::optional<WatchedProcess>& process);

}  // namespace gpucheck
