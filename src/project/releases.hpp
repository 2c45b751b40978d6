#pragma once

#include <optional>
#include <string>
#include <vector>

#include "project/survey.hpp"

// Which release and build of a package an installer takes, by the tables.
namespace gpucheck::project {

struct Release {
  std::string version;  ///< "2.8" where any patch will do. Empty if it cannot be told.
  std::string tag;      ///< "cu128" or "cpu", for a build that is not PyPI's.
  std::optional<ProjectLine> index;
  bool suits_python = true;
};

/// The version that "==2.8.0+cu128" names, with its tag. None for a range.
[[nodiscard]] std::optional<std::string> exact_version(const std::string& versions);

/// `request` holds every limit on the framework, and a conda request the CUDA in its build.
[[nodiscard]] Release framework_release(const Survey& survey, const Batch& batch,
                                        const FrameworkKind& kind, const Request& request);
/// The newest cuDNN for that CUDA major that `versions` allows.
[[nodiscard]] std::string cudnn_release(const std::string& versions, int cuda_major,
                                        const CudaTables& tables);
/// Whether its address says that it holds a framework's own builds.
[[nodiscard]] bool is_index_of(const Index& index, const FrameworkKind& kind);
/// "cu128" from .../whl/nightly/cu128/.
[[nodiscard]] std::optional<std::string> tag_of(const Index& index, const FrameworkKind& kind,
                                                const FrameworkTables& tables);

}  // namespace gpucheck::project
