#pragma once

#include <optional>
#include <string>

#include "gpu/nvidia/nvml_abi.hpp"
#include "gpucheck/device.hpp"
#include "os/platform.hpp"
#include "os/shared_library.hpp"

namespace gpucheck::nvidia {

inline constexpr const char* nvml_soname = os::on_windows ? "nvml.dll" : "libnvidia-ml.so.1";

/// Any query may be unsupported (GeForce, WSL, MIG, an old driver), and then gives "unknown".
class Nvml {
 public:
  /// Throws os::LoadError.
  Nvml();

  /// Call first. Returns NVML's status: 0 is success.
  [[nodiscard]] int init() const;
  [[nodiscard]] std::optional<Version> driver_version() const;
  [[nodiscard]] std::optional<Version> own_version() const;

  /// Throws std::runtime_error when the call fails or its answer cannot be true.
  [[nodiscard]] unsigned gpu_count() const;
  /// Null for a GPU that is lost, or that this job was not given.
  [[nodiscard]] nvml::Gpu gpu_at(unsigned index) const;
  [[nodiscard]] nvml::Gpu gpu_with_uuid(const std::string& uuid) const;

  [[nodiscard]] Device identify(nvml::Gpu gpu) const;
  [[nodiscard]] Telemetry read_telemetry(nvml::Gpu gpu) const;
  /// Only what changes from moment to moment: clock, power, temperature and throttle reasons.
  [[nodiscard]] Telemetry read_load(nvml::Gpu gpu) const;
  [[nodiscard]] std::optional<int> utilization(nvml::Gpu gpu) const;
  /// The N of /dev/nvidiaN.
  [[nodiscard]] std::optional<int> minor_number(nvml::Gpu gpu) const;
  /// The ids of those with a compute or graphics context, and their memory in bytes.
  [[nodiscard]] std::map<int, std::optional<std::int64_t>> processes(nvml::Gpu gpu) const;

  /// How far apart two GPUs are on the PCIe tree.
  [[nodiscard]] std::optional<int> distance(nvml::Gpu one, nvml::Gpu other) const;
  /// Null where the driver does not deliver them. It lasts as long as the process.
  [[nodiscard]] nvml::EventSet listen_for_xids(nvml::Gpu gpu) const;
  [[nodiscard]] std::optional<int> next_xid(nvml::EventSet set, unsigned wait_ms) const;

  os::SharedLibrary library;
};

}  // namespace gpucheck::nvidia
