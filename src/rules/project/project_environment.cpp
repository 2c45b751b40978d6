#include "rules/project/project_environment.hpp"

#include "base/strings.hpp"
#include "knowledge/builds.hpp"
#include "knowledge/packages.hpp"
#include "knowledge/pins.hpp"
#include "knowledge/support.hpp"
#include "model/machine.hpp"
#include "rules/consequences.hpp"
#include "rules/frameworks/framework_check.hpp"
#include "rules/frameworks/frameworks.hpp"
#include "rules/frameworks/install.hpp"
#include "rules/packages/fix_limits.hpp"
#include "rules/project/edits.hpp"
#include "rules/system/system_libraries.hpp"
#include "rules/system/toolkit.hpp"

namespace gpucheck {
namespace {

/// A container has the machine's driver and GPUs, and nothing else of it.
void enter_image(Facts& facts, const ProjectImage& image) {
  const bool from_windows = is_windows(facts) || facts.host.wsl == true;
  facts.host = {
      .os = to_name(Os::gnu_linux), .architecture = facts.host.architecture, .wsl = from_windows};
  facts.toolkits.clear();
  facts.libraries.clear();
  // The base flavour has the runtime, but not cuBLAS.
  if (!image.cuda || (image.flavour != "runtime" && image.flavour != "devel")) return;
  facts.toolkits.push_back({.version = *image.cuda, .active = image.flavour == "devel"});
  if (!image.cudnn) return;
  facts.libraries.push_back({.name = "cudnn",
                             .version = image.cudnn,
                             .origin = to_name(Origin::system),
                             .loads = true,
                             .cuda = Version{image.cuda->major()}});
}

/// Where nothing may be missing from the list, it needs the wheels that a framework depends on.
void add_implied_wheels(Facts& facts, const Tables& tables) {
  auto& packages = facts.python->packages;
  for (const Framework& framework : facts.frameworks) {
    if (framework.gpu_build == false || is_windows(facts)) continue;
    const FrameworkBuild* build = matching_builds(framework, facts, tables).front();
    if (build == nullptr || build->cuda.major() < first_cuda_with_wheels ||
        !(build->bundles || (build->extras && framework.with_wheels == true)))
      continue;
    const auto cudnn = build->cudnn && build->cudnn_floats
                           ? tables.cuda.newest_cudnn(build->cudnn->major(), build->cuda)
                           : build->cudnn;
    for (const auto& [library, version] :
         {std::pair("cudart", std::optional(build->cuda)), std::pair("cudnn", cudnn)}) {
      const std::string name = wheel_name(*cuda_library(library), build->cuda.major());
      if (version && find_package(packages, name) == nullptr)
        packages.push_back({name, version->str()});
    }
  }
}

Facts environment_of(const Facts& machine, const Project& project, const Tables& tables) {
  Facts facts{.source = Source::description,
              .host = {.os = machine.host.os,
                       .distribution = machine.host.distribution,
                       .architecture = machine.host.architecture,
                       .wsl = machine.host.wsl,
                       .jetson = machine.host.jetson,
                       .l4t = machine.host.l4t,
                       .environment = machine.host.environment},
              .driver = {.version = machine.driver.version, .cuda = machine.driver.cuda},
              .devices = machine.devices,
              .toolkits = machine.toolkits,
              .projects = {project}};
  for (Library library : machine.libraries) {
    library.dependencies.clear();
    if (library.loads && library.origin != Origin::wheel)
      facts.libraries.push_back(std::move(library));
  }
  // The machine's own faults are reported once, and must not hide the project's.
  if (machine.driver.init_result == 0) facts.driver.init_result = 0;
  if (project.image) enter_image(facts, *project.image);
  PythonEnvironment& python = facts.python.emplace();
  python.version = project.python;
  for (const ProjectPackage& entry : project.packages) {
    python.packages.push_back(entry.package);
    if (entry.wanted_by) python.pins.push_back({*entry.wanted_by, entry.package.name});
  }
  for (Framework framework : machine.frameworks) {
    if (std::exchange(framework.project, {}) == project.file)
      facts.frameworks.push_back(std::move(framework));
  }
  // With no framework, the image is there for a program that uses its CUDA.
  if (project.image && facts.frameworks.empty() && !facts.toolkits.empty())
    facts.toolkits.front().active = true;
  const bool wants_gpu = !facts.devices.empty() || driver_cuda(facts, tables.cuda) ||
                         (project.image && project.image->cuda);
  python.packages_complete = project.complete && wants_gpu;
  const auto borrows = [&](const Framework& framework) {
    return framework.gpu_build != false && !brings_own_libraries(framework, facts, tables);
  };
  if (python.packages_complete && std::ranges::any_of(facts.frameworks, borrows))
    add_implied_wheels(facts, tables);
  return facts;
}

void check_python(const Facts& facts, const Project& project, const Tables& tables,
                  Findings& findings) {
  for (const Framework& framework : facts.frameworks) {
    const FrameworkBuild* row = matching_builds(framework, facts, tables).front();
    if (row == nullptr || !framework.version || framework.installer == Installer::conda) continue;
    FrameworkBuild build = *row;
    if (framework.with_wheels != true) build.extras.reset();
    const auto obstacle = python_obstacle(build, facts);
    if (!obstacle || project.python_assumed) continue;
    findings.add({Code::python_unsupported,
                  Severity::error,
                  the_package(framework.name),
                  fmt::format("{} {} cannot be installed on Python {}: {}",
                              framework.package.value_or(framework.name), *framework.version,
                              *project.python, *obstacle),
                  {},
                  Fix(other_build(framework, row, facts, tables))
                      .otherwise({Advice{"use a Python that it has wheels for"}})});
  }
}

void check_indexes(const Facts& facts, const Project& project, const Tables& tables,
                   Findings& findings) {
  for (const Framework& framework : facts.frameworks) {
    const ProjectPackage* entry = entry_named(project, framework.package.value_or(""));
    if (entry == nullptr || !entry->lacks_index) continue;
    const Package& package = entry->package;
    const FrameworkBuild* row = matching_builds(framework, facts, tables).front();
    Action fix = Advice{
        "give pip the page of that build with --find-links, or its index with --extra-index-url"};
    if (row != nullptr && row->index && package.version.ends_with("+" + row->tag))
      fix = Install{.packages = {{package.name, package.version}}, .index = row->index};
    findings.add({Code::index_missing,
                  Severity::warning,
                  the_package(framework.name),
                  fmt::format("pip will not find {} {}", package.name, package.version),
                  {"only an index on a line of its own, or on pip's command line, counts"},
                  {fix}});
  }
}

void check_companions(const Facts& facts, const Project& project, Findings& findings) {
  for (const ProjectPackage& entry : project.packages) {
    const Framework* framework =
        entry.pin ? find_by(facts.frameworks, entry.pin->on, &Framework::name) : nullptr;
    const auto release =
        Version::parse_prefix(framework != nullptr ? framework->version.value_or("") : "");
    if (!release || allows(*entry.pin, *release)) continue;
    const std::string& name = entry.package.name;
    findings.add(
        {Code::framework_package_conflict,
         Severity::error,
         the_package(name),
         fmt::format("{} {} needs {}{}, not {}", name, entry.package.version, entry.pin->on,
                     entry.pin->versions, *release),
         {},
         {Install{{{name}}, from_conda(entry.package) ? Repository::conda : Repository::pypi}}});
  }
}

bool is_of_family(const Facts& facts, std::string_view family, const Tables& tables) {
  return !facts.devices.empty() && std::ranges::all_of(facts.devices, [&](const Device& device) {
    const auto candidates = look_up_gpu(tables.gpu_names, device.name.value_or("")).candidates;
    return !candidates.empty() && std::ranges::any_of(tables.gpu_names, [&](const GpuFamily& row) {
      return row.family == family && includes(row.names, candidates.front().name);
    });
  });
}

/// nvidia/cuda asks the container runtime for a driver of its own CUDA, or for a data-centre GPU.
void check_image_against_driver(const Facts& facts, const Version& cuda, const Tables& tables,
                                Findings& findings) {
  const auto level = driver_cuda(facts, tables.cuda);
  if (!level || !level->surely_older_than(cuda.first(2))) return;
  if (level->major() + 1 >= cuda.major() && is_of_family(facts, "Tesla", tables)) {
    for (Diagnosis& fault : findings.found) {
      if (fault.code != Code::driver_too_old || fault.severity != Severity::error) continue;
      fault.severity = Severity::warning;
      fault.evidence.emplace_back(
          "the image's cuda-compat libraries bridge this on a data-centre GPU with a long-term "
          "driver branch");
    }
    return;
  }
  // Images up to this one list GeForce among the exceptions, within their major.
  const Version last_lenient{12, 4};
  const Version first_confirmed{12, 8};
  const bool same_major = level->major() == cuda.major();
  if (same_major && (cuda.first(2) <= last_lenient || !is_of_family(facts, "GeForce", tables)))
    return;
  findings.add(
      {Code::driver_too_old,
       same_major && cuda < first_confirmed ? Severity::warning : Severity::error,
       the_toolkit(),
       fmt::format("a container of CUDA {} does not start on {}", cuda.first(2),
                   describe_driver(facts, tables.cuda)),
       {fmt::format("NVIDIA's container runtime says \"unsatisfied condition: cuda>={}\"",
                    cuda.first(2))},
       {Advice{fmt::format("upgrade the driver to one for which nvidia-smi shows CUDA {} or newer",
                           cuda.first(2))}},
       {.needed = cuda.first(2), .found = level}});
}

}  // namespace

ProjectVerdict judge_project(const Facts& machine, const Project& project, const Tables& tables) {
  ProjectVerdict verdict{environment_of(machine, project, tables)};
  const Facts& facts = verdict.environment;
  Findings& findings = verdict.findings;
  check_python(facts, project, tables, findings);
  check_indexes(facts, project, tables, findings);
  check_companions(facts, project, findings);
  verdict.outlooks = check_frameworks(facts, tables, findings);
  if (project.image && project.image->cuda) {
    Findings image;
    check_toolkit(facts, tables, image);
    check_system_libraries(facts, tables, image);
    // The check of the image says this better.
    std::erase_if(image.found, [](const Diagnosis& fault) {
      return fault.severity == Severity::info || fault.code == Code::driver_too_old;
    });
    findings.take(std::move(image));
    check_image_against_driver(facts, *project.image->cuda, tables, findings);
  }
  // With no GPU in sight, a CPU build is a choice.
  if (facts.devices.empty() && !driver_cuda(facts, tables.cuda) &&
      !(project.image && project.image->cuda)) {
    std::erase_if(findings.found,
                  [](const Diagnosis& fault) { return fault.code == Code::framework_cpu_only; });
  }
  keep_causes(findings);
  limit_installs(findings, facts, tables);
  return verdict;
}

}  // namespace gpucheck
