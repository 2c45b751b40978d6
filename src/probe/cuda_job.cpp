#include "probe/cuda_job.hpp"

#include "base/strings.hpp"
#include "gpu/bench/proof.hpp"
#include "model/facts_json.hpp"
#include "model/library_names.hpp"
#include "os/files.hpp"
#include "os/system.hpp"
#include "probe/device_properties.hpp"

namespace gpucheck {

GPUCHECK_JSON(CudaRequest, expected_path, expect_gpu, prove, leave_alone, cudnn, failed_devices,
              first_to_prove)

namespace {

std::optional<std::string> choose_cudnn(const CudaRequest& request,
                                        const std::optional<Version>& driver_cuda) {
  for (const Library& cudnn : request.cudnn) {
    if (!cudnn.cuda || !driver_cuda || cudnn.cuda->major() <= driver_cuda->major())
      return cudnn.path;
  }
  return std::nullopt;
}

std::vector<Device> read_devices(const nvidia::Cuda& cuda, const CudaRequest& request) {
  child::step("cuDeviceGetCount", cuda.library.path());
  const int count = cuda.device_count();
  std::vector<Device> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    if (includes(request.failed_devices, ordinal)) continue;
    child::step("reading the GPU's properties", cuda.library.path(), ordinal);
    devices.push_back(read_device(cuda, ordinal));
    child::send("device", devices.back());
  }
  return devices;
}

void run_cuda(const Json& json) {
  const auto request = json.get<CudaRequest>();
  if (!request.expect_gpu) os::forbid_creating_device_nodes();
  child::step("loading", request.expected_path.value_or(nvidia::cuda_soname));
  std::optional<nvidia::Cuda> cuda;
  try {
    cuda.emplace();
  } catch (const os::LoadError&) {
    if (request.expected_path) throw;
    child::send("path", {});
    return;
  }
  const std::string& path = cuda->library.path();
  child::send("path", path);
  child::step("cuDriverGetVersion", path);
  const auto level = cuda->cuda_version();
  child::send("cuda", level);
  child::step("cuInit", path);
  const auto result = static_cast<int>(cuda->init());
  if (result < 0 || result > CUDA_ERROR_UNKNOWN) {
    throw std::runtime_error(fmt::format("returned {}", result));
  }
  child::send("init", result);
  if (result != CUDA_SUCCESS) return;

  for (const Device& device : read_devices(*cuda, request)) {
    const bool spared = includes(request.leave_alone, device.uuid.value_or("")) ||
                        includes(request.leave_alone, device.pci_bus_id.value_or(""));
    if (request.prove && !spared && *device.index >= request.first_to_prove) {
      prove_device(*cuda, *device.index, choose_cudnn(request, level));
    }
  }
}

// A GPU that could not be read keeps its place, so that positions stay CUDA ordinals.
Device& device_at(CudaFacts& facts, int ordinal) {
  while (std::cmp_less_equal(facts.devices.size(), ordinal)) {
    facts.devices.push_back({.index = static_cast<int>(facts.devices.size())});
  }
  return facts.devices.at(static_cast<std::size_t>(ordinal));
}

void take(CudaFacts& facts, const std::string& kind, const Json& value) {
  if (kind == "path") {
    value.get_to(facts.path);
    facts.found = facts.path.has_value();
  }
  if (kind == "printed") value.get_to(facts.printed);
  if (kind == "cuda") value.get_to(facts.cuda);
  if (kind == "init" && !facts.init_result) value.get_to(facts.init_result);
  if (kind == "skipped") facts.skipped.push_back(value.get<Skipped>());
  if (kind == "device") {
    Device& device = device_at(facts, value.at("index"));
    if (!device.compute_capability) value.get_to(device);
  }
  if (kind == "kernel_launch" || kind == "convolution") {
    Device& device = device_at(facts, value.at("device"));
    value.at("proof").get_to(kind == "convolution" ? device.convolution : device.kernel_launch);
  }
}

}  // namespace

child::Job cuda_job() { return {"cuda", run_cuda}; }

CudaFacts ask_cuda(CudaRequest request, std::chrono::milliseconds timeout) {
  CudaFacts facts;
  bool hung = false;
  while (auto failure = child::run_job(
             cuda_job().name, request,
             hung ? std::min(timeout, child::timeout_after_hang) : timeout,
             [&](const std::string& kind, const Json& value) { take(facts, kind, value); })) {
    const bool timed_out = failure->kind == FailureKind::timed_out;
    if (hung && timed_out) {
      facts.skipped.push_back({"the remaining GPUs", "CUDA stayed stuck after the first hang"});
      break;
    }
    hung = hung || timed_out;
    facts.failures.push_back(*failure);
    if (!failure->device || includes(request.failed_devices, *failure->device)) break;
    request.failed_devices.push_back(*failure->device);
    if (device_at(facts, *failure->device).compute_capability) {
      request.first_to_prove = *failure->device + 1;
      if (std::cmp_equal(request.first_to_prove, facts.devices.size())) break;
    }
    if (is_cudnn(failure->file.value_or(""))) request.cudnn.clear();
  }
  return facts;
}

}  // namespace gpucheck
