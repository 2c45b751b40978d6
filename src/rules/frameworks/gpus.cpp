#include <utility>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/builds.hpp"
#include "knowledge/coverage.hpp"
#include "knowledge/packages.hpp"
#include "knowledge/support.hpp"
#include "rules/frameworks/framework_check.hpp"
#include "rules/frameworks/install.hpp"
#include "rules/frameworks/supply.hpp"

// A framework against the driver, the GPUs and the compiler.
namespace gpucheck {
namespace {

/// Whether the table's list of targets can be trusted for this very build and GPU.
bool list_is_certain(const FrameworkCheck& check, const Version& gpu) {
  const FrameworkBuild& build = *check.build;
  const std::string version = check.framework.version.value_or("");
  if (check.framework.installer == Installer::conda || contains(version, "dev") ||
      contains(version, "a0"))
    return false;
  const Architecture* row = check.tables.cuda.architecture(gpu);
  const bool too_new = row != nullptr && row->too_new_for(build.cuda);
  // No CUDA can hold machine code for a GPU that came after it.
  if (too_new && build.ptx.empty()) return true;
  const bool ptx_could_serve =
      too_new ||
      (row == nullptr && gpu > check.tables.cuda.architectures.back().compute_capability);
  if (ptx_could_serve) return check.as_sure_as("ptx") == Severity::error;
  // The lists are those of the Linux wheels, and Windows ones keep some older GPUs.
  return !is_windows(check.facts) && check.as_sure_as("cubins") == Severity::error;
}

/// Past the tables, a driver that was needed stays needed.
std::optional<Diagnosis> check_needed_driver(const FrameworkCheck& check) {
  const FrameworkBuild* known = check.consumer.cuda ? nullptr : last_known_build(check);
  if (known == nullptr) return check_driver_for(check.consumer, check.facts, check.tables.cuda);
  Consumer consumer = check.consumer;
  consumer.cuda = cuda_series(known->cuda);
  auto fault = check_driver_for(consumer, check.facts, check.tables.cuda);
  if (!fault || fault->severity != Severity::error) return fault;
  fault->title = fmt::format("{} needs CUDA {} or later, which {} cannot run", consumer.name,
                             *consumer.cuda, describe_driver(check.facts, check.tables.cuda));
  fault->evidence = {fmt::format("{} {}, the newest that I know, was built with CUDA {}",
                                 known->package, known->last, known->cuda)};
  return fault;
}

/// And a GPU that was dropped stays dropped.
std::optional<Diagnosis> check_still_dropped(const FrameworkCheck& check, const Device& gpu) {
  const FrameworkBuild* known = last_known_build(check);
  if (known == nullptr) return std::nullopt;
  const CudaTables& tables = check.tables.cuda;
  const Version& capability = *gpu.compute_capability;
  const Architecture* row = tables.architecture(capability);
  Diagnosis fault = no_code_for(check.consumer, gpu, check.facts, tables);
  const DeviceCode code = listed_code(*known, check.facts, tables);
  const auto is_newer = [&](const std::string& target) {
    return Version::parse_prefix(target) > Version::parse(target_name(capability));
  };
  if (row != nullptr && row->dropped_by(known->cuda)) {
    fault.severity = severity_by(row->unverified, "last_cuda");
  } else if (known->min_compute_capability > capability) {
    fault.severity = severity_by(known->unverified, "min_compute_capability");
  } else if (!code.cubins.empty() && std::ranges::all_of(code.cubins, is_newer)) {
    // The lists are those of the Linux wheels.
    fault.severity =
        is_windows(check.facts) ? Severity::warning : severity_by(known->unverified, "cubins");
  } else {
    return std::nullopt;
  }
  fault.evidence = {fmt::format("{} {}, the newest such build that I know, has dropped that GPU",
                                known->package, known->last)};
  return fault;
}

std::optional<Diagnosis> check_listed_limits(const FrameworkCheck& check, const Device& gpu) {
  if (auto dropped = check_gpu_dropped(check.consumer, gpu, check.facts, check.tables.cuda))
    return dropped;
  if (check.build == nullptr) return check_still_dropped(check, gpu);
  Diagnosis fault = no_code_for(check.consumer, gpu, check.facts, check.tables.cuda);
  if (const auto& oldest = check.build->min_compute_capability;
      oldest && gpu.compute_capability < oldest) {
    fault.severity = check.as_sure_as("min_compute_capability");
    fault.evidence = {fmt::format("it needs compute capability {} or newer", *oldest)};
    return fault;
  }
  const auto& newest = check.build->max_compute_capability;
  if (!newest || gpu.compute_capability <= newest) return std::nullopt;
  fault.evidence = {fmt::format("it runs on compute capability {} at most", *newest)};
  return fault;
}

/// Whatever its targets, it has no machine code for a generation that came after its CUDA.
std::optional<Diagnosis> check_predates(const FrameworkCheck& check, const Device& gpu) {
  const Architecture* first = check.tables.cuda.architecture({gpu.compute_capability->major(), 0});
  if (check.build != nullptr || first == nullptr || !first->too_new_for(*check.consumer.cuda))
    return std::nullopt;
  Diagnosis fault = no_code_for(check.consumer, gpu, check.facts, check.tables.cuda);
  fault.severity = Severity::warning;
  fault.evidence = {fmt::format("CUDA {} predates that GPU, so it runs only if it holds PTX",
                                *check.consumer.cuda)};
  return fault;
}

Findings check_listed_code(const FrameworkCheck& check, const Device& gpu) {
  if (auto fault = check_listed_limits(check, gpu)) return {{std::move(*fault)}};
  if (check.kind.compiles) return {};
  if (auto fault = check_predates(check, gpu)) return {{std::move(*fault)}};
  const CudaTables& tables = check.tables.cuda;
  const auto has_code =
      check.build != nullptr ? has_code_for(*check.build, gpu, check.facts, tables) : std::nullopt;
  if (!has_code)
    return {
        .skipped = {{"GPU code of " + check.consumer.name, "its targets are not in my tables"}}};

  Findings findings;
  if (const DeviceCode code = listed_code(*check.build, check.facts, tables);
      !code.cubins.empty()) {
    check_device_code(check.consumer, {code}, gpu, check.facts, tables, findings);
    findings.skipped.clear();  // What a list leaves out is not worth a word of its own.
  } else if (!*has_code) {
    findings.add(no_code_for(check.consumer, gpu, check.facts, tables));
    findings.found.back().evidence = {
        fmt::format("CUDA {} predates that GPU, and the build has no PTX", check.build->cuda)};
  }
  for (Diagnosis& fault : findings.found) {
    if (list_is_certain(check, *gpu.compute_capability)) continue;
    fault.severity = Severity::warning;
    fault.evidence.emplace_back("that list is not confirmed for this very build");
  }
  return findings;
}

std::optional<Diagnosis> check_compiler_at_run_time(const FrameworkCheck& check,
                                                    const Device& gpu) {
  const auto& nvrtc = check.outlook.cuda;
  // Within a generation, code for its first GPU runs on the later ones.
  const Architecture* first = check.tables.cuda.architecture({gpu.compute_capability->major(), 0});
  if (!includes(check.kind.opens, "nvrtc") || !nvrtc || first == nullptr ||
      !first->too_new_for(*nvrtc))
    return std::nullopt;
  Diagnosis fault{
      .code = Code::toolkit_gpu_unsupported,
      .subject = check.consumer.subject,
      .title = fmt::format("{} compiles its kernels with NVRTC {}, but {} needs {} or newer",
                           check.consumer.name, *nvrtc, describe(gpu), first->first_cuda),
      .fix = {Advice{
          fmt::format("install CUDA {} or a later {}.x", first->first_cuda, nvrtc->major())}},
      .details = {
          .needed = first->first_cuda, .found = nvrtc, .device = position_of(gpu, check.facts)}};
  const Toolkit* toolkit = active_toolkit(check.facts);
  if (toolkit != nullptr && toolkit->version.agrees_with(*nvrtc)) fault.harms = {the_toolkit()};
  const std::string wheel = wheel_name(*cuda_library("nvrtc"), nvrtc->major());
  if (nvrtc->major() != first->first_cuda.major()) {
    fault.fix = check.consumer.other_build;
  } else if (find_package(packages_of(check.facts), wheel) != nullptr ||
             (check.build != nullptr && check.build->extras)) {
    fault.fix = {Install{
        {{.name = wheel, .at_least = first->first_cuda, .below = Version{nvrtc->major() + 1}}}}};
  }
  return fault;
}

/// PyTorch takes CUDA_HOME before the nvcc on PATH.
const Toolkit* extension_toolkit(const Facts& facts) {
  for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
    for (const Toolkit& toolkit : facts.toolkits) {
      const auto home = variable(facts, name);
      if (home && toolkit.path && same_folder(*home, *toolkit.path)) return &toolkit;
    }
  }
  return active_toolkit(facts);
}

std::optional<Diagnosis> check_rejected_ptx(const FrameworkCheck& check, const Device& gpu) {
  if (check.build == nullptr || !ptx_fails_on(*check.build, gpu)) return std::nullopt;
  // Someone else's build of the same release, with a later CUDA, needs no PTX.
  const Architecture* row = check.tables.cuda.architecture(*gpu.compute_capability);
  if (row != nullptr && !row->too_new_for(*check.consumer.cuda)) return std::nullopt;
  return Diagnosis{
      Code::no_kernel_image,
      Severity::warning,
      check.consumer.subject,
      fmt::format("{} has no machine code for {}, and the driver may reject its PTX",
                  check.consumer.name, describe(gpu)),
      {"users of such GPUs report CUDA_ERROR_INVALID_PTX, with new drivers too"},
      {Advice{fmt::format("use NVIDIA's {} container from NGC, or build it for this GPU",
                          check.kind.title)}},
      {.device = position_of(gpu, check.facts)}};
}

Findings faults_on(const FrameworkCheck& check, const Device& gpu) {
  Findings findings;
  if (!check.framework.device_code.empty()) {
    check_device_code(check.consumer, check.framework.device_code, gpu, check.facts,
                      check.tables.cuda, findings);
  } else if (check.consumer.cuda) {
    findings = check_listed_code(check, gpu);
  } else {
    findings.add_if(check_still_dropped(check, gpu));
  }
  findings.add_if(check_compiler_at_run_time(check, gpu));
  if (findings.found.empty()) findings.add_if(check_rejected_ptx(check, gpu));
  if (findings.found.empty()) findings.add_if(check_cudnn_on(check, gpu));
  return findings;
}

/// A GPU that the framework cannot use, such as a display card, need not stop it using the others.
void offer_other_gpus(const FrameworkCheck& check, const std::vector<Version>& usable,
                      Diagnosis& fault) {
  std::vector<std::string> names;
  std::vector<std::string> uuids;
  for (const Device& device : check.facts.devices) {
    if (!device.compute_capability || !includes(usable, *device.compute_capability)) continue;
    if (!includes(names, describe(device))) names.push_back(describe(device));
    uuids.push_back(device.uuid.value_or(""));
  }
  fault.severity = Severity::warning;
  fault.evidence.push_back("this does not affect " + join(names, " or "));
  // CUDA and nvidia-smi number the GPUs differently, so an index could name the wrong one.
  Fix fix{
      includes(uuids, "")
          ? Action(Advice{"set CUDA_VISIBLE_DEVICES to the other GPUs' UUIDs, from nvidia-smi -L"})
          : Action(SetVariable{"CUDA_VISIBLE_DEVICES", join(uuids, ",")})};
  if (!suitable_builds(check.facts, check.tables, check.kind.name).empty()) {
    Steps& steps = fault.fix.alternatives.front();
    steps.emplace(steps.begin(), Advice{"to use this GPU too:"});
    fix.otherwise_any_of(fault.fix);
  }
  fault.fix = std::move(fix);
}

}  // namespace

