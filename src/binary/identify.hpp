#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/image.hpp"
#include "gpucheck/binary.hpp"

namespace gpucheck::binary {

/// A library's defect, version, CUDA major and package, without running it. The version has only
/// the parts that are known, so it may be a bare major. `found_by` is left unknown.
[[nodiscard]] LibraryFile identify_library(const std::string& path);

/// The CUDA that a program or library with that GPU code was built with.
[[nodiscard]] std::optional<Version> cuda_of_binary(const Image& image,
                                                    const std::vector<DeviceCode>& code);

/// The release that ends the name of the file that `path` leads to.
[[nodiscard]] std::optional<Version> version_in_name(const std::string& path);

/// The cuDNN release that this very file states, in a data symbol or else in its real name.
[[nodiscard]] std::optional<Version> own_cudnn_version(const std::string& path, const Image& image);

}  // namespace gpucheck::binary
