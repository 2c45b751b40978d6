#include "gpu/bench/plan.hpp"

#include <algorithm>
#include <cstdint>

#include "base/strings.hpp"
#include "gpu/bench/library_choice.hpp"
#include "gpu/bench/precisions.hpp"
#include "gpucheck/error.hpp"
#include "knowledge/gpu_model.hpp"
#include "knowledge/support.hpp"
#include "model/library_names.hpp"
#include "model/machine.hpp"

namespace gpucheck::bench {
namespace {

constexpr double default_sustain_seconds = 4;

// The rest of a stress run is for starting, the bursts and the copies between GPUs.
constexpr double memory_test_share = 0.15;
constexpr double load_share = 0.78;

// The GTX 16 series and its kin have compute capability 7.5, and none.
bool has_tensor_cores(const GpuModel& model) {
  if (model.rates != nullptr) return model.rates->ops.contains("fp16");
  return model.device->compute_capability->major() >= 7;
}

bool is_native_precision(const std::string& name) { return name == "fp16" || name == "bf16"; }

bool is_in_nvml(const ProbeFailure& failure) {
  return library_stem(failure.file.value_or("")) == "nvidia-ml";
}

// A library that crashed leaves the GPU usable. A hang may be the GPU's, whoever was calling.
bool rules_out(const ProbeFailure& failure, int ordinal) {
  if (is_in_nvml(failure)) return false;  // It numbers GPUs its own way.
  const bool in_driver = is_in_libcuda(failure);
  if (!failure.device) return in_driver;
  return failure.device == ordinal && (in_driver || failure.kind == FailureKind::timed_out);
}

std::optional<std::string> reason_to_leave(const Facts& facts, const Device& device,
                                           const BenchOptions& options) {
  const int ordinal = *device.index;
  if (std::ranges::any_of(facts.failures,
                          [&](const auto& one) { return rules_out(one, ordinal); })) {
    return "probing it crashed or hung";
  }
  if (device.kernel_launch && device.kernel_launch->outcome != ProofOutcome::passed) {
    return "it failed to run a small kernel";
  }
  if (!device.compute_capability) return "its compute capability is unknown";
  if (is_busy(device) && !options.use_busy_gpus) return "it is in use; --force measures it anyway";
  return std::nullopt;
}

std::vector<std::string> wanted_precisions(const BenchOptions& options, const GpuModel& model) {
  if (options.precisions.empty() && !options.full) {
    return has_tensor_cores(model) ? std::vector<std::string>{"fp16", "bf16"}
                                   : std::vector<std::string>{"fp32"};
  }
  std::vector<std::string> names;
  for (const Precision& precision : precisions()) {
    if (options.precisions.empty() || includes(options.precisions, precision.name))
      names.emplace_back(precision.name);
  }
  return names;
}

// Our own kernels come first, so that their figures survive a library's crash.
std::vector<Task> wanted_bursts(const BenchOptions& options, const GpuModel& model) {
  const auto names = wanted_precisions(options, model);
  std::vector<Task> tasks;
  for (const std::string& name : names) {
    if (name != "fp16" && (name != "bf16" || !options.full)) continue;
    tasks.push_back({.engine = Engine::wmma, .precision = name});
    if (options.full)
      tasks.push_back({.engine = Engine::wmma, .work = Work::ceiling, .precision = name});
  }
  const auto add_native = [&] {
    for (const std::string& name : names) {
      if (is_native_precision(name))
        tasks.push_back({.engine = Engine::native, .precision = name, .stand_in = !options.full});
    }
  };
  if (options.full) add_native();
  if (options.full && options.precisions.empty()) {
    for (const Work work : {Work::read, Work::copy, Work::host_to_device, Work::device_to_host}) {
      tasks.push_back({.engine = Engine::memory, .work = work});
    }
  }
  for (const std::string& name : names)
    tasks.push_back({.engine = Engine::cublaslt, .precision = name});
  if (!options.full) add_native();
  if (options.full && includes(names, "fp16")) {
    tasks.push_back({.engine = Engine::cudnn, .work = Work::convolution, .precision = "fp16"});
  }
  return tasks;
}

std::optional<std::string> reason_against(const Task& task, const Device& device) {
  const Version& has = *device.compute_capability;
  if (task.precision) {
    Version needs = precision_named(*task.precision).first_compute_capability;
    if (task.engine != Engine::cublaslt) needs = std::max(needs, Version{7, 0});
    if (task.engine == Engine::native) needs = std::max(needs, Version{7, 5});
    if (has < needs)
      return fmt::format("it needs compute capability {}, and the GPU has {}", needs, has);
  }
  if (is_transfer(task) && device.integrated == true) return "the GPU shares the host's memory";
  return std::nullopt;
}

// The fastest engine, in the first precision that the user named or else the one most used.
std::optional<Task> task_to_sustain(const std::vector<Task>& tasks, const BenchOptions& options,
                                    const GpuModel& model) {
  std::vector<std::string> names = options.precisions;
  if (names.empty() && !has_tensor_cores(model)) names = {"fp32", "fp16"};
  if (names.empty()) names = {"bf16", "fp16", "fp32"};
  for (const std::string& name : names) {
    for (const Engine engine : {Engine::cublaslt, Engine::native, Engine::wmma}) {
      const auto found = std::ranges::find_if(tasks, [&](const Task& task) {
        return task.engine == engine && task.work == Work::gemm && task.precision == name;
      });
      if (found != tasks.end()) return *found;
    }
  }
  return std::nullopt;
}

void add_sustained(Plan& plan, std::optional<Task> task, double seconds, const Device& device,
                   std::vector<Skipped>& skipped) {
  if (seconds <= 0) return;
  if (!task) {
    skipped.push_back(skip_on(plan.device, "sustained", "there is no GEMM to sustain"));
    return;
  }
  task->sustain_seconds = seconds;
  plan.tasks.push_back(*task);
  if (task->engine != Engine::cublaslt || !is_native_precision(*task->precision)) return;
  task->engine = Engine::native;
  task->stand_in = true;
  if (!reason_against(*task, device)) plan.tasks.push_back(*task);
}

bool nvml_is_safe(const Facts& facts) {
  return facts.driver.nvml_result == 0 && std::ranges::none_of(facts.failures, is_in_nvml);
}

// Only TCC takes a GPU out of the hands of Windows' scheduler and memory manager.
bool is_managed_by_windows(const Facts& facts, const Device& device) {
  return has_windows_driver(facts) && device.driver_model != DriverModel::TCC;
}

Plan empty_plan(const Facts& facts, const Device& device, const BenchOptions& options) {
  // Up to three launches run between two signs of life.
  Plan plan{.device = *device.index,
            .uuid = nvml_is_safe(facts) ? device.uuid : std::nullopt,
            .size = options.size,
            .longest_launch_seconds = std::chrono::duration<double>(options.timeout).count() / 4,
            .watchdog = is_managed_by_windows(facts, device)};
  const auto& used = device.telemetry.memory_used_bytes;
  if (plan.watchdog && used && used <= device.memory_bytes)
    plan.unused_bytes = static_cast<std::size_t>(*device.memory_bytes - *used);
  return plan;
}

Plan plan_for(const Facts& facts, const Device& device, const BenchOptions& options,
              const Tables& tables, std::vector<Skipped>& skipped) {
  Plan plan = empty_plan(facts, device, options);
  plan.quick = !options.full;
  plan.head_start = plan.quick && !options.size;
  const GpuModel model = identify(device, tables.datasheets);
  const LibraryChoice cublaslt = choose_cublaslt(facts, device, tables.cuda);
  plan.cublaslt = cublaslt.paths;
  for (Task& task : wanted_bursts(options, model)) {
    task.stand_in = task.stand_in && !plan.cublaslt.empty();
    if (const auto reason = reason_against(task, device); !reason) {
      plan.tasks.push_back(task);
    } else if (!task.stand_in) {
      skipped.push_back(skip_on(plan.device, name_of(task), *reason));
    }
  }
  const auto drop = [&](Engine engine, const std::string& reason) {
    if (std::erase_if(plan.tasks, [&](const Task& task) { return task.engine == engine; }) > 0) {
      skipped.push_back(skip_on(plan.device, to_name(engine), reason));
    }
  };
  if (plan.cublaslt.empty()) drop(Engine::cublaslt, cublaslt.why_none);
  if (device.convolution && device.convolution->outcome == ProofOutcome::passed) {
    plan.cudnn = device.convolution->library;
  }
  if (!plan.cudnn) drop(Engine::cudnn, "no cuDNN has run a convolution on this GPU");
  add_sustained(plan, task_to_sustain(plan.tasks, options, model),
                options.sustain_seconds.value_or(options.full ? default_sustain_seconds : 0),
                device, skipped);
  return plan;
}

MemorySharing sharing_of(const GpuModel& model) {
  const Device& device = *model.device;
  if (model.embedded) return MemorySharing::host;
  const auto watchdog = device.properties.find("kernel_exec_timeout");
  const bool display = device.drives_display == true ||
                       (watchdog != device.properties.end() && watchdog->second != 0);
  return display ? MemorySharing::display : MemorySharing::none;
}

// A container is not shown the processes of others, and an idle server's next allocation would
// fail during the memory test.
bool holds_unseen_work(const GpuModel& model) {
  constexpr std::int64_t most_reserved = std::int64_t{2} << 30;
  const Device& device = *model.device;
  return sharing_of(model) == MemorySharing::none &&
         device.telemetry.memory_used_bytes >
             std::max(most_reserved, device.memory_bytes.value_or(0) / 5);
}

Plan stress_plan_for(const Facts& facts, const Device& device, BenchOptions options,
                     const Tables& tables, double seconds, std::vector<Skipped>& skipped) {
  options.full = true;
  std::vector<Skipped> unwanted;
  Plan plan = plan_for(facts, device, options, tables, unwanted);
  const GpuModel model = identify(device, tables.datasheets);
  const auto load = task_to_sustain(plan.tasks, options, model);
  // Reading comes first: the driver clears freed memory in the background, which slows it.
  std::erase_if(plan.tasks, [](const Task& task) {
    return task.work != Work::read && task.work != Work::host_to_device;
  });
  plan.tasks.push_back({.engine = Engine::memory,
                        .work = Work::test,
                        .sustain_seconds = memory_test_share * seconds});
  add_sustained(plan, load, load_share * seconds, device, skipped);
  plan.stress = true;
  plan.sharing = plan.watchdog && !model.embedded ? MemorySharing::pages : sharing_of(model);
  return plan;
}

}  // namespace

bool is_chosen(const Device& device, const BenchOptions& options) {
  return device.index && (options.devices.empty() || includes(options.devices, *device.index));
}

Agenda make_agenda(const Facts& facts, const BenchOptions& options, const Tables& tables,
                   std::optional<double> stress_seconds) {
  const auto count = std::ranges::count_if(
      facts.devices, [](const Device& device) { return device.index.has_value(); });
  if (count == 0)
    return {.skipped = {{"benchmark", "CUDA has no GPU to run it on", CheckTopic::benchmark}}};
  for (const int ordinal : options.devices) {
    if (ordinal >= count) {
      throw InputError(fmt::format("there is no GPU {}: CUDA lists {}, numbered from 0", ordinal,
                                   count_of(static_cast<std::size_t>(count), "GPU")));
    }
  }
  Agenda agenda;
  for (const Device& device : facts.devices) {
    if (!is_chosen(device, options)) continue;
    if (const auto reason = reason_to_leave(facts, device, options)) {
      agenda.skipped.push_back(skip_on(*device.index, "", *reason));
    } else if (stress_seconds && !options.use_busy_gpus &&
               holds_unseen_work(identify(device, tables.datasheets))) {
      agenda.skipped.push_back(skip_on(
          *device.index, "", "something else holds much of its memory; --force tests the rest"));
    } else if (stress_seconds) {
      agenda.plans.push_back(
          stress_plan_for(facts, device, options, tables, *stress_seconds, agenda.skipped));
    } else if (Plan plan = plan_for(facts, device, options, tables, agenda.skipped);
               !plan.tasks.empty()) {
      agenda.plans.push_back(std::move(plan));
    }
  }
  return agenda;
}

std::string name_of(const Task& task) {
  std::vector<std::string> pieces{to_name(task.engine)};
  if (task.precision) pieces.push_back(*task.precision);
  if (task.work != Work::gemm) pieces.push_back(to_name(task.work));
  if (task.sustain_seconds > 0 && task.work == Work::gemm)
    pieces.push_back(to_name(LoadMode::sustained));
  return join(pieces, " ");
}

Skipped skip_on(int device, const std::string& what, const std::string& reason) {
  return {fmt::format("{}{}benchmark on GPU {}", what, what.empty() ? "" : " ", device), reason,
          CheckTopic::benchmark, device};
}

}  // namespace gpucheck::bench
