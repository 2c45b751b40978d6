#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/image.hpp"
#include "gpucheck/binary.hpp"

// GPU code is listed from the headers of fat binary containers, with no decompression.
namespace gpucheck::binary {

/// Every container in `bytes`, grouped by its targets, the commonest group first. At most 4,096
/// groups are told apart.
[[nodiscard]] std::vector<DeviceCode> parse_device_code(std::string_view bytes);
/// The same, for a whole file of any format.
[[nodiscard]] std::vector<DeviceCode> scan_device_code(const os::MappedFile& file);
/// The same, for every data section of a file: libraries keep code outside .nv_fatbin too.
[[nodiscard]] std::vector<DeviceCode> list_device_code(const BinaryFile& file);
/// For a .cubin file, which has no container. Empty for any other file.
[[nodiscard]] std::optional<DeviceCode> code_of_bare_cubin(const BinaryFile& file);
/// Only the section where nvcc puts a program's own code. Containers follow each other there, so
/// nothing but their headers is read.
[[nodiscard]] std::vector<DeviceCode> list_own_device_code(const BinaryFile& file);

/// The CUDA whose compiler wrote the newest PTX: the major, and before CUDA 11 the minor too.
[[nodiscard]] std::optional<Version> cuda_of_ptx(const std::vector<DeviceCode>& code);
/// The CUDA whose compiler wrote the first cubin in `bytes`, unless compression hides it.
[[nodiscard]] std::optional<Version> cuda_of_cubin(std::string_view bytes);

}  // namespace gpucheck::binary
