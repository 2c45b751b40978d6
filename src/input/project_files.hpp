#pragma once

#include <string_view>
#include <vector>

#include "gpucheck/installation.hpp"

// What a requirements.txt or environment.yml says when it is quoted within a longer text. Whole
// files go to src/project.
namespace gpucheck {

/// The pins of an environment.yml that name no build, such as "- pytorch=2.5.1".
[[nodiscard]] std::vector<Package> conda_pins_in(std::string_view text);

/// Gives PyTorch's wheels the tag of the index that a line such as `--index-url .../whl/cu128`
/// names.
void apply_index_line(std::string_view text, std::vector<Package>& packages);

}  // namespace gpucheck
