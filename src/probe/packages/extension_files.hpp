#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binary/load_simulation.hpp"
#include "gpucheck/facts.hpp"
#include "knowledge/tables.hpp"

// One compiled file of a package: what it takes from a framework, and what it would load.
namespace gpucheck {

/// The framework one of whose libraries the file links, or null.
[[nodiscard]] const FrameworkKind* linked_framework(const binary::Image& image,
                                                    const FrameworkTables& tables);
/// It holds GPU code, or links a CUDA library.
[[nodiscard]] bool carries_or_needs_cuda(const binary::Image& image);

/// The process in which a package's files are opened, one at a time.
struct ExtensionHost {
  binary::LoadSimulation& process;  ///< Its framework, if any, is imported.
  const FrameworkKind* framework = nullptr;
  std::vector<std::string> own_libraries;
  std::vector<std::string> opens;        ///< Sonames that the package is known to open at run time.
  std::vector<std::string> directories;  ///< Where other copies of a library may be.
  /// On Windows: its Python code adds folders for DLLs, which ones is not known.
  bool adds_dll_folders = false;
};

/// Leaves the process as it was.
[[nodiscard]] ExtensionFile read_extension_file(const std::string& path, const ExtensionHost& host);

}  // namespace gpucheck
