#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpucheck/facts.hpp"
#include "knowledge/frameworks.hpp"
#include "model/library_names.hpp"

// What the names and versions of Python packages say.
namespace gpucheck {

/// As pip does: lower case, with hyphens.
[[nodiscard]] std::string normalise_package_name(std::string_view name);
/// Whether a package of this normalised name is a framework, a part of one or a CUDA library.
[[nodiscard]] bool bears_on_cuda(std::string_view name, const FrameworkTables& tables);
/// Whether it is one of NVIDIA's library packages, or exists to install or to find those.
[[nodiscard]] bool brings_nvidia_libraries(std::string_view name);
[[nodiscard]] bool from_conda(const Package& package);
/// Null if there is none of that name.
[[nodiscard]] const Package* find_package(const std::vector<Package>& packages,
                                          std::string_view name);

/// "2.11.0" from "2.11.0+cu130".
[[nodiscard]] inline std::string public_version(const std::string& version) {
  return version.substr(0, version.find('+'));
}

/// The top-level package of a file below site-packages, in either style of path.
[[nodiscard]] std::optional<std::string> package_in_path(std::string_view path);

/// 12.8 from "cu128" or "cuda12.8", and 12 from "cuda12x" or "cu12".
[[nodiscard]] std::optional<Version> cuda_of_tag(std::string_view tag);
/// The CUDA tag within a package's name: "cu112" from "mxnet-cu112".
[[nodiscard]] std::optional<std::string> tag_in_name(std::string_view name);

/// One of NVIDIA's wheels: nvidia-cuda-runtime-cu12 has the component "cuda-runtime".
struct Wheel {
  const Package* package = nullptr;
  std::string component;
  int cuda_major = 0;
  Version version;  ///< Empty when it was not stated.
};
/// "nvidia-cublas-cu12". From CUDA 13 the wheels of the toolkit's own libraries have no tag.
[[nodiscard]] std::string wheel_name(const CudaLibrary& library, int cuda_major);
/// Where that wheel puts the library, within the site folder: "nvidia/cublas/lib".
[[nodiscard]] std::string wheel_folder(const CudaLibrary& library, int cuda_major, bool windows);
inline constexpr int first_cuda_with_wheels = 11;

/// They point into `packages`.
[[nodiscard]] std::vector<Wheel> wheels_among(const std::vector<Package>& packages);

/// One entry for each framework in a pip or conda list. Names must be normalised.
[[nodiscard]] std::vector<Framework> frameworks_among(const std::vector<Package>& packages,
                                                      const FrameworkTables& tables);
/// For a framework that is asked for, not installed: what extras such as "and-cuda,other" bring.
void apply_extras(Framework& framework, const FrameworkKind& kind, std::string_view extras);

}  // namespace gpucheck
