#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpucheck/version.hpp"

namespace gpucheck {

/// A file that could satisfy a dependency.
struct LibraryFile {
  std::string path;
  std::optional<Version> version;
  std::optional<Version> cuda;  ///< The CUDA it was built for.
  /// "LD_PRELOAD", "RPATH", "LD_LIBRARY_PATH", "RUNPATH", "cache", "default", "path" or
  /// "preloaded". On Windows also "own folder", "program folder", "added folder", "system folder",
  /// "current folder" or "PATH". Unknown for a copy that the loader never reaches.
  std::optional<std::string> found_by;
  std::optional<std::string> defect;     ///< Why the file cannot be used.
  std::optional<std::string> package;    ///< The wheel or conda package that owns it.
  std::optional<std::string> installer;  ///< "pip" or "conda", when the package is known.
  /// Set on one of Dependency::other_copies that lacks some of the missing symbols too.
  bool lacks_symbols = false;
};

struct Dependency {
  std::string soname;
  std::string needed_by;
  bool opened_at_run_time = false;
  std::optional<LibraryFile> loads;  ///< Empty when the loader finds none.
  std::vector<LibraryFile> other_copies;
  /// What `needed_by` takes from this library and `loads` lacks: symbols, or "version NAME".
  std::vector<std::string> missing_symbols;
  /// On Windows: it is sought in the folders that the program adds, and not along PATH.
  bool ignores_path = false;
  /// The oldest release that `needed_by` works with, where no symbol shows it.
  std::optional<Version> minimum{};
  /// On Windows: the program starts without it, and fails only when it first calls it.
  bool delay_loaded = false;
};

/// Fat binary containers that all hold the same targets.
struct DeviceCode {
  std::vector<std::string> cubins;  ///< "86", "90a", "100f"...
  std::vector<std::string> ptx;
  std::optional<Version> ptx_isa;
  int containers = 1;
  /// False for the empty containers that nvcc adds when it links, or compiles only host code.
  bool has_kernels = true;
};

/// An ELF or PE file, with what it would load and the GPU code it carries.
struct Binary {
  std::string path;
  std::optional<std::string> defect;
  std::vector<Dependency> dependencies;
  std::vector<DeviceCode> device_code;
  std::optional<Version> cuda;  ///< The CUDA it was built with; often only the major.
  /// The framework or extension that it is judged as a part of, rather than alone.
  std::optional<std::string> judged_with{};
};

}  // namespace gpucheck
