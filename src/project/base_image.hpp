#pragma once

#include "project/reading.hpp"

namespace gpucheck::project {

/// Starts from the image that a FROM line names: its CUDA and cuDNN, its Python and its framework.
void use_base_image(Reading& reading, const Word& name);

}  // namespace gpucheck::project
