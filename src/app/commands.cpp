#include "app/commands.hpp"

#include "app/judge.hpp"
#include "app/progress.hpp"
#include "gpu/bench/benchmark.hpp"
#include "model/library_names.hpp"
#include "os/system.hpp"
#include "probe/gpus.hpp"
#include "probe/kernel_log.hpp"

namespace gpucheck {
namespace {

BenchOptions watched(BenchOptions bench, const ProbeOptions& options, ProgressBar& bar) {
  bench.use_busy_gpus = options.use_busy_gpus;
  bench.timeout = options.timeout;
  bench.on_progress = [&bar](const BenchProgress& progress) { bar.show(progress); };
  return bench;
}

}  // namespace

Report run_check(const ProbeOptions& options, std::optional<BenchOptions> bench,
                 const Tables& tables) {
  if (bench) validate(*bench);
  os::catch_interrupts();
  Facts facts = probe(options, tables);
  if (facts.interrupted) return judge(std::move(facts), tables);
  if (bench) {
    ProgressBar bar;
    benchmark(facts, watched(*bench, options, bar), tables);
    facts.interrupted = os::interrupted();
  } else {
    facts.unmeasured.push_back({"benchmark", "--no-bench was given", CheckTopic::benchmark});
  }
  return judge(std::move(facts), tables);
}

Report run_stress(const ProbeOptions& options, const BenchOptions& bench, double seconds,
                  const Tables& tables) {
  validate(bench);
  os::catch_interrupts();
  Facts facts = probe(options, tables);
  if (facts.interrupted) return judge(std::move(facts), tables);
  ProgressBar bar;
  stress_gpus(facts, watched(bench, options, bar), tables, seconds);
  read_state_after_stress(facts, options.timeout);
  facts.interrupted = os::interrupted();
  add_new_records(facts);
  return judge(std::move(facts), tables);
}

Report run_devices(ProbeOptions options, const Tables& tables) {
  options.software = options.frameworks = options.live_proof = false;
  os::catch_interrupts();
  // deviceQuery prints the runtime's version too. The files tell, without the time to load it.
  Facts facts = probe(options, tables, {"cudart"});
  std::erase_if(facts.libraries, [](const Library& library) {
    return !is_driver_library(library.soname.value_or("")) && (!library.loads || library.defect);
  });
  for (Device& device : facts.devices) {
    // No API gives this, so deviceQuery too takes it from a table.
    const auto* row = tables.cuda.architecture(device.compute_capability.value_or(Version{}));
    if (row != nullptr && row->cores_per_sm > 0) {
      device.properties["cores_per_multiprocessor"] = row->cores_per_sm;
    }
  }
  return judge(std::move(facts), tables);
}

}  // namespace gpucheck
