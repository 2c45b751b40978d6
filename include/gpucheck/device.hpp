#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpucheck/version.hpp"

namespace gpucheck {

/// One reading of a GPU's state. What the GPU does not report stays unknown.
struct Telemetry {
  std::optional<int> sm_clock_mhz;
  std::optional<int> max_sm_clock_mhz;
  std::optional<int> temperature_c;
  std::optional<double> power_w;
  std::optional<double> power_limit_w;
  std::optional<double> default_power_limit_w;
  /// Any of "idle", "application_clocks", "power_cap", "hw_slowdown", "sync_boost", "sw_thermal",
  /// "hw_thermal", "hw_power_brake", "display_clocks", "board_limit" and "reliability".
  std::optional<std::vector<std::string>> throttle_reasons;
  std::optional<int> utilization_percent;
  std::optional<std::int64_t> memory_used_bytes;
  std::optional<int> compute_processes;
  std::optional<int> pcie_generation;
  std::optional<int> pcie_width;
  /// The most that this GPU and its slot allow together.
  std::optional<int> max_pcie_generation;
  std::optional<int> max_pcie_width;
  std::optional<std::int64_t> uncorrected_ecc_errors;  ///< Since the driver was loaded.
  std::optional<bool> row_remap_pending;
  std::optional<bool> row_remap_failed;
  std::optional<bool> page_retirement_pending;
  std::optional<std::int64_t> corrected_ecc_errors{};  ///< Since the driver was loaded.
  std::optional<bool> sram_threshold_exceeded{};
  std::optional<std::int64_t> pcie_replays{};
  /// What the driver says that the GPU needs: "none", "reset", "reboot", "drain_p2p",
  /// "drain_and_reset" or "recover_imex".
  std::optional<std::string> recovery_action{};
  std::optional<int> nvlinks{};
  std::optional<int> active_nvlinks{};
  /// What software asked for. `power_limit_w` is lower where firmware or the BMC sets a limit too.
  std::optional<double> requested_power_limit_w{};
  /// Those of the compute processes that also draw, as parts of a desktop do.
  std::optional<int> drawing_processes{};
};

enum class ProofOutcome { passed, wrong_result, failed };

/// A small computation that was really run on a GPU. One that was not run is listed as skipped.
struct Proof {
  ProofOutcome outcome = ProofOutcome::failed;
  std::optional<int> status;           ///< The CUDA or cuDNN status of the call that failed.
  std::optional<std::string> detail;   ///< That call, and the status by name.
  std::optional<std::string> library;  ///< The file that did the work.
};

struct Device {
  std::optional<std::string> name;
  std::optional<Version> compute_capability;
  std::optional<int> sm_count;
  std::optional<int> index;  ///< The CUDA ordinal. Unknown when CUDA did not list this GPU.
  std::optional<std::string> uuid;
  std::optional<std::string> pci_bus_id;
  std::optional<std::string> pci_device_id;  ///< Four hex digits, lower case.
  std::optional<std::int64_t> memory_bytes;
  std::optional<int> max_clock_mhz;
  std::optional<int> memory_clock_mhz;
  std::optional<int> memory_bus_bits;
  std::optional<bool> integrated;
  std::optional<bool> mig;
  std::optional<bool> fabric_ready;
  /// The rest of what deviceQuery prints, named after CUdevice_attribute in lower case.
  std::map<std::string, std::int64_t> properties;
  /// Read before gpucheck put any load on the GPU.
  Telemetry telemetry;
  std::optional<Proof> kernel_launch;
  std::optional<Proof> convolution;
  std::optional<std::string> machine{};  ///< Its label, where pasted text shows several machines.
  std::optional<bool> in_virtual_machine{};
  std::optional<bool> drives_display{};
  std::optional<std::string> driver_model{};  ///< Under Windows' driver: "WDDM", "TCC" or "MCDM".
};

}  // namespace gpucheck
