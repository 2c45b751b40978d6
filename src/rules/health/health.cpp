#include "rules/health/health.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "model/figures.hpp"
#include "rules/fixes.hpp"
#include "rules/health/acceptance.hpp"
#include "rules/health/gpu_state.hpp"
#include "rules/health/links.hpp"
#include "rules/health/memory.hpp"
#include "rules/health/pcie.hpp"
#include "rules/health/speed.hpp"

namespace gpucheck {
namespace {

bool is_wrong(const std::optional<Proof>& proof) {
  return proof && proof->outcome == ProofOutcome::wrong_result;
}

Diagnosis wrong_result_on(const Facts& facts, const GpuState& gpu, const std::string& what,
                          const std::optional<std::string>& library) {
  return {.code = Code::wrong_result,
          .subject = the_gpu(gpu.position),
          .title = gpu.name() + " computed a wrong result",
          .evidence = {fmt::format("{} differs from its reference{}", what,
                                   library ? ", using " + *library : "")},
          .fix = {Advice{"undo any overclock and run again; if it repeats, stop using this GPU"},
                  show_driver_log(facts)}};
}

void check_results(const Facts& facts, const GpuState& gpu, Findings& findings) {
  const Device& device = *gpu.model.device;
  const std::size_t before = findings.found.size();
  if (is_wrong(device.kernel_launch))
    findings.add(wrong_result_on(facts, gpu, "the test kernel", std::nullopt));
  for (const Benchmark* benchmark : gpu.benchmarks) {
    if (benchmark->verified == false)
      findings.add(wrong_result_on(facts, gpu, benchmark_label(*benchmark), benchmark->library));
  }
  if (!is_wrong(device.convolution)) return;
  const auto& library = device.convolution->library;
  Diagnosis convolution = wrong_result_on(facts, gpu, "the cuDNN convolution", library);
  // A cuDNN of mixed releases can compute anything, but does not account for the other results.
  if (library && findings.found.size() == before) convolution.related = {the_file(*library)};
  findings.add(std::move(convolution));
}

void check_power_limit(const GpuState& gpu, Findings& findings) {
  if (!gpu.lowered_limit) return;
  const PowerLimit& limit = *gpu.lowered_limit;
  const bool laptop = may_be_laptop(gpu.model);
  Diagnosis finding{.code = Code::power_limit_lowered,
                    .severity = laptop ? Severity::info : Severity::warning,
                    .subject = the_gpu(gpu.position),
                    .title = fmt::format("{} is limited to {:.0f} W, and its default is {:.0f} W",
                                         gpu.name(), limit.watts, limit.default_watts),
                    .evidence = {"it holds a lower clock under heavy load"}};
  const auto requested = gpu.model.device->telemetry.requested_power_limit_w;
  if (laptop) {
    finding.fix = {Advice{"a laptop sets this itself: plug it in and choose its performance mode"}};
  } else if (requested > limit.watts + 1) {
    finding.evidence.push_back(fmt::format(
        "nvidia-smi asks for {:.0f} W, so the limit comes from outside the driver", *requested));
    finding.fix = {
        Advice{"raise the power cap in the server's BMC or firmware, or ask its owner to"}};
  } else {
    Steps steps{gpu.root_smi({"-pl", fmt::format("{:.0f}", limit.default_watts)})};
    if (!requested)
      steps.emplace_back(
          Advice{"if that changes nothing, the server's BMC or firmware sets the limit"});
    finding.fix = steps;
  }
  findings.add(std::move(finding));
}

void check_slowdown(const GpuState& gpu, Findings& findings) {
  if (!gpu.slowdown) return;
  const Slowdown& slowdown = *gpu.slowdown;
  std::vector<std::string> state{"reports " + slowdown.reason};
  if (slowdown.temperature_c) state.push_back(fmt::format("at {} C", *slowdown.temperature_c));
  if (slowdown.under_load && slowdown.clock_mhz)
    state.push_back(fmt::format("while holding {:.0f} MHz", *slowdown.clock_mhz));
  std::string_view cause = slowdown.is_heat() ? "heat" : "a hardware signal";
  if (slowdown.reason == "hw_power_brake") cause = "its power supply's brake signal";
  const bool by_design = may_be_laptop(gpu.model) && slowdown.reason != "hw_thermal";
  findings.add(
      {.code = Code::thermal_throttle,
       .severity = by_design ? Severity::info : Severity::warning,
       .subject = the_gpu(gpu.position),
       .title = fmt::format("{} is slowed by {}", gpu.name(), cause),
       .evidence = {join(state, " ")},
       .fix = {Advice{slowdown.is_heat() ? "check the fans, the airflow and the heat sink"
                                         : "check the power supply, its cables and the cooling"},
               gpu.smi({"-q", "-d", "TEMPERATURE,PERFORMANCE"})}});
}

void check_recovery(const GpuState& gpu, Findings& findings) {
  std::optional<RecoveryAction> action;
  for (const Telemetry* state : gpu.readings()) {
    if (state->recovery_action) action = from_name<RecoveryAction>(*state->recovery_action);
  }
  if (action.value_or(RecoveryAction::none) == RecoveryAction::none) return;
  std::string_view need = "a reset";
  Fix fix =
      Fix{Advice{"stop every job on it first"}, gpu.root_smi({"-r"})}.otherwise({Advice{"reboot"}});
  if (action == RecoveryAction::reboot) {
    need = "a reboot of the machine";
    fix = {Advice{"stop its jobs and reboot"}};
  } else if (action == RecoveryAction::drain_p2p) {
    need = "its traffic with other GPUs stopped";
    fix = {Advice{"stop every job that uses it with other GPUs, then check again"}};
  } else if (action == RecoveryAction::recover_imex) {
    need = "its IMEX domain recovered";
    fix = {Advice{"stop its jobs, and restart nvidia-imex on every node of the domain"}};
  }
  findings.add({.code = Code::gpu_fault,
                .subject = the_gpu(gpu.position),
                .title = fmt::format("{} needs {}", gpu.name(), need),
                .evidence = {"the driver gives its recovery action as " + to_name(*action)},
                .fix = std::move(fix)});
}

void check_busy(const Facts& facts, const GpuState& gpu, Findings& findings) {
  // In pasted output the work on the GPU is the user's own, and a watch measures nothing.
  if (!gpu.busy || facts.source != Source::probe || facts.process) return;
  const Telemetry& state = gpu.model.device->telemetry;
  std::vector<std::string> signs;
  if (state.compute_processes > 0)
    signs.push_back(fmt::format("compute processes: {}", *state.compute_processes));
  if (state.utilization_percent)
    signs.push_back(fmt::format("utilisation: {}%", *state.utilization_percent));
  if (state.memory_used_bytes)
    signs.push_back(fmt::format("memory in use: {} MiB", *state.memory_used_bytes >> 20));
  const bool measured = !gpu.benchmarks.empty();
  findings.add({.code = Code::gpu_busy,
                .severity = measured ? Severity::warning : Severity::info,
                .subject = the_gpu(gpu.position),
                .title = fmt::format("{} is in use, so {}", gpu.name(),
                                     measured ? "its figures may be low" : "it was not measured"),
                .evidence = {join(signs, ", ")},
                .fix = {Advice{measured ? "measure again when it is free"
                                        : "run again when it is free, or insist with --force"}}});
}

}  // namespace

void check_health(const Facts& facts, const Tables& tables,
                  const std::vector<Explanation>& explanations, Findings& findings) {
  const std::vector<GpuState> gpus = gpu_states(facts, tables.datasheets);
  for (const GpuState& gpu : gpus) {
    check_results(facts, gpu, findings);
    check_memory(gpu, findings);
    check_recovery(gpu, findings);
    check_slowdown(gpu, findings);
    check_power_limit(gpu, findings);
    check_busy(facts, gpu, findings);
    check_speed(facts, gpu, explanations, findings);
    check_pcie(gpu, findings);
    check_replays(gpu, findings);
  }
  check_links(facts, gpus, findings);
  check_stress_finished(facts, gpus, findings);
}

}  // namespace gpucheck
