#pragma once

#include <cuda.h>

#include <optional>
#include <string>

#include "gpucheck/device.hpp"
#include "os/platform.hpp"
#include "os/shared_library.hpp"

namespace gpucheck::nvidia {

inline constexpr const char* cuda_soname = os::on_windows ? "nvcuda.dll" : "libcuda.so.1";

/// The part of the driver API that needs no context, and that every driver has.
class Cuda {
 public:
  /// Opens the libcuda that the loader gives any program. Throws os::LoadError.
  Cuda();

  [[nodiscard]] CUresult init() const;
  /// Needs no init(). Empty if the library will not say.
  [[nodiscard]] std::optional<Version> cuda_version() const;

  // These throw std::runtime_error when a call fails or its answer cannot be true.
  [[nodiscard]] int device_count() const;
  [[nodiscard]] CUdevice device(int ordinal) const;
  [[nodiscard]] std::string name(CUdevice device) const;
  [[nodiscard]] std::int64_t memory_bytes(CUdevice device) const;

  /// Empty where the driver is older than the attribute.
  [[nodiscard]] std::optional<int> attribute(CUdevice device, CUdevice_attribute which) const;
  /// As NVML writes it: "GPU-...". The whole GPU's, even for a MIG instance.
  [[nodiscard]] std::optional<std::string> uuid(CUdevice device) const;

  /// "CUDA_ERROR_NO_DEVICE", or the number.
  [[nodiscard]] std::string error_name(CUresult result) const;

  os::SharedLibrary library;

 private:
  void check(CUresult result, const char* call) const;
};

}  // namespace gpucheck::nvidia
