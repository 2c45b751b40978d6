#include "probe/gpus.hpp"

#include <future>

#include "base/strings.hpp"
#include "binary/identify.hpp"
#include "knowledge/support.hpp"
#include "os/files.hpp"

namespace gpucheck {
namespace {

// CUDA waits this long to learn which GPUs are busy; past it, their hangs must overlap.
constexpr std::chrono::seconds nvml_head_start{1};

std::vector<Library> cudnn_candidates(const Facts& facts) {
  std::vector<Library> copies;
  for (const Library& library : facts.libraries) {
    if (library.name == "cudnn" && !library.defect) copies.push_back(library);
  }
  // Opened by path while another is on the library path, a copy would take that one's parts.
  const Library* loading = loading_library(facts, "cudnn");
  std::erase_if(copies, [&](const Library& copy) {
    return !copy.loads && loading != nullptr && copy.soname == loading->soname;
  });
  std::ranges::stable_sort(copies, [](const Library& left, const Library& right) {
    return std::tie(right.loads, right.version) < std::tie(left.loads, left.version);
  });
  return copies;
}

std::vector<std::string> busy_gpus(const NvmlFacts& nvml) {
  std::vector<std::string> ids;
  for (const Device& device : nvml.devices) {
    if (!is_busy(device) || device.mig == true) continue;
    for (const auto& id : {device.uuid, device.pci_bus_id}) {
      if (id) ids.push_back(*id);
    }
  }
  return ids;
}

const Device* same_gpu(const std::vector<Device>& known, const Device& device) {
  for (const auto id : {&Device::uuid, &Device::pci_bus_id}) {
    const auto found = std::ranges::find(known, device.*id, id);
    if (device.*id && found != known.end()) return &*found;
  }
  return nullptr;
}

void add_nvml_view(Device& device, const Device& seen) {
  if (!device.name) device.name = seen.name;
  device.pci_device_id = seen.pci_device_id;
  device.mig = seen.mig;
  device.fabric_ready = seen.fabric_ready;
  device.in_virtual_machine = seen.in_virtual_machine;
  device.drives_display = seen.drives_display;
  if (seen.driver_model) device.driver_model = seen.driver_model;
  device.telemetry = seen.telemetry;
  if (seen.mig == true) {
    // These count the whole GPU, other people's instances included.
    device.telemetry.utilization_percent.reset();
    device.telemetry.memory_used_bytes.reset();
    device.telemetry.compute_processes.reset();
  }
}

void merge_driver(const GpuAnswers& answers, Facts& facts) {
  Driver& driver = facts.driver;
  const Library* libcuda = loading_library(facts, "cuda");
  driver.libcuda_found = libcuda != nullptr ? true : answers.cuda.found;
  driver.libcuda_path = answers.cuda.path || libcuda == nullptr ? answers.cuda.path : libcuda->path;
  if (driver.libcuda_path) driver.libcuda_real_path = os::real_path(*driver.libcuda_path);
  driver.libcuda_version = binary::version_in_name(driver.libcuda_path.value_or(""));
  driver.cuda = answers.cuda.cuda;
  driver.init_result = answers.cuda.init_result;
  driver.nvml_path = answers.nvml.path;
  driver.nvml_result = answers.nvml.result;
  driver.nvml_version = answers.nvml.version
                            ? answers.nvml.version
                            : binary::version_in_name(driver.nvml_path.value_or(""));
  driver.version =
      driver.kernel_module_version ? driver.kernel_module_version : answers.nvml.driver_version;
  // A libcuda that does not start may be a compat copy in an image with no driver at all.
  if (!driver.version && driver.init_result == 0) driver.version = driver.libcuda_version;
}

void note_printing(const GpuAnswers& answers, Facts& facts) {
  // The CUDA child runs cuDNN too, whose own child has shown whether the noise is its.
  const bool others_print = std::ranges::any_of(facts.libraries, [](const Library& library) {
    return library.printed && library.name != "cudart";
  });
  for (Library& library : facts.libraries) {
    if (library.path == answers.nvml.path) library.printed = answers.nvml.printed;
    if (library.path == answers.cuda.path && !others_print) library.printed = answers.cuda.printed;
  }
}

void note_what_was_not_run(const ProbeOptions& options, Facts& facts) {
  if (!facts.devices.empty() && facts.driver.nvml_result != 0) {
    facts.unmeasured.push_back({"power, heat and ECC state", "NVML is not available"});
  }
  if (!options.live_proof) return;
  if (facts.driver.init_result != 0) {
    facts.unmeasured.push_back({"live proof",
                                suggests_gpu(facts) ? "CUDA does not start" : "there is no GPU",
                                CheckTopic::live_proof});
    return;
  }
  for (const Device& device : facts.devices) {
    const std::string where = fmt::format(" on GPU {}", device.index.value_or(0));
    const bool explained = includes_by(facts.unmeasured, CheckTopic::convolution, &Skipped::topic);
    if (!device.kernel_launch && is_busy(device) && !options.use_busy_gpus) {
      facts.unmeasured.push_back({"live proof" + where, "another process is using it",
                                  CheckTopic::live_proof, device.index});
    } else if (device.kernel_launch && !device.convolution && !explained) {
      facts.unmeasured.push_back(
          {"cuDNN convolution", "no usable cuDNN was found", CheckTopic::convolution});
    }
  }
}

}  // namespace

GpuAnswers ask_gpus(const Facts& facts, const ProbeOptions& options) {
  const Library* libcuda = loading_library(facts, "cuda");
  const Library* libnvml = loading_library(facts, "nvidia-ml");
  const bool expect_gpu = suggests_gpu(facts);
  auto nvml = std::async(std::launch::async, [&] {
    if (libnvml != nullptr && libnvml->defect) return NvmlFacts{.path = libnvml->path};
    return ask_nvml(libnvml != nullptr ? libnvml->path : std::nullopt, expect_gpu, options.timeout);
  });
  GpuAnswers answers;
  CudaRequest request{.expected_path = libcuda != nullptr ? libcuda->path : std::nullopt,
                      .expect_gpu = expect_gpu,
                      .cudnn = cudnn_candidates(facts)};
  bool ask = libcuda == nullptr || !libcuda->defect;
  if (ask && (!options.live_proof || nvml.wait_for(nvml_head_start) != std::future_status::ready)) {
    answers.cuda = ask_cuda(request, options.timeout);
    ask = options.live_proof && answers.cuda.init_result == 0 && answers.cuda.failures.empty();
  }
  answers.nvml = nvml.get();
  if (ask) {
    request.prove = true;
    if (!options.use_busy_gpus) request.leave_alone = busy_gpus(answers.nvml);
    answers.cuda = ask_cuda(request, options.timeout);
  }
  return answers;
}

void merge_gpu_answers(GpuAnswers answers, const ProbeOptions& options, Facts& facts) {
  merge_driver(answers, facts);
  note_printing(answers, facts);
  for (Device& device : answers.cuda.devices) {
    if (const Device* seen = same_gpu(answers.nvml.devices, device)) add_nvml_view(device, *seen);
  }
  const bool cuda_lists_them = !answers.cuda.devices.empty();
  facts.devices = std::move(cuda_lists_them ? answers.cuda.devices : answers.nvml.devices);
  if (answers.nvml.failure) facts.failures.push_back(*answers.nvml.failure);
  std::ranges::move(answers.cuda.failures, std::back_inserter(facts.failures));
  std::ranges::move(answers.nvml.skipped, std::back_inserter(facts.unmeasured));
  std::ranges::move(answers.cuda.skipped, std::back_inserter(facts.unmeasured));
  note_what_was_not_run(options, facts);
}

void read_state_after_stress(Facts& facts, std::chrono::milliseconds timeout) {
  if (facts.stress_runs.empty() || facts.driver.nvml_result != 0) return;
  const NvmlFacts nvml = ask_nvml(facts.driver.nvml_path, true, timeout);
  if (nvml.failure) facts.failures.push_back(*nvml.failure);
  for (StressRun& run : facts.stress_runs) {
    const Device& device = facts.devices.at(static_cast<std::size_t>(run.device));
    if (const Device* seen = same_gpu(nvml.devices, device)) run.after = seen->telemetry;
  }
}

}  // namespace gpucheck
