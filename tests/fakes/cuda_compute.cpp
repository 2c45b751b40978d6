// Contexts, memory and events. The GPU's memory is the process's own, and there is little of it
// unless FAKE_FREE_MIB says otherwise, so that every benchmark shrinks to suit a CPU.
#include <cuda.h>

#include <array>
#include <chrono>
#include <cstring>

#include "fakes/fault.hpp"

// gpucheck asks for the oldest version of each.
#undef cuDevicePrimaryCtxRelease
#undef cuEventElapsedTime

using namespace gpucheck::fake;

struct CUctx_st {
  CUdevice device;
};
struct CUevent_st {
  std::chrono::steady_clock::time_point time;
};

namespace {

thread_local CUcontext current = nullptr;

void* pointer(CUdeviceptr address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

CUresult copy(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
  return CUDA_SUCCESS;
}

}  // namespace

extern "C" {

CUresult cuDevicePrimaryCtxRetain(CUcontext* pctx, CUdevice dev) {
  static std::array<CUctx_st, 256> contexts;
  *pctx = &contexts.at(static_cast<std::size_t>(dev));
  (*pctx)->device = dev;
  if (has_fault("exclusive")) return static_cast<CUresult>(46);
  return has_fault("memory_full") ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice /*dev*/) { return CUDA_SUCCESS; }

CUresult cuCtxSetCurrent(CUcontext ctx) {
  current = ctx;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  *device = current->device;
  return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int* canAccessPeer, CUdevice /*dev*/, CUdevice /*peerDev*/) {
  *canAccessPeer = has_fault("no_peer_access") ? 0 : 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute /*attrib*/,
                                 CUdevice /*srcDevice*/, CUdevice /*dstDevice*/) {
  *value = 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext /*peerContext*/, unsigned /*Flags*/) {
  return CUDA_SUCCESS;
}

// The faults strike copies to GPU FAKE_FAULTY_GPU.
CUresult cuMemcpyPeerAsync(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice,
                           CUcontext /*srcContext*/, std::size_t ByteCount, CUstream /*hStream*/) {
  const bool faulty = dstContext->device == number("FAKE_FAULTY_GPU", 0);
  if (faulty && has_fault("peer_copy_hangs")) hang();
  copy(pointer(dstDevice), pointer(srcDevice), ByteCount);
  if (faulty && has_fault("peer_copy_corrupts"))
    static_cast<char*>(pointer(dstDevice))[ByteCount / 2] ^= 4;
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = *total = static_cast<std::size_t>(number("FAKE_FREE_MIB", 3)) << 20;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* dptr, std::size_t bytesize) {
  if (has_fault("fragmented") && bytesize > 5 << 20) return CUDA_ERROR_OUT_OF_MEMORY;
  *dptr = reinterpret_cast<CUdeviceptr>(std::malloc(bytesize));
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void** pp, std::size_t bytesize, unsigned /*Flags*/) {
  *pp = std::malloc(bytesize);
  return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void* p) {
  std::free(p);
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr) { return cuMemFreeHost(pointer(dptr)); }

CUresult cuMemsetD8(CUdeviceptr dstDevice, unsigned char uc, std::size_t N) {
  std::memset(pointer(dstDevice), uc, N);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void* srcHost, std::size_t ByteCount) {
  return copy(pointer(dstDevice), srcHost, ByteCount);
}

CUresult cuMemcpyDtoH(void* dstHost, CUdeviceptr srcDevice, std::size_t ByteCount) {
  return copy(dstHost, pointer(srcDevice), ByteCount);
}

// With the fault "short_copies", the timed copies leave out their last byte.
CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void* srcHost, std::size_t ByteCount,
                           CUstream /*hStream*/) {
  return copy(pointer(dstDevice), srcHost, ByteCount - (has_fault("short_copies") ? 1 : 0));
}

CUresult cuMemcpyDtoHAsync(void* dstHost, CUdeviceptr srcDevice, std::size_t ByteCount,
                           CUstream hStream) {
  return cuMemcpyHtoDAsync(reinterpret_cast<CUdeviceptr>(dstHost), pointer(srcDevice), ByteCount,
                           hStream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, std::size_t ByteCount,
                           CUstream hStream) {
  return cuMemcpyHtoDAsync(dstDevice, pointer(srcDevice), ByteCount, hStream);
}

CUresult cuEventCreate(CUevent* phEvent, unsigned /*Flags*/) {
  *phEvent = new CUevent_st;
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent) {
  delete hEvent;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream /*hStream*/) {
  hEvent->time = std::chrono::steady_clock::now();
  return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent /*hEvent*/) { return cuCtxSynchronize(); }

// FAKE_SLOWDOWN makes a GPU slow whatever the speed of the processor that plays it.
CUresult cuEventElapsedTime(float* pMilliseconds, CUevent hStart, CUevent hEnd) {
  const auto elapsed = (hEnd->time - hStart->time) * number("FAKE_SLOWDOWN", 1);
  *pMilliseconds = std::chrono::duration<float, std::milli>(elapsed).count();
  return CUDA_SUCCESS;
}

}  // extern "C"
