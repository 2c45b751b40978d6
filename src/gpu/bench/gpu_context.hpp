#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gpu/nvidia/cuda_compute.hpp"
#include "gpu/nvidia/nvml.hpp"

namespace gpucheck::bench {

/// One GPU, ready for work. CUDA must have been initialised.
class GpuContext {
 public:
  GpuContext(const os::SharedLibrary& driver, int ordinal);

  /// Reads this GPU's state from NVML from now on, if NVML knows it.
  void watch(const std::string& uuid);
  /// Only what changes from moment to moment, unless `whole`, which takes some milliseconds.
  [[nodiscard]] std::optional<Telemetry> telemetry(bool whole) const;

  /// Call after watch(). False if NVML will not report this GPU's Xids.
  bool listen_for_xids();
  /// Those raised since the last call.
  [[nodiscard]] std::vector<int> new_xids(unsigned wait_ms) const;
  /// See Nvml::distance.
  [[nodiscard]] std::optional<int> distance_to(const GpuContext& other) const;

  [[nodiscard]] const nvidia::Compute& api() const { return api_; }
  [[nodiscard]] const nvidia::Context& context() const { return context_; }
  [[nodiscard]] int attribute(CUdevice_attribute which) const { return context_.attribute(which); }
  [[nodiscard]] int sm_count() const { return attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT); }
  [[nodiscard]] bool integrated() const { return attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0; }
  [[nodiscard]] std::size_t free_bytes() const;
  /// How much of the free memory one measurement may take.
  [[nodiscard]] std::size_t spare_bytes() const;

  [[nodiscard]] nvidia::Kernel kernel(const char* name) const {
    return {api_, module_.get(), name};
  }
  /// Starts a kernel of portable.cu, on enough threads to fill the GPU.
  template <class... Arguments>
  void launch(const char* name, const Arguments&... arguments) const {
    kernel(name)(grid_, arguments...);
  }

  /// Runs a kernel whose last argument is a flag that it raises for a wrong value.
  template <class... Arguments>
  [[nodiscard]] bool passes(const char* name, const Arguments&... arguments) const {
    flag_.set(0);
    launch(name, arguments..., flag_.data());
    return flag_.read<std::uint32_t>().front() == 0;
  }

  /// Called often during a long measurement, to show that it has not hung.
  std::function<void()> heartbeat = [] {};
  /// See Plan.
  bool watchdog = false;
  std::optional<std::size_t> unused_bytes;

 private:
  nvidia::Compute api_;
  nvidia::Context context_;
  nvidia::Owner<CUmodule> module_;
  nvidia::Buffer flag_;
  nvidia::Grid grid_;
  std::optional<nvidia::Nvml> nvml_;
  nvidia::nvml::Gpu gpu_ = nullptr;
  nvidia::nvml::EventSet xids_ = nullptr;
};

}  // namespace gpucheck::bench
