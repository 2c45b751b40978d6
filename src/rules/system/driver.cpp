#include "rules/system/driver.hpp"

#include "base/strings.hpp"
#include "knowledge/support.hpp"
#include "rules/fixes.hpp"
#include "rules/system/driver_causes.hpp"

namespace gpucheck {
namespace {

using cause::Cause;

Diagnosis no_gpu(const Facts& facts) {
  Steps fix;
  if (facts.host.wsl == true)
    fix.emplace_back(Advice{"if Windows has one, install its NVIDIA driver there and use WSL 2"});
  if (facts.host.container == true)
    fix.emplace_back(
        Advice{"if the host has one, start the container with " + cause::gpu_option(facts)});
  if (is_windows(facts))
    fix.emplace_back(Advice{"if this laptop has one, leave any mode that switches it off"});
  fix.emplace_back(Advice{"where none is expected, pass --ignore no-gpu"});
  return {.code = Code::no_gpu,
          .severity = Severity::warning,
          .title = "no NVIDIA GPU was found",
          .evidence = {facts.host.pci_gpus ? "none is on the PCI bus, and no driver is running"
                                           : "no NVIDIA driver is running"},
          .fix = fix};
}

Cause too_old_for_program(const Facts& facts, const CudaTables& tables) {
  if (facts.driver.init_result != cause::insufficient_driver) return std::nullopt;
  const Toolkit* toolkit = active_toolkit(facts);
  return Diagnosis{
      Code::driver_too_old,
      Severity::error,
      the_driver(),
      fmt::format("{} is too old for the CUDA runtime", describe_driver(facts, tables)),
      cause::init_evidence(facts),
      toolkit != nullptr ? upgrade_driver(facts, tables, toolkit->version)
                         : Steps{Advice{"upgrade the NVIDIA driver"}}};
}

Cause address_space_too_small(const Facts& facts, const CudaTables& /*tables*/) {
  const auto& limit = facts.host.address_space_limit;
  if (!limit || facts.driver.init_result != cause::out_of_memory) return std::nullopt;
  return Diagnosis{.code = Code::harmful_env_var,
                   .subject = the_variable("ulimit -v"),
                   .title = fmt::format(
                       "ulimit -v {} leaves CUDA too little address space to start", *limit / 1024),
                   .evidence = {"cuInit returned 2, out of memory",
                                "CUDA reserves far more addresses than it uses memory"},
                   .fix = {Run{{"ulimit", "-v", "unlimited"}},
                           Advice{"if the shell refuses, start a new one, or lift the limit in "
                                  "limits.conf or the job's settings"}}};
}

void check_other_init_failure(const Facts& facts, const Tables& tables, Findings& findings) {
  const int result = facts.driver.init_result.value_or(0);
  if (facts.source != Source::probe || result == 0) return;
  Diagnosis fault{Code::probe_crashed,
                  Severity::error,
                  the_driver(),
                  fmt::format("{} refused to start", facts.driver.libcuda_path.value_or("libcuda")),
                  cause::init_evidence(facts),
                  read_driver_log(facts, "the driver's log may say why:")};
  if (const StatusCode* status = tables.messages->status("cuda", result)) {
    fault.evidence = {fmt::format("cuInit returned {}: {}", result, status->meaning)};
    Steps& steps = fault.fix.alternatives.front();
    steps.emplace(steps.begin(), Run{{"gpucheck", "explain", std::to_string(result)}});
  }
  findings.add(std::move(fault));
}

void check_compute_modes(const Facts& facts, Findings& findings) {
  // Locking a display card out of CUDA is often deliberate.
  const bool all = std::ranges::all_of(facts.devices, is_prohibited);
  for (const Device& device : facts.devices) {
    if (!is_prohibited(device)) continue;
    const int index = device.index.value_or(0);
    findings.add({Code::devices_hidden,
                  all ? Severity::error : Severity::info,
                  the_gpu(position_of(device, facts)),
                  fmt::format("GPU {} is in the compute mode that prohibits all use", index),
                  {describe(device)},
                  {Run{{"nvidia-smi", "-i", device.pci_bus_id.value_or(std::to_string(index)), "-c",
                        "DEFAULT"},
                       true}}});
  }
}

// A driver that lists a GPU drives it, so this is for a pairing that has only been described.
void check_driver_drives(const Facts& facts, const CudaTables& tables, const Device& gpu,
                         Findings& findings) {
  const Architecture* architecture = tables.architecture(*gpu.compute_capability);
  const auto level = driver_cuda(facts, tables);
  if (architecture == nullptr || architecture->tegra) return;
  if (level && architecture->too_new_for(*level)) {
    const CudaRelease* first = tables.release(architecture->first_cuda);
    const std::string wanted = first != nullptr
                                   ? fmt::format("branch {}", first->driver_branch)
                                   : fmt::format("one for CUDA {}", architecture->first_cuda);
    // Within a family, boards often come out ahead of the toolkit that names them.
    const Architecture* family = tables.architecture(Version{gpu.compute_capability->major(), 0});
    const bool near =
        family != nullptr && family->name == architecture->name && family->first_cuda <= level;
    const bool sure = !near && !includes(architecture->unverified, "first_cuda");
    findings.add(
        {Code::driver_too_old,
         sure ? Severity::error : Severity::warning,
         the_driver(),
         fmt::format("{} is older than {}", describe_driver(facts, tables), describe(gpu)),
         {fmt::format("this GPU is supported from CUDA {}", architecture->first_cuda)},
         {Advice{fmt::format("upgrade the NVIDIA driver to {} or newer", wanted)}},
         {.needed = architecture->first_cuda, .found = level, .device = position_of(gpu, facts)}});
  }
  const auto& last = architecture->last_driver_branch;
  const auto last_level = last ? tables.cuda_of_driver(Version{*last}) : std::nullopt;
  if (level && last_level && last_level->surely_older_than(*level)) {
    findings.add(
        {Code::driver_missing,
         Severity::error,
         the_driver(),
         fmt::format("{} no longer supports {}", describe_driver(facts, tables), describe(gpu)),
         {fmt::format("branch {} is the last for {}", *last, architecture->name)},
         {Advice{fmt::format("install the newest driver of branch {}", *last)}},
         {.device = position_of(gpu, facts)}});
  }
}

void note_limits_of_tables(const Facts& facts, const CudaTables& tables, Findings& findings) {
  for (const Device* gpu : distinct_gpus(facts)) {
    if (tables.architecture(*gpu->compute_capability) != nullptr) continue;
    const bool newer = *gpu->compute_capability > tables.architectures.back().compute_capability;
    findings.skip("GPU support",
                  fmt::format("compute capability {} is {}", *gpu->compute_capability,
                              newer ? "newer than I know" : "not in my tables"));
  }
  const auto& version = facts.driver.version;
  if (version && !facts.driver.cuda && tables.branch_of(*version) == nullptr &&
      version->major() > tables.branches.back().branch) {
    findings.skip("driver's CUDA level", fmt::format("driver {} is newer than I know", *version));
  }
}

void check_why_cuda_fails(const Facts& facts, const Tables& tables, Findings& findings) {
  for (const auto ask :
       {cause::stub, cause::wsl_conflict, cause::compat_conflict, cause::kernel_mismatch,
        cause::container_without_gpu, cause::no_kernel_driver, cause::windows_driver,
        cause::no_libcuda, cause::hidden_by_variable, cause::forbidden_nodes, cause::fabric,
        too_old_for_program, address_space_too_small, cause::uvm, cause::no_device_on_windows,
        cause::no_device}) {
    if (auto found = ask(facts, tables.cuda)) {
      const bool settled = found->severity == Severity::error;
      findings.add(std::move(*found));
      if (settled) return;
    }
  }
  check_other_init_failure(facts, tables, findings);
}

bool libcuda_is_broken(const Facts& facts) {
  const Library* libcuda = loading_library(facts, "cuda");
  return (libcuda != nullptr && libcuda->defect) ||
         (!facts.driver.init_result && std::ranges::any_of(facts.failures, is_in_libcuda));
}

}  // namespace

void check_driver(const Facts& facts, const Tables& tables, Findings& findings) {
  note_limits_of_tables(facts, tables.cuda, findings);
  if (facts.source == Source::inspection) {
    // Binaries are judged for this machine if it was probed, or else for a described one.
    Facts machine = facts;
    machine.source = facts.driver.libcuda_found.has_value() ? Source::probe : Source::description;
    check_driver(machine, tables, findings);
    return;
  }
  if (facts.driver.init_result == 0) {
    check_compute_modes(facts, findings);
    for (const auto ask : {cause::wsl_conflict, cause::kernel_mismatch}) {
      findings.add_if(ask(facts, tables.cuda));
    }
    return;
  }
  if (facts.source == Source::probe && !suggests_gpu(facts) && !cause::driver_answers(facts)) {
    findings.add_if(cause::stub(facts, tables.cuda));
    findings.add(no_gpu(facts));
    return;
  }
  if (!libcuda_is_broken(facts)) check_why_cuda_fails(facts, tables, findings);
  if (facts.source != Source::description) return;
  for (const Device* gpu : distinct_gpus(facts))
    check_driver_drives(facts, tables.cuda, *gpu, findings);
}

std::optional<Code> what_stops_cuda(const Facts& facts, const Tables& tables) {
  if (facts.driver.init_result == 0 && !facts.devices.empty() && facts.devices.front().index)
    return std::nullopt;
  Findings driver;
  check_driver(facts, tables, driver);
  for (const Diagnosis& fault : driver.found) {
    // A driver that is only too old does start, for software that suits it.
    if (fault.code == Code::no_gpu ||
        (fault.severity == Severity::error && fault.code != Code::driver_too_old))
      return fault.code;
  }
  if (facts.source == Source::probe || facts.driver.init_result.value_or(0) != 0)
    return Code::cuda_unavailable;
  return std::nullopt;
}

}  // namespace gpucheck
