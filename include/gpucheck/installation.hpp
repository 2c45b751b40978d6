#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpucheck/binary.hpp"
#include "gpucheck/version.hpp"

namespace gpucheck {

struct Toolkit {
  Version version;
  std::optional<std::string> path;
  std::optional<std::string> nvcc;
  /// True for the toolkit whose nvcc is on PATH, or that the user named as theirs.
  bool active = false;
  /// The newest major versions that the toolkit's own host_config.h accepts.
  std::optional<int> max_gcc;
  std::optional<int> max_clang;
  /// On Windows, the values of _MSC_VER that it accepts.
  std::optional<int> min_msc_ver{};
  std::optional<int> max_msc_ver{};
};

/// One installed copy of a CUDA library.
struct Library {
  std::string name;  ///< The file's stem: "cuda", "cudart", "cublasLt", "cudnn"...
  std::optional<Version> version;
  std::optional<std::string> path;
  std::optional<std::string> soname;
  std::optional<std::string> origin;  ///< "system", "toolkit", "conda" or "wheel".
  /// True for the copy that a program with no search path of its own gets for this soname.
  bool loads = false;
  std::optional<std::string> found_by;  ///< The loader's rule, when it loads.
  std::optional<Version> cuda;          ///< The CUDA it was built for.
  std::optional<Version> header_version;
  std::optional<std::string> header_path;
  std::optional<std::string> defect;   ///< Why the file cannot be used.
  std::optional<std::string> printed;  ///< What it wrote to standard output when called.
  /// For a copy that loads: what it loads in turn, cuDNN's parts included.
  std::vector<Dependency> dependencies;
};

struct Package {
  std::string name;                      ///< Normalised as pip does: lower case, with hyphens.
  std::string version;                   ///< As written, with any local tag.
  std::optional<std::string> installer;  ///< "pip", "uv", "conda"...
  std::optional<std::string> build;      ///< A conda build string.
};

}  // namespace gpucheck
