#pragma once

#include "project/survey.hpp"

namespace gpucheck::project {

/// Starts from the image that a FROM line names: its CUDA and cuDNN, its Python and its framework.
void use_base_image(Survey& survey, const Word& name);

}  // namespace gpucheck::project
