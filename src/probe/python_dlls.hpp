#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binary/dll_search.hpp"
#include "gpucheck/framework.hpp"

// How a Python on Windows, and the packages in it, ask for DLLs.
namespace gpucheck {

/// The python.exe that really runs: a virtual environment's only starts that of its base.
[[nodiscard]] std::optional<std::string> real_python_exe(const PythonEnvironment& python);
/// For importing an extension module, before any package has added a folder but its NAME.libs.
[[nodiscard]] binary::DllSettings python_dll_settings(const PythonEnvironment& python);
/// Where the DLLs lie of the toolkit that CUDA_PATH names.
[[nodiscard]] std::vector<std::string> cuda_path_folders();

}  // namespace gpucheck
