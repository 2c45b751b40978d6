#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "gpucheck/binary.hpp"
#include "gpucheck/version.hpp"

namespace gpucheck {

/// "cublasLt" for /x/libcublasLt.so.12.8, and "cudart" for auditwheel's libcudart-d0da41ae.so.11.0.
/// A DLL's name reads as its Linux twin. Empty for a name that is not a shared library's.
[[nodiscard]] std::string library_stem(std::string_view path);
/// What follows ".so.": "12.8".
[[nodiscard]] std::string library_suffix(std::string_view path);
/// The CUDA of a library that is numbered as CUDA is; often only the major.
[[nodiscard]] std::optional<Version> cuda_of_soname(std::string_view soname);

/// One of NVIDIA's libraries, and the packages that ship it.
struct CudaLibrary {
  std::string_view stem;
  std::string_view symbol_prefix;
  std::string_view wheel;  ///< Without "-cu12"; empty for the driver's libraries.
  std::string_view conda;
  std::string_view apt;  ///< Without "-12-8"; empty unless it is part of the toolkit.

  [[nodiscard]] bool of_toolkit() const { return !apt.empty(); }
};

/// cuDNN's sub-libraries, such as "cudnn_ops", all give cuDNN's entry. Null for any other library.
[[nodiscard]] const CudaLibrary* cuda_library(std::string_view stem);
[[nodiscard]] std::span<const CudaLibrary> cuda_libraries();

/// nvJitLink's symbols end in the release that added them: 12.9 from __nvJitLinkCreate_12_9.
[[nodiscard]] std::optional<Version> nvjitlink_release_of(std::string_view symbol);

// These take a soname, a file name or a path.
[[nodiscard]] bool is_cuda_library(std::string_view name);
/// The front or any sub-library.
[[nodiscard]] bool is_cudnn(std::string_view name);
/// libcuda, NVML and the like: they come with the driver, never with a toolkit or a wheel.
[[nodiscard]] bool is_driver_library(std::string_view name);

/// Whether the name ends in .dll or .pyd, in any case.
[[nodiscard]] bool is_dll(std::string_view name);
/// What Windows calls that library: cudart64_110.dll for libcudart.so.11.0.
[[nodiscard]] std::string dll_name(std::string_view soname);
/// One spelling for all the ways in which import tables write a DLL's name.
[[nodiscard]] std::string dll_spelling(std::string_view name);
/// msvcp140.dll and the rest of the Visual C++ redistributable.
[[nodiscard]] bool is_visual_cpp_runtime(std::string_view name);

/// Whether the loader reaches it by LD_LIBRARY_PATH, or by PATH on Windows.
[[nodiscard]] bool found_on_search_path(const LibraryFile& file);
/// Its path, version and package, and how the loader reaches it.
[[nodiscard]] std::string describe_copy(const LibraryFile& file);

}  // namespace gpucheck
