// Built against the real nvml.h. It lists the GPUs in the reverse of CUDA's order, and GPU n is at
// 30 + n degrees, so a test can see which was matched with which. What it leaves out stands for
// the queries that a GeForce or an old driver lacks.
#include <nvml.h>

#include <array>
#include <fstream>
#include <string>
#include <utility>

#include "fakes/fault.hpp"

using namespace gpucheck::fake;

struct nvmlDevice_st {
  unsigned number;
};

namespace {

nvmlDevice_t gpu(unsigned which) {
  static std::array<nvmlDevice_st, 256> gpus{};
  gpus.at(which).number = which;
  return &gpus.at(which);
}

bool is_busy(nvmlDevice_t device) {
  return static_cast<int>(device->number) == number("FAKE_BUSY_GPU", -1);
}

}  // namespace

nvmlReturn_t nvmlInit_v2() {
  misbehave();
  return static_cast<nvmlReturn_t>(number("FAKE_NVML_INIT", NVML_SUCCESS));
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned int length) {
  std::snprintf(version, length, "580.65.06");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetNVMLVersion(char* version, unsigned int length) {
  std::snprintf(version, length, "13.580.65.06");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned int* deviceCount) {
  *deviceCount = has_fault("nonsense") ? 4'000'000'000U : static_cast<unsigned>(gpu_count());
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned int index, nvmlDevice_t* device) {
  *device = gpu(static_cast<unsigned>(gpu_count()) - 1 - index);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
  const std::string_view text = uuid;
  *device = gpu(static_cast<unsigned>(std::strtoul(&text[text.size() - 2], nullptr, 16)));
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t /*device*/, char* name, unsigned int length) {
  std::snprintf(name, length, "NVIDIA H100 80GB HBM3");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned int length) {
  std::snprintf(uuid, length, "GPU-abababab-abab-abab-abab-ababababab%02x", device->number);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci) {
  *pci = {};
  pci->bus = device->number;
  pci->pciDeviceId = 0x233010de;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetDriverModel_v2(nvmlDevice_t /*device*/, nvmlDriverModel_t* current,
                                         nvmlDriverModel_t* pending) {
  *current = *pending = static_cast<nvmlDriverModel_t>(number("FAKE_DRIVER_MODEL", 0));
  return setting("FAKE_DRIVER_MODEL").empty() ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  memory->total = 80ULL << 30;
  memory->reserved = 1ULL << 29;
  memory->used = is_busy(device) ? 20ULL << 30 : 0;
  memory->free = memory->total - memory->reserved - memory->used;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned int* infoCount,
                                                     nvmlProcessInfo_t* infos) {
  // A test's program "makes a context" on GPU 0 by writing its id to this file.
  const char* file = std::getenv("FAKE_NVML_PID_FILE");
  if (unsigned pid = 0;
      file != nullptr && infos != nullptr && device->number == 0 && std::ifstream(file) >> pid) {
    *infos = {.pid = pid, .usedGpuMemory = 3ULL << 30};
    *infoCount = 1;
    std::ofstream(std::string(file) + ".listed", std::ios::app) << '\n';
    return NVML_SUCCESS;
  }

  const unsigned room = std::exchange(*infoCount, is_busy(device) ? 1 : 0);
  if (room < *infoCount) return NVML_ERROR_INSUFFICIENT_SIZE;
  if (is_busy(device)) infos[0] = {.pid = 42};
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t /*device*/,
                                                      unsigned int* infoCount,
                                                      nvmlProcessInfo_t* infos) {
  *infoCount = has_fault("desktop") ? 1 : 0;
  infos[0] = {.pid = 42};
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t /*device*/, int /*valuesCount*/,
                                      nvmlFieldValue_t* values) {
  constexpr unsigned recovery_action = 230;
  values->nvmlReturn = values->fieldId == recovery_action ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
  values->value.uiVal = static_cast<unsigned>(number("FAKE_RECOVERY_ACTION", 0));
  return NVML_SUCCESS;
}

// GPU 0 has FAKE_LINKS_DOWN of its 18 links down.
nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned int link,
                                      nvmlEnableState_t* isActive) {
  if (link >= 18) return NVML_ERROR_INVALID_ARGUMENT;
  const bool down = device->number == 0 && static_cast<int>(link) < number("FAKE_LINKS_DOWN", 0);
  *isActive = down ? NVML_FEATURE_DISABLED : NVML_FEATURE_ENABLED;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPcieReplayCounter(nvmlDevice_t /*device*/, unsigned int* value) {
  *value = 3;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t* set) {
  *set = reinterpret_cast<nvmlEventSet_t>(gpu(0));
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t /*device*/, unsigned long long eventTypes,
                                      nvmlEventSet_t /*set*/) {
  return eventTypes == nvmlEventTypeXidCriticalError ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t /*set*/, nvmlEventData_t* data,
                                 unsigned int /*timeoutms*/) {
  static int pending = number("FAKE_XID", 0);
  data->eventData = static_cast<unsigned long long>(pending);
  return std::exchange(pending, 0) != 0 ? NVML_SUCCESS : NVML_ERROR_TIMEOUT;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t /*sensorType*/,
                                      unsigned int* temp) {
  *temp = 30 + device->number;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t /*device*/,
                                         nvmlMemoryErrorType_t /*errorType*/,
                                         nvmlEccCounterType_t /*counterType*/,
                                         unsigned long long* eccCounts) {
  *eccCounts = 99;  // Not to be believed, given the status.
  return NVML_ERROR_NOT_SUPPORTED;
}
