#pragma once

#include <string>
#include <vector>

#include "binary/search_environment.hpp"
#include "gpucheck/installation.hpp"
#include "probe/library_directories.hpp"

namespace gpucheck {

/// Every copy of the libraries with these stems, on the loader's path or in `directories`, from
/// their files alone. Those that load come first.
[[nodiscard]] std::vector<Library> find_libraries(
    const std::vector<std::string>& stems, const std::vector<LibraryDirectory>& directories,
    binary::SearchEnvironment environment = binary::current_search_environment());

}  // namespace gpucheck
