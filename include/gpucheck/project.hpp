#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpucheck/finding.hpp"
#include "gpucheck/framework.hpp"
#include "gpucheck/installation.hpp"
#include "gpucheck/version.hpp"

namespace gpucheck {

/// How a part of a line can be rewritten.
enum class LineStyle {
  fixed,         ///< Not at all: the file is generated, or the line has hashes or a password.
  own_line,      ///< One to a line, as in requirements.txt or a YAML list.
  list_item,     ///< A quoted string in a list.
  shell_word,    ///< A word of a command.
  version_only,  ///< Poetry's quoted version, after the package's name.
  image,         ///< The image of a FROM line.
};

/// A part of a line in a project's file.
struct ProjectLine {
  SourcePlace place;
  std::string text;
  int offset = 0;  ///< Of the part, in bytes.
  int length = 0;
  LineStyle style = LineStyle::fixed;
};

/// A package that bears on CUDA, with the release that its installer would take.
struct ProjectPackage {
  Package package;                       ///< The version is empty if it cannot be told.
  std::string asked;                     ///< As pip spells it: "jax[cuda12]>=0.5".
  bool assumed = false;                  ///< The project leaves the release or the build open.
  std::vector<ProjectLine> lines;        ///< Each that names it, the most telling first.
  std::optional<ProjectLine> index;      ///< The address of the index that it comes from.
  std::optional<std::string> wanted_by;  ///< In a lock file, a package that depends on it.
  /// For a package such as torchvision: the framework that it pins, to a release if that is known.
  std::optional<Pin> pin;
  bool lacks_index = false;  ///< It names a build, as in "+cu118", but no index to get that from.
};

/// The image that a Dockerfile's last stage starts from.
struct ProjectImage {
  std::string name;
  ProjectLine line;
  /// These are known only for nvidia/cuda.
  std::optional<Version> cuda;
  std::optional<Version> cudnn;
  std::string flavour;  ///< "base", "runtime" or "devel".
  std::string system;   ///< "ubuntu22.04".
};

/// One environment, as a file describes it before anything is installed.
struct Project {
  std::string file;
  std::optional<Version> python;
  bool python_assumed = false;
  std::vector<ProjectPackage> packages;
  std::optional<ProjectImage> image;
  /// Whether every CUDA library that it could load is known, so that an absent one is missing.
  bool complete = false;
};

}  // namespace gpucheck
