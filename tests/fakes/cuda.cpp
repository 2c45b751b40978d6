// The driver API's queries, for FAKE_GPUS H100s. GPU n has n as its UUID's last byte and its bus.
#include <cuda.h>

#include <cstring>

#include "fakes/fault.hpp"

using namespace gpucheck::fake;

namespace {

// Only a single index is understood, which is all that the tests set.
int first_visible() { return number("CUDA_VISIBLE_DEVICES", 0); }

int visible_count() {
  if (std::getenv("CUDA_VISIBLE_DEVICES") == nullptr) return gpu_count();
  const bool valid = !setting("CUDA_VISIBLE_DEVICES").empty() && first_visible() >= 0 &&
                     first_visible() < gpu_count();
  return valid ? 1 : 0;
}

int attribute_of(CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return number("FAKE_SM", 90) / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return number("FAKE_SM", 90) % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return number("FAKE_SMS", 132);
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
      return 1980000;
    case CU_DEVICE_ATTRIBUTE_INTEGRATED:
      return number("FAKE_INTEGRATED", 0);
    case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT:
      return number("FAKE_DISPLAY", 0);
    case CU_DEVICE_ATTRIBUTE_TCC_DRIVER:
      return number("FAKE_DRIVER_MODEL", 0) == 1 ? 1 : 0;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
      return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return number("FAKE_SHARED_KIB", 227) * 1024;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
      return device;
    default:
      return 0;
  }
}

}  // namespace

CUresult cuDriverGetVersion(int* driverVersion) {
  *driverVersion = has_fault("nonsense") ? -7 : number("FAKE_DRIVER_CUDA", 13000);
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned int /*Flags*/) {
  misbehave();
  return static_cast<CUresult>(
      number("FAKE_CUINIT", visible_count() > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE));
}

CUresult cuDeviceGetCount(int* count) {
  *count = visible_count();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = first_visible() + ordinal;
  if (*device == number("FAKE_CRASHING_GPU", -1)) crash();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int len, CUdevice /*dev*/) {
  const std::string_view chosen = setting("FAKE_GPU_NAME");
  std::snprintf(name, static_cast<std::size_t>(len), "%s",
                chosen.empty() ? "NVIDIA H100 80GB HBM3" : chosen.data());
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*dev*/) {
  *bytes = std::size_t{80} << 30;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice dev) {
  *pi = attribute_of(attrib, dev);
  return CUDA_SUCCESS;
}

#undef cuDeviceGetUuid
extern "C" CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice dev) {
  std::memset(uuid->bytes, 0xab, sizeof uuid->bytes);
  uuid->bytes[15] = static_cast<char>(dev);
  return CUDA_SUCCESS;
}
