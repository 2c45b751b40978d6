#include "gpu/nvidia/nvml.hpp"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "base/strings.hpp"
#include "gpu/nvidia/pci_address.hpp"
#include "model/benchmark_kinds.hpp"
#include "model/vocabulary.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace gpucheck::nvidia {
namespace {

using nvml::Gpu;
using os::SharedLibrary;

template <class... Arguments>
int call(const SharedLibrary& library, const char* symbol, Arguments... arguments) {
  auto* function = library.find<int(Arguments...)>(symbol);
  return function == nullptr ? nvml::unknown_error : function(arguments...);
}

// For the usual shape of call, whose last argument receives the answer.
template <class Answer, class... Arguments>
std::optional<Answer> ask(const SharedLibrary& library, const char* symbol,
                          Arguments... arguments) {
  Answer answer{};
  if (call(library, symbol, arguments..., &answer) != nvml::success) return std::nullopt;
  return answer;
}

// NVML marks some unavailable values by setting every bit.
template <class... Arguments>
std::optional<int> ask_number(const SharedLibrary& library, const char* symbol,
                              Arguments... arguments) {
  constexpr unsigned beyond_any_reading = 100'000'000;
  const auto answer = ask<unsigned>(library, symbol, arguments...);
  if (!answer || *answer >= beyond_any_reading) return std::nullopt;
  return static_cast<int>(*answer);
}

template <class... Arguments>
std::optional<std::string> ask_text(const SharedLibrary& library, const char* symbol,
                                    Arguments... arguments) {
  constexpr unsigned length = 96;
  std::array<char, length + 1> text{};
  if (call(library, symbol, arguments..., text.data(), length) != nvml::success) return {};
  return text.data();
}

std::optional<double> ask_watts(const SharedLibrary& library, const char* symbol, Gpu gpu) {
  const auto milliwatts = ask_number(library, symbol, gpu);
  if (!milliwatts) return std::nullopt;
  return *milliwatts / 1000.0;
}

std::optional<std::vector<std::string>> throttle_reasons(const SharedLibrary& library, Gpu gpu) {
  auto bits = ask<unsigned long long>(library, "nvmlDeviceGetCurrentClocksEventReasons", gpu);
  if (!bits)
    bits = ask<unsigned long long>(library, "nvmlDeviceGetCurrentClocksThrottleReasons", gpu);
  if (!bits) return std::nullopt;
  std::vector<std::string> names;
  for (std::size_t bit = 0; bit < nvml::throttle_reasons.size(); ++bit) {
    if ((*bits >> bit & 1U) != 0) names.emplace_back(nvml::throttle_reasons.at(bit));
  }
  return names;
}

std::optional<nvml::Memory> memory(const SharedLibrary& library, Gpu gpu) {
  // The first version counts the driver's own reserve as used.
  if (const auto newer = ask<nvml::MemoryV2>(library, "nvmlDeviceGetMemoryInfo_v2", gpu)) {
    return nvml::Memory{newer->total, newer->free, newer->used};
  }
  return ask<nvml::Memory>(library, "nvmlDeviceGetMemoryInfo", gpu);
}

std::optional<int> compute_processes(const SharedLibrary& library, Gpu gpu) {
  // With no room for the list, every version answers with the count alone.
  for (const char* symbol :
       {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses"}) {
    unsigned count = 0;
    const int status = call(library, symbol, gpu, &count, static_cast<void*>(nullptr));
    if (status == nvml::success || status == nvml::insufficient_size)
      return static_cast<int>(count);
  }
  return std::nullopt;
}

// `kind` is "Compute" or "Graphics".
std::optional<std::vector<nvml::ProcessInfo>> process_list(const SharedLibrary& library,
                                                           const char* kind, Gpu gpu) {
  std::vector<nvml::ProcessInfo> list(1024);
  for (const int version : {3, 2}) {
    const std::string symbol = fmt::format("nvmlDeviceGet{}RunningProcesses_v{}", kind, version);
    auto count = static_cast<unsigned>(list.size());
    if (call(library, symbol.c_str(), gpu, &count, list.data()) != nvml::success) continue;
    list.resize(std::min<std::size_t>(count, list.size()));
    return list;
  }
  return std::nullopt;
}

std::optional<int> drawing_processes(const SharedLibrary& library, Gpu gpu) {
  const auto computing = process_list(library, "Compute", gpu);
  const auto drawing = process_list(library, "Graphics", gpu);
  if (!computing || !drawing) return std::nullopt;
  // In a container, processes outside it can all have the id 0.
  return static_cast<int>(std::ranges::count_if(*computing, [&](const nvml::ProcessInfo& one) {
    return one.pid != 0 && std::ranges::count(*drawing, one.pid, &nvml::ProcessInfo::pid) > 0;
  }));
}

std::optional<std::string> recovery_action(const SharedLibrary& library, Gpu gpu) {
  nvml::FieldValue field{.field = nvml::recovery_action_field, .status = nvml::unknown_error};
  if (call(library, "nvmlDeviceGetFieldValues", gpu, 1, &field) != nvml::success ||
      field.status != nvml::success || field.value >= names_of(RecoveryAction{}).size())
    return std::nullopt;
  return to_name(static_cast<RecoveryAction>(field.value));
}

void read_nvlinks(const SharedLibrary& library, Gpu gpu, Telemetry& state) {
  constexpr unsigned most_links = 64;
  for (unsigned link = 0; link < most_links; ++link) {
    int active = 0;
    const int status = call(library, "nvmlDeviceGetNvLinkState", gpu, link, &active);
    if (status == nvml::invalid_argument) break;
    if (status != nvml::success) continue;
    state.nvlinks = state.nvlinks.value_or(0) + 1;
    state.active_nvlinks = state.active_nvlinks.value_or(0) + (active != 0 ? 1 : 0);
  }
}

void read_memory_health(const SharedLibrary& library, Gpu gpu, Telemetry& state) {
  state.uncorrected_ecc_errors =
      ask<unsigned long long>(library, "nvmlDeviceGetTotalEccErrors", gpu, nvml::uncorrected_errors,
                              nvml::since_driver_load);
  state.corrected_ecc_errors = ask<unsigned long long>(
      library, "nvmlDeviceGetTotalEccErrors", gpu, nvml::corrected_errors, nvml::since_driver_load);
  if (const auto sram = ask<nvml::SramStatus>(library, "nvmlDeviceGetSramEccErrorStatus", gpu))
    state.sram_threshold_exceeded = sram->threshold_exceeded != 0;
  unsigned corrected = 0;
  unsigned uncorrected = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  if (call(library, "nvmlDeviceGetRemappedRows", gpu, &corrected, &uncorrected, &pending,
           &failed) == nvml::success) {
    state.row_remap_pending = pending != 0;
    state.row_remap_failed = failed != 0;
  }
  if (const auto retiring = ask<int>(library, "nvmlDeviceGetRetiredPagesPendingStatus", gpu)) {
    state.page_retirement_pending = *retiring != 0;
  }
}

std::optional<std::string> driver_model(const SharedLibrary& library, Gpu gpu) {
  // Only the newer call knows MCDM.
  for (const char* symbol : {"nvmlDeviceGetDriverModel_v2", "nvmlDeviceGetDriverModel"}) {
    unsigned current = 0;
    unsigned pending = 0;
    if (call(library, symbol, gpu, &current, &pending) == nvml::success &&
        current < names_of(DriverModel{}).size())
      return to_name(static_cast<DriverModel>(current));
  }
  return std::nullopt;
}

// Windows' older kind of driver keeps it in a folder that is not searched.
std::string nvml_file() {
  if (!os::on_windows || os::is_file(os::windows_folder() + "/System32/nvml.dll"))
    return nvml_soname;
  const std::string own = os::path_variable("ProgramW6432") + "/NVIDIA Corporation/NVSMI/nvml.dll";
  return os::is_file(own) ? own : nvml_soname;
}

}  // namespace

Nvml::Nvml() : library(nvml_file()) {}

int Nvml::init() const { return library.require<int()>("nvmlInit_v2")(); }

std::optional<Version> Nvml::driver_version() const {
  return Version::parse(ask_text(library, "nvmlSystemGetDriverVersion").value_or(""));
}

std::optional<Version> Nvml::own_version() const {
  // It puts its API's major first: "13.580.65.06".
  return version_after(ask_text(library, "nvmlSystemGetNVMLVersion").value_or(""), ".");
}

unsigned Nvml::gpu_count() const {
  constexpr unsigned most_gpus = 256;
  unsigned count = 0;
  const int status = library.require<int(unsigned*)>("nvmlDeviceGetCount_v2")(&count);
  if (status != nvml::success) throw std::runtime_error(fmt::format("returned status {}", status));
  if (count > most_gpus) throw std::runtime_error(fmt::format("counted {} GPUs", count));
  return count;
}

Gpu Nvml::gpu_at(unsigned index) const {
  return ask<Gpu>(library, "nvmlDeviceGetHandleByIndex_v2", index).value_or(nullptr);
}

Gpu Nvml::gpu_with_uuid(const std::string& uuid) const {
  return ask<Gpu>(library, "nvmlDeviceGetHandleByUUID", uuid.c_str()).value_or(nullptr);
}

Device Nvml::identify(Gpu gpu) const {
  Device device;
  device.name = ask_text(library, "nvmlDeviceGetName", gpu);
  device.uuid = ask_text(library, "nvmlDeviceGetUUID", gpu);
  int major = 0;
  int minor = 0;
  if (call(library, "nvmlDeviceGetCudaComputeCapability", gpu, &major, &minor) == nvml::success &&
      major > 0 && minor >= 0) {
    device.compute_capability = Version{major, minor};
  }
  if (const auto pci = ask<nvml::PciInfo>(library, "nvmlDeviceGetPciInfo_v3", gpu)) {
    device.pci_bus_id = pci_address(pci->domain, pci->bus, pci->device);
    device.pci_device_id = fmt::format("{:04x}", pci->device_and_vendor_id >> 16U);
  }
  if (const auto sizes = memory(library, gpu)) device.memory_bytes = sizes->total;
  unsigned current = 0;
  unsigned pending = 0;
  if (call(library, "nvmlDeviceGetMigMode", gpu, &current, &pending) == nvml::success) {
    device.mig = current != 0;
  }
  if (const auto mode = ask<int>(library, "nvmlDeviceGetVirtualizationMode", gpu))
    device.in_virtual_machine = *mode == nvml::passed_through || *mode == nvml::virtual_gpu;
  if (const auto display = ask<int>(library, "nvmlDeviceGetDisplayActive", gpu))
    device.drives_display = *display != 0;
  device.driver_model = driver_model(library, gpu);
  const auto fabric = ask<nvml::FabricInfo>(library, "nvmlDeviceGetGpuFabricInfo", gpu);
  if (fabric && fabric->state != nvml::fabric_not_supported) {
    device.fabric_ready =
        fabric->state == nvml::fabric_completed && fabric->status == nvml::success;
  }
  return device;
}

std::optional<int> Nvml::utilization(Gpu gpu) const {
  const auto use = ask<nvml::Utilization>(library, "nvmlDeviceGetUtilizationRates", gpu);
  return use && use->gpu <= 100 ? std::optional(static_cast<int>(use->gpu)) : std::nullopt;
}

std::optional<int> Nvml::minor_number(Gpu gpu) const {
  return ask_number(library, "nvmlDeviceGetMinorNumber", gpu);
}

std::map<int, std::optional<std::int64_t>> Nvml::processes(Gpu gpu) const {
  std::map<int, std::optional<std::int64_t>> found;
  for (const char* kind : {"Graphics", "Compute"}) {
    for (const auto& one :
         process_list(library, kind, gpu).value_or(std::vector<nvml::ProcessInfo>{})) {
      const auto bytes = static_cast<std::int64_t>(one.used_memory);
      found[static_cast<int>(one.pid)] = bytes < 0 ? std::nullopt : std::optional(bytes);
    }
  }
  return found;
}

Telemetry Nvml::read_load(Gpu gpu) const {
  Telemetry state;
  state.sm_clock_mhz = ask_number(library, "nvmlDeviceGetClockInfo", gpu, nvml::sm_clock);
  state.temperature_c = ask_number(library, "nvmlDeviceGetTemperature", gpu, nvml::gpu_temperature);
  state.power_w = ask_watts(library, "nvmlDeviceGetPowerUsage", gpu);
  state.throttle_reasons = throttle_reasons(library, gpu);
  return state;
}

Telemetry Nvml::read_telemetry(Gpu gpu) const {
  Telemetry state = read_load(gpu);
  state.max_sm_clock_mhz = ask_number(library, "nvmlDeviceGetMaxClockInfo", gpu, nvml::sm_clock);
  state.power_limit_w = ask_watts(library, "nvmlDeviceGetEnforcedPowerLimit", gpu);
  state.default_power_limit_w = ask_watts(library, "nvmlDeviceGetPowerManagementDefaultLimit", gpu);
  state.utilization_percent = utilization(gpu);
  if (const auto sizes = memory(library, gpu)) state.memory_used_bytes = sizes->used;
  state.compute_processes = compute_processes(library, gpu);
  if (state.compute_processes > 0) state.drawing_processes = drawing_processes(library, gpu);
  state.requested_power_limit_w = ask_watts(library, "nvmlDeviceGetPowerManagementLimit", gpu);
  state.pcie_replays = ask<unsigned>(library, "nvmlDeviceGetPcieReplayCounter", gpu);
  state.recovery_action = recovery_action(library, gpu);
  read_nvlinks(library, gpu, state);
  state.pcie_generation = ask_number(library, "nvmlDeviceGetCurrPcieLinkGeneration", gpu);
  state.pcie_width = ask_number(library, "nvmlDeviceGetCurrPcieLinkWidth", gpu);
  state.max_pcie_generation = ask_number(library, "nvmlDeviceGetMaxPcieLinkGeneration", gpu);
  state.max_pcie_width = ask_number(library, "nvmlDeviceGetMaxPcieLinkWidth", gpu);
  read_memory_health(library, gpu, state);
  return state;
}

std::optional<int> Nvml::distance(Gpu one, Gpu other) const {
  return ask<int>(library, "nvmlDeviceGetTopologyCommonAncestor", one, other);
}

nvml::EventSet Nvml::listen_for_xids(Gpu gpu) const {
  const auto set = ask<nvml::EventSet>(library, "nvmlEventSetCreate");
  const bool listening = set && call(library, "nvmlDeviceRegisterEvents", gpu, nvml::xid_events,
                                     *set) == nvml::success;
  return listening ? *set : nullptr;
}

std::optional<int> Nvml::next_xid(nvml::EventSet set, unsigned wait_ms) const {
  nvml::EventData event{};
  if (call(library, "nvmlEventSetWait_v2", set, &event, wait_ms) != nvml::success)
    return std::nullopt;
  return static_cast<int>(event.data);
}

}  // namespace gpucheck::nvidia
