#pragma once

#include "os/system.hpp"

namespace gpucheck {

/// Those of this process's variables that bear on CUDA.
[[nodiscard]] os::Variables cuda_variables();

}  // namespace gpucheck
