#include "gpu/bench/job.hpp"

#include <set>
#include <utility>

#include "base/enum_json.hpp"
#include "base/strings.hpp"
#include "gpu/bench/engines.hpp"
#include "gpu/bench/head_start.hpp"
#include "gpu/bench/memory_tester.hpp"
#include "gpu/bench/modules.hpp"
#include "gpu/bench/sustain.hpp"
#include "gpu/bench/timing.hpp"
#include "gpu/nvidia/cuda.hpp"
#include "model/facts_json.hpp"
#include "os/job.hpp"
#include "os/system.hpp"

namespace gpucheck {

GPUCHECK_JSON_NAMED(Engine, names_of(Engine{}))
GPUCHECK_JSON_NAMED(Work, names_of(Work{}))
GPUCHECK_JSON(GemmSize, m, n, k)

namespace bench {

GPUCHECK_JSON_ENUM(MemorySharing, "none", "display", "host", "pages")
GPUCHECK_JSON(Task, engine, work, precision, sustain_seconds, stand_in)
GPUCHECK_JSON(Plan, device, uuid, tasks, cublaslt, cudnn, size, longest_launch_seconds, quick,
              head_start, stress, sharing, watchdog, unused_bytes)

namespace {

// These would put gaps between launches, or change the arithmetic behind a precision's name.
void clear_distorting_variables() {
  for (const char* name : {"CUDA_LAUNCH_BLOCKING", "NVIDIA_TF32_OVERRIDE",
                           "CUBLAS_EMULATE_SINGLE_PRECISION", "CUBLAS_EMULATE_DOUBLE_PRECISION"}) {
    os::unset_env(name);
  }
}

class Session {
 public:
  Session(const GpuContext& bench, const Plan& plan)
      : bench_(bench), plan_(plan), engines_(bench, plan) {}

  void run(const Task& task) {
    const auto skip = [&](const std::string& reason) {
      child::send("skipped", skip_on(plan_.device, name_of(task), reason));
    };
    if (task.stand_in && from_cublaslt_.contains(figure_of(task))) return;
    try {
      if (task.work == Work::test) {
        test_free_memory(task.sustain_seconds);
      } else {
        measure(task);
      }
      if (task.engine == Engine::cublaslt) from_cublaslt_.insert(figure_of(task));
      child::send("completed", {});
    } catch (const Unavailable& error) {
      skip(error.what());
    } catch (const os::LoadError& error) {
      skip(fmt::format("a library cannot be used ({})", error.what()));
    } catch (const nvidia::CallError& error) {
      // A fault on the GPU fails every later call, and ends the job. Anything else is a refusal.
      const CUresult fault = bench_.api().synchronize.unchecked();
      if (fault != CUDA_SUCCESS) throw os::StatusError(error.what(), static_cast<int>(fault));
      skip(error.what());
    }
  }

 private:
  static std::pair<std::optional<std::string>, double> figure_of(const Task& task) {
    return {task.precision, task.sustain_seconds};
  }

  void test_free_memory(double seconds) const {
    child::step("the memory test", bench_.api().library().path(), plan_.device);
    test_memory(
        bench_, [this] { return take_free_memory(bench_, plan_.sharing); }, seconds,
        [this](MemoryTest test) {
          test.device = plan_.device;
          child::send("memory_test", test);
          bench_.heartbeat();
        });
  }

  void measure(const Task& task) {
    const WorkloadPointer work = engines_.prepare(task);
    work->label.device = plan_.device;
    work->label.engine = to_name(task.engine);
    work->label.work = to_name(task.work);
    work->label.precision = task.precision;
    if (!std::exchange(warm_, true) || bench_.integrated()) warm_up(bench_, *work);
    choose_variant(bench_, *work);
    const auto send = [](const Benchmark& result) { child::send("result", result); };
    if (task.sustain_seconds > 0) {
      if (plan_.stress) work->check_every_launch();
      send(measure_sustained(bench_, *work, task.sustain_seconds, send));
    } else {
      send(is_transfer(task) ? measure_transfer(bench_, *work)
                             : measure_burst(bench_, *work, plan_.quick));
    }
  }

  const GpuContext& bench_;
  const Plan& plan_;
  Engines engines_;
  bool warm_ = false;
  std::set<std::pair<std::optional<std::string>, double>> from_cublaslt_;
};

// Leaves it empty, and sends the reason, where the GPU cannot be used through no fault of its own.
void open_context(std::optional<GpuContext>& bench, const nvidia::Cuda& cuda, int ordinal) {
  const auto skip = [](const std::string& reason) { child::send("declined", reason); };
  child::step("cuDevicePrimaryCtxRetain", cuda.library.path(), ordinal);
  try {
    bench.emplace(cuda.library, ordinal);
  } catch (const Unavailable& error) {
    skip(error.what());
  } catch (const os::LoadError& error) {
    skip(fmt::format("{} {}, which gpucheck uses", cuda.library.path(), error.what()));
  } catch (const nvidia::CallError& error) {
    if (!is_taken(error)) throw;
    skip(fmt::format("the GPU is taken or its memory is full ({})", error.what()));
  }
}

void send_xids(const GpuContext& bench, unsigned wait_ms) {
  if (const auto xids = bench.new_xids(wait_ms); !xids.empty()) child::send("xids", xids);
}

}  // namespace

void run_bench_job(const Json& request) {
  const auto plan = request.get<Plan>();
  clear_distorting_variables();
  HeadStart head_start(plan);
  child::step("cuInit", nvidia::cuda_soname, plan.device);
  const nvidia::Cuda cuda;
  if (const CUresult status = cuda.init(); status != CUDA_SUCCESS) {
    throw os::StatusError("returned " + cuda.error_name(status), static_cast<int>(status));
  }
  std::optional<GpuContext> bench;
  open_context(bench, cuda, plan.device);
  if (!bench) return;
  bench->watchdog = plan.watchdog;
  bench->unused_bytes = plan.unused_bytes;
  std::future<void> loading = head_start.load_kernels(*bench);
  bench->heartbeat = [&bench] {
    child::send("alive", {});
    send_xids(*bench, 0);
  };
  if (plan.uuid) {
    child::step("nvmlInit", nvidia::nvml_soname, plan.device);
    bench->watch(*plan.uuid);
    if (plan.stress && bench->listen_for_xids()) child::send("xids", std::vector<int>{});
  }
  Session session(*bench, plan);
  for (std::size_t index = 0; index < plan.tasks.size(); ++index) {
    child::send("task", index);
    if (plan.tasks[index].engine == Engine::cublaslt && loading.valid()) {
      child::step("cublasLtCreate", plan.cublaslt.front(), plan.device);
      loading.get();
    }
    try {
      session.run(plan.tasks[index]);
    } catch (const std::exception&) {
      constexpr unsigned xid_delay_ms = 500;
      send_xids(*bench, xid_delay_ms);
      throw;
    }
  }
  send_xids(*bench, 0);
  child::send("task", plan.tasks.size());
}

}  // namespace bench
}  // namespace gpucheck