void check_driver_and_gpus(FrameworkCheck& check) {
  const auto too_old = check_needed_driver(check);
  check.findings.add_if(too_old);
  // Its other build, which that fix installs, suits the GPUs too.
  if (too_old && too_old->severity == Severity::error) return;

  Findings faults;
  std::vector<Version> usable;
  for (const Device* gpu : distinct_gpus(check.facts)) {
    Findings own = faults_on(check, *gpu);
    if (own.found.empty()) usable.push_back(*gpu->compute_capability);
    faults.take(std::move(own));
  }
  for (Diagnosis& fault : faults.found) {
    if (!usable.empty()) offer_other_gpus(check, usable, fault);
  }
  check.findings.take(std::move(faults));
}

void check_extension_builds(FrameworkCheck& check) {
  const Toolkit* toolkit = extension_toolkit(check.facts);
  const auto& cuda = check.consumer.cuda;
  if (!check.kind.builds_extensions || toolkit == nullptr || !cuda ||
      toolkit->version.major() == cuda->major())
    return;
  Diagnosis fault{
      .code = Code::toolkit_framework_mismatch,
      .severity = Severity::warning,
      .subject = check.consumer.subject,
      .title = fmt::format("{} cannot build CUDA extensions: it has CUDA {} and nvcc is {}",
                           check.consumer.name, *cuda, toolkit->version.first(2)),
      .details = {.needed = cuda, .found = toolkit->version}};
  if (toolkit->nvcc) fault.evidence = {"nvcc is " + *toolkit->nvcc};
  fault.evidence.emplace_back("this does not keep it from running");
  for (const Toolkit& other : check.facts.toolkits) {
    if (!other.path || !other.nvcc || other.version.major() != cuda->major()) continue;
    fault.fix = {SetVariable{"CUDA_HOME", other.path}};
    return check.findings.add(std::move(fault));
  }
  fault.fix = {Advice{fmt::format(
      "to build extensions, install the CUDA {} toolkit and point CUDA_HOME at it", *cuda)}};
  const auto version = check.version();
  const FrameworkBuild* best = nullptr;
  for (const FrameworkBuild* build : suitable_builds(check.facts, check.tables, check.kind.name)) {
    if (build->cuda.major() != toolkit->version.major()) continue;
    if (best == nullptr || (version && build->covers(*version) && !best->covers(*version)))
      best = build;
  }
  if (best != nullptr) {
    Steps steps{Advice{fmt::format("use a build for CUDA {}:", best->cuda.major())}};
    append(steps, install_build(check.facts, check.tables, *best, &check.framework));
    fault.fix.otherwise(steps);
  }
  check.findings.add(std::move(fault));
}

}  // namespace gpucheck
