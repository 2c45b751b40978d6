#include "rules/health/acceptance.hpp"

#include <algorithm>
#include <array>

#include "base/strings.hpp"
#include "model/machine.hpp"
#include "rules/fixes.hpp"

namespace gpucheck {
namespace {

constexpr std::array hardware_codes{
    Code::wrong_result,   Code::memory_errors,    Code::gpu_fault,           Code::link_degraded,
    Code::below_expected, Code::thermal_throttle, Code::power_limit_lowered, Code::pcie_degraded};

/// An NVSwitch's events carry its own PCI address, which is no GPU's.
bool is_of_a_switch(const Finding& finding, const Facts& facts) {
  if (finding.code != code_name(Code::link_degraded)) return false;
  const auto is_its_subject = [&](const Device& gpu) {
    return finding.subject == the_gpu(position_of(gpu, facts));
  };
  return std::ranges::none_of(facts.devices, is_its_subject) &&
         !(facts.host.pci_gpus &&
           includes_by(*facts.host.pci_gpus, finding.subject.name, &PciGpu::address));
}

bool is_about(const Finding& finding, int position, const Facts& facts) {
  if (finding.subject == the_gpu(position) || finding.details.device == position) return true;
  if (is_of_a_switch(finding, facts)) return true;
  // A fault that is tied to no GPU may be any GPU's.
  return finding.subject.kind != SubjectKind::gpu && !finding.details.device &&
         finding.code == code_name(Code::gpu_fault);
}

bool speed_was_judged(const Report& report, int position) {
  return std::ranges::any_of(report.explanations, [&](const Explanation& one) {
    return one.device == position && one.verdict != SpeedVerdict::not_judged &&
           is_tuned_gemm(report.facts.benchmarks.at(static_cast<std::size_t>(one.benchmark)));
  });
}

std::string limits_of_acceptance(const Report& report, const StressRun& run) {
  std::vector<std::string> gaps;
  if (!speed_was_judged(report, run.device)) gaps.emplace_back("its speed could not be judged");
  if (!run.after) gaps.emplace_back("its heat and error counters could not be read");
  return gaps.empty() ? "nothing to do" : "no fault was found, but " + join(gaps, ", and ");
}

void check_still_there(const Facts& facts, const GpuState& gpu, Findings& findings) {
  const bool answered_before = gpu.model.device->telemetry.temperature_c.has_value();
  if (gpu.stress == nullptr || !gpu.stress->finished || gpu.stress->after || !answered_before ||
      facts.interrupted)
    return;
  findings.add({.code = Code::gpu_fault,
                .severity = Severity::warning,
                .subject = the_gpu(gpu.position),
                .title = gpu.name() + " stopped answering after the run",
                .evidence = {"NVML gave its state before the run, and not after it"},
                .fix = {gpu.smi({"-q"}), show_driver_log(facts)}});
}

Acceptance sum_up(const Report& report, const StressRun& run) {
  Acceptance result{.device = run.device};
  Severity worst = Severity::info;
  for (const Finding& finding : report.findings) {
    const auto code = code_named(finding.code);
    if (!code || !includes(hardware_codes, *code) || finding.severity == Severity::info ||
        !is_about(finding, run.device, report.facts))
      continue;
    worst = std::min(worst, finding.severity);
    add_once(result.codes, finding.code);
  }
  const bool broke_off =
      std::ranges::count(report.facts.failures, run.device, &ProbeFailure::device) > 0;
  if (worst == Severity::error) {
    result.verdict = GpuVerdict::reject;
    result.action = "take it out of use, and follow the fix above";
  } else if (worst == Severity::warning || broke_off) {
    result.verdict = GpuVerdict::investigate;
    result.action = broke_off ? "a test crashed or hung on it: follow the fix above, then run again"
                              : "follow the fix above, then run again";
  } else if (!run.finished) {
    result.action = "remove the cause given under Skipped, then run again";
  } else {
    result.verdict = GpuVerdict::accept;
    result.action = limits_of_acceptance(report, run);
  }
  return result;
}

}  // namespace

void check_stress_finished(const Facts& facts, const std::vector<GpuState>& gpus,
                           Findings& findings) {
  if (facts.stressed && facts.stress_runs.empty()) {
    findings.add({.code = Code::stress_incomplete,
                  .title = "no GPU was tested",
                  .evidence = {"CUDA lists none"},
                  .fix = {Advice{"get CUDA to see a GPU, and run gpucheck stress again"}}});
  }
  const bool any = std::ranges::any_of(facts.stress_runs, &StressRun::finished);
  for (const GpuState& gpu : gpus) {
    check_still_there(facts, gpu, findings);
    // A crash or a hang has its own finding.
    if (gpu.stress == nullptr || gpu.stress->finished ||
        std::ranges::count(facts.failures, gpu.position, &ProbeFailure::device) > 0)
      continue;
    Diagnosis diagnosis{.code = Code::stress_incomplete,
                        .severity = any ? Severity::warning : Severity::error,
                        .subject = the_gpu(gpu.position),
                        .title = gpu.name() + " was not tested in full",
                        .fix = {Advice{"remove that cause, and run gpucheck stress again"}}};
    for (const Skipped& skip : facts.unmeasured) {
      if (skip.topic == CheckTopic::benchmark && skip.device.value_or(gpu.position) == gpu.position)
        add_once(diagnosis.evidence, skip.reason);
    }
    findings.add(std::move(diagnosis));
  }
}

std::vector<Acceptance> accept_or_reject(const Report& report) {
  std::vector<Acceptance> all;
  all.reserve(report.facts.stress_runs.size());
  for (const StressRun& run : report.facts.stress_runs) all.push_back(sum_up(report, run));
  return all;
}

}  // namespace gpucheck
