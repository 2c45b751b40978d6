#include "rules/frameworks/supply.hpp"

#include "base/strings.hpp"
#include "knowledge/builds.hpp"
#include "knowledge/packages.hpp"
#include "knowledge/support.hpp"
#include "model/vocabulary.hpp"
#include "rules/frameworks/install.hpp"
#include "rules/frameworks/neighbours.hpp"
#include "rules/software/library_fixes.hpp"

namespace gpucheck {
namespace {

/// "CUDA 11", or "CUDA 11.2" where the major alone does not say enough.
std::string cuda_needed(const FrameworkCheck& check, const Version& present) {
  const Version& cuda = *check.consumer.cuda;
  if (check.build != nullptr && check.build->min_cuda)
    return fmt::format("CUDA {} or a later {}.x", *check.build->min_cuda, cuda.major());
  const bool any_minor = cuda.major() != present.major() && check.accepts_cuda({cuda.major(), 0}) &&
                         check.accepts_cuda({cuda.major(), 8});
  return fmt::format("CUDA {}", any_minor ? cuda_series(cuda) : cuda.first(2));
}

Version oldest_cudnn(const FrameworkCheck& check) {
  return check.consumer.cudnn->first(check.kind.cudnn_rule == CudnnRule::minor ? 2 : 1);
}

/// The releases that it accepts, under conda's name.
PackageSpec cudnn_spec(const FrameworkCheck& check) {
  return {.name = "cudnn",
          .at_least = oldest_cudnn(check),
          .below = Version{check.consumer.cudnn->major() + 1}};
}

std::string cudnn_needed(const FrameworkCheck& check) {
  const Version oldest = oldest_cudnn(check);
  const auto& cuda = check.consumer.cuda;
  if (const auto limit = cuda ? cudnn_limit(check.facts, check.tables.cuda, *cuda) : std::nullopt;
      limit && limit->major() == oldest.major() && oldest < *limit) {
    return fmt::format("cuDNN {0}.{1} to {0}.{2}", oldest.major(), oldest.minor(),
                       limit->minor() - 1);
  }
  return oldest.size() < 2 ? fmt::format("cuDNN {}", oldest)
                           : fmt::format("cuDNN {} or a later {}.x", oldest, oldest.major());
}

/// Among the builds for that CUDA: the same release, or else the newest.
const FrameworkBuild* build_for(const FrameworkCheck& check, const Version& cuda,
                                const std::optional<Version>& cudnn) {
  const auto version = check.version();
  const FrameworkBuild* found = nullptr;
  for (const FrameworkBuild* build : suitable_builds(check.facts, check.tables, check.kind.name)) {
    if (build == check.build || !toolkit_serves(*build, cuda, check.tables)) continue;
    if (cudnn && !cudnn_serves(check.kind.cudnn_rule, build->cudnn, *cudnn)) continue;
    if (version && build->covers(*version)) return build;
    if (found == nullptr) found = build;
  }
  return found;
}

/// The way out that keeps the machine's libraries and changes the framework.
Steps change_build(const FrameworkCheck& check, const FrameworkBuild* build, std::string_view kept,
                   bool name_cudnn) {
  if (build == nullptr || check.bundles() || is_jetson(check.facts, check.tables.cuda)) return {};
  FrameworkBuild bare = with_older_alike(*build, check.facts, check.tables);
  const std::string with_cudnn =
      name_cudnn && build->cudnn ? fmt::format(" with cuDNN {}", *build->cudnn) : "";
  const std::string what = tag_in_name(build->package)
                               ? build->package
                               : fmt::format("{} {}", check.kind.title, bare.releases());
  Steps steps{Advice{fmt::format("keep {} and use {}{}:", kept, what, with_cudnn)}};
  bare.extras = bare.extras && check.kind.cpu_by_default ? std::optional(*bare.extras + "-local")
                                                         : std::nullopt;
  append(steps, install_build(check.facts, check.tables, bare, &check.framework));
  return steps;
}

Fix preloading_fix(const FrameworkCheck& check, const Preloading& ways) {
  Fix fix;
  if (ways.by_call)
    fix.otherwise({Advice{
        fmt::format("in Python, call {} before creating a session", *check.kind.preload_call)}});
  if (ways.by_torch)
    fix.otherwise({Advice{"in Python, `import torch` before importing " + check.kind.module}});
  return fix;
}

/// `steps` install wheels, which the framework may have to be told to load.
Steps then_preload(const FrameworkCheck& check, Steps steps) {
  const Fix fix = preloading_fix(check, ways_to_preload(check));
  if (!fix.alternatives.empty()) append(steps, fix.alternatives.front());
  return steps;
}

/// Installing libraries for a build that cannot run here would only trade one error for another.
bool must_change_build(const FrameworkCheck& check) {
  const auto& cuda = check.consumer.cuda;
  if (cuda && driver_runs(check.facts, check.tables.cuda, *cuda) == false) return true;
  const auto gpus = distinct_gpus(check.facts);
  const auto rejects_ptx = [&](const Device* gpu) { return ptx_fails_on(*check.build, *gpu); };
  if (check.build != nullptr && !gpus.empty() && std::ranges::all_of(gpus, rejects_ptx))
    return true;
  return check.build != nullptr && !gpus.empty() && has_commands(check.consumer.other_build) &&
         std::ranges::all_of(gpus, [&](const Device* gpu) {
           return has_code_for(*check.build, *gpu, check.facts, check.tables.cuda) == false;
         });
}

Steps get_cuda(const FrameworkCheck& check, const std::string& needs, const Version& present) {
  const Version& cuda = *check.consumer.cuda;
  if (must_change_build(check)) return {};
  if (check.framework.installer == Installer::conda) {
    Install install{{{cuda.major() >= 12 ? "cuda-libraries" : "cudatoolkit"},
                     {"cuda-version", fmt::format("{}.*", cuda.major())}},
                    Repository::conda};
    // The cuDNN that it finds now is as likely to be for the other CUDA.
    if (check.consumer.cudnn && check.kind.cudnn_rule != CudnnRule::none)
      install.packages.push_back(cudnn_spec(check));
    return {install};
  }
  if (!check.uses_wheels()) return {Advice{(present < cuda ? "upgrade to " : "install ") + needs}};
  return then_preload(check,
                      install_build(check.facts, check.tables, *check.build, &check.framework));
}

Steps get_cudnn(const FrameworkCheck& check) {
  const Version& cudnn = *check.consumer.cudnn;
  const auto& cuda = check.consumer.cuda;
  PackageSpec spec = cudnn_spec(check);
  if (check.framework.installer == Installer::conda) return {Install{{spec}, Repository::conda}};
  const bool has_wheel =
      cuda && check.kind.wheels != WheelUse::never && check.framework.dependencies &&
      find_package(packages_of(check.facts), wheel_name(*cuda_library("cudnn"), cuda->major())) !=
          nullptr;
  if (!check.uses_wheels() && !has_wheel) {
    return {
        Advice{fmt::format("install {}{}", cudnn_needed(check),
                           cuda ? fmt::format(", built for CUDA {}", cuda_series(*cuda)) : "")}};
  }
  if (const auto clash = cudnn_clash(cudnn, check.facts, check.tables, check.kind))
    return {Advice{"use two environments: " + *clash}};
  spec.name = wheel_name(*cuda_library("cudnn"), cuda->major());
  // A framework that bundles cuDNN pins it, and pip would complain of any other release.
  if (check.bundles() && cudnn.size() > 2) spec.exactly = cudnn.str() + ".*";
  return then_preload(check, {Install{{spec}}});
}

/// Weighs a mismatch by what is known of the supply.
Diagnosis weighed(Diagnosis fault, const Supply& supply) {
  fault.details.found = supply.version;
  fault.evidence = supply.evidence;
  if (supply.remedy) fault.fix = {*supply.remedy};
  if (supply.certainty == Certainty::seen) fault.severity = Severity::error;
  if (supply.certainty == Certainty::doubtful) {
    fault.severity = Severity::warning;
    fault.evidence.emplace_back("it works if a suitable copy is installed that was not stated");
  }
  return fault;
}

Diagnosis cuda_mismatch(const FrameworkCheck& check, const Supplies& supplies) {
  const Version& present = *supplies.cuda.version;
  std::string needs = cuda_needed(check, present);
  if (check.consumer.cudnn && check.kind.cudnn_rule != CudnnRule::none)
    needs += " and " + cudnn_needed(check);
  const FrameworkBuild* other = build_for(check, present, supplies.cudnn.version);
  if (other == nullptr) other = build_for(check, present, std::nullopt);
  Fix fix =
      Fix(get_cuda(check, needs, present))
          .otherwise(change_build(check, other, fmt::format("CUDA {}", present.first(2)), true));
  return {.code = Code::framework_cuda_mismatch,
          .severity = present.major() == check.consumer.cuda->major() ? check.as_sure_as("min_cuda")
                                                                      : Severity::error,
          .subject = check.consumer.subject,
          .title = fmt::format("{} needs {}, but CUDA {} is installed", check.consumer.name, needs,
                               present.first(2)),
          .fix = fix.alternatives.empty() ? check.consumer.other_build : fix,
          .details = {.needed = check.consumer.cuda}};
}

Diagnosis cudnn_mismatch(const FrameworkCheck& check, const Version& present,
                         const std::optional<Version>& cuda_to_keep) {
  const bool same_major = present.major() == check.consumer.cudnn->major();
  Fix fix = must_change_build(check)
                ? Steps{Advice{"this build cannot run here in any case: mend that first"}}
                : get_cudnn(check);
  const auto limit =
      cuda_to_keep ? cudnn_limit(check.facts, check.tables.cuda, *cuda_to_keep) : std::nullopt;
  const bool worth_keeping = cuda_to_keep && (!limit || present < *limit);
  if (worth_keeping && !check.has_own_libraries() && !must_change_build(check)) {
    fix.otherwise(change_build(check, build_for(check, *cuda_to_keep, present),
                               fmt::format("cuDNN {}", present), false));
  }
  return {.code = Code::framework_cudnn_mismatch,
          .severity = check.as_sure_as("cudnn"),
          .subject = check.consumer.subject,
          .title = fmt::format("{} needs {}, but {} {}", check.consumer.name, cudnn_needed(check),
                               same_major ? "will load" : "finds only", present),
          .fix = fix,
          .details = {.needed = oldest_cudnn(check)},
          .related = cudnn_wheel_of(check.consumer)};
}

void judge_supplies(FrameworkCheck& check, const Supplies& supplies) {
  const auto& cuda = supplies.cuda.version;
  const auto& cudnn = supplies.cudnn.version;
  const bool cuda_fits = !cuda || check.accepts_cuda(*cuda);
  if (!cuda_fits) check.findings.add(weighed(cuda_mismatch(check, supplies), supplies.cuda));
  // Where the files were read, the cuDNN of another CUDA is a part of the same trouble.
  if (cudnn && !check.accepts_cudnn(*cudnn) && (cuda_fits || !check.framework.dependencies)) {
    const auto kept = cuda ? cuda : check.consumer.cuda;
    check.findings.add(
        weighed(cudnn_mismatch(check, *cudnn, cuda_fits ? kept : std::nullopt), supplies.cudnn));
  }

  const Preloading& ways = supplies.preloading;
  if (!ways.possible()) return;
  check.outlook.uses_gpu = false;
  check.outlook.remark =
      ways.by_call ? "unless the program calls " + split(*check.kind.preload_call, '.').back()
                   : "unless the program imports torch first";
  // A warning: a program that already does this works, and no file shows whether it does.
  check.findings.add(
      {Code::library_unreachable, Severity::warning, check.consumer.subject,
       check.consumer.name +
           " will not use the GPU until the CUDA libraries in its wheels are preloaded",
       ways.evidence, preloading_fix(check, ways)});
}

/// There a framework that bundles CUDA holds the DLLs itself, and none has an RPATH to the wheels.
void adapt_to_windows(const FrameworkCheck& check, Consumer& consumer) {
  if (check.bundles() && check.uses_wheels()) {
    consumer.pinned_libraries =
        install_build(check.facts, check.tables, *check.build, &check.framework);
    for (Action& action : consumer.pinned_libraries) {
      if (auto* install = std::get_if<Install>(&action)) install->reinstall = true;
    }
  }
  if (check.uses_wheels() || !check.facts.python) return;
  for (const std::string& site : check.facts.python->site_directories) {
    if (check.framework.path && check.framework.path->starts_with(site + "/"))
      consumer.unsearched_site = site;
  }
}

void check_other_libraries(FrameworkCheck& check, std::vector<Dependency> dependencies) {
  Consumer consumer = check.consumer;
  // The newest wheel of a lost library may not fit the older ones beside it.
  if (check.uses_wheels() && check.facts.python && check.framework.version &&
      check.version() >= check.build->extras_since) {
    consumer.pinned_libraries =
        then_preload(check, {Install{{{.name = check.build->package,
                                       .exactly = public_version(*check.framework.version),
                                       .extras = check.build->extras}}}});
  }
  if (is_windows(check.facts)) adapt_to_windows(check, consumer);
  const auto is_needed = [&](const Dependency& item) {
    return !item.opened_at_run_time ||
           !includes(check.kind.opens_on_use, library_stem(item.soname));
  };
  const bool only_optional = std::ranges::none_of(
      dependencies, [&](const Dependency& item) { return is_not_found(item) && is_needed(item); });
  std::vector<Dependency> optional;
  if (only_optional) {
    std::ranges::copy_if(dependencies, std::back_inserter(optional), is_not_found);
    std::erase_if(dependencies, is_not_found);
  }
  Findings lesser;
  check_dependencies(consumer, optional, check.facts, check.tables.cuda, lesser);
  for (Diagnosis& fault : lesser.found) {
    fault.severity = Severity::warning;
    fault.evidence.emplace_back("only the functions that use these will fail");
  }
  check.findings.take(std::move(lesser));
  check_dependencies(consumer, dependencies, check.facts, check.tables.cuda, check.findings);
}

/// What an installer picks for a framework that is described with its extras.
std::optional<Version> cudnn_of_extras(const FrameworkCheck& check) {
  const FrameworkBuild* build = check.build;
  if (check.framework.with_wheels != true || check.framework.dependencies || build == nullptr ||
      !build->cudnn_floats || !build->cudnn)
    return std::nullopt;
  // A limit such as nvidia-cudnn-cu12<9.11 leaves a wheel of unknown release.
  if (find_package(packages_of(check.facts),
                   wheel_name(*cuda_library("cudnn"), build->cuda.major())) != nullptr)
    return std::nullopt;
  return check.tables.cuda.newest_cudnn(build->cudnn->major(), build->cuda);
}

bool was_seen_to_work(const std::vector<Dependency>& dependencies, const Device& gpu) {
  const auto& seen = gpu.convolution;
  return seen && seen->outcome == ProofOutcome::passed &&
         std::ranges::any_of(dependencies, [&](const Dependency& dependency) {
           return dependency.loads && dependency.loads->path == seen->library;
         });
}

}  // namespace

bool is_not_found(const Dependency& dependency) {
  return !dependency.loads && is_cuda_library(dependency.soname) &&
         !is_driver_library(dependency.soname);
}

Diagnosis absent_libraries(const FrameworkCheck& check, bool lacks_cuda) {
  const std::string needs =
      lacks_cuda ? "the libraries of " + cuda_needed(check, {0}) : cudnn_needed(check);
  Fix fix = lacks_cuda ? get_cuda(check, needs, *check.consumer.cuda) : get_cudnn(check);
  return {.code = Code::library_missing,
          .subject = check.consumer.subject,
          .title = fmt::format("{} needs {}, which neither the system nor a package brings",
                               check.consumer.name, needs),
          .fix = fix.alternatives.empty() ? check.consumer.other_build : fix};
}

void check_libraries(FrameworkCheck& check) {
  if (!check.framework.dependencies) return judge_supplies(check, supplies_from_versions(check));
  std::vector<Dependency> rest = *check.framework.dependencies;
  judge_supplies(check, supplies_from_files(check, rest));
  check_other_libraries(check, std::move(rest));
}

std::optional<Diagnosis> check_cudnn_on(const FrameworkCheck& check, const Device& gpu) {
  const CudaTables& tables = check.tables.cuda;
  const Consumer& consumer = check.consumer;
  const auto cudnn = check.outlook.cudnn ? check.outlook.cudnn : cudnn_of_extras(check);
  if (!cudnn || !consumer.cuda || !consumer.cudnn || !check.accepts_cudnn(*cudnn) ||
      is_jetson(check.facts, tables))
    return std::nullopt;
  const CudnnBuild* row = tables.cudnn_dropping(*cudnn, *consumer.cuda, *gpu.compute_capability);
  const auto& dependencies = check.framework.dependencies;
  if (row == nullptr || (dependencies && was_seen_to_work(*dependencies, gpu))) return std::nullopt;

  Diagnosis fault{.code = Code::cudnn_gpu_unsupported,
                  .severity = severity_by(row->unverified, "min_compute_capability"),
                  .subject = consumer.subject,
                  .title = fmt::format("{} gets cuDNN {}, which no longer supports {}",
                                       consumer.name, *cudnn, describe(gpu)),
                  .fix = get_cudnn(check),
                  .details = {.found = cudnn, .device = position_of(gpu, check.facts)},
                  .related = cudnn_wheel_of(consumer)};
  if (!check.outlook.cudnn && check.facts.projects.empty()) {
    fault.severity = Severity::warning;
    fault.evidence = {"its extras install the newest cuDNN, unless an older one is there already"};
  }
  if (const Dependency* running = dependencies ? running_cudnn(*dependencies) : nullptr) {
    const LibraryFile& file = *running->loads;
    fault.evidence = {"loads " + describe_copy(file)};
    fault.harms = {the_file(file.path)};
    // A wheel would be hidden by this same file.
    if (found_on_search_path(file) && !file.package)
      fault.fix = {Advice{fmt::format("replace {} with {}", file.path, cudnn_needed(check))}};
  }
  if (tables.cudnn_dropping(oldest_cudnn(check), *consumer.cuda, *gpu.compute_capability) !=
      nullptr)
    fault.fix = consumer.other_build;
  const Library* system = loading_library(check.facts, "cudnn");
  if (system != nullptr && system->version == cudnn) fault.harms.push_back(the_library("cudnn"));
  return fault;
}

std::optional<Consumer> lending_torch(const FrameworkCheck& check) {
  const Framework* torch = find_by(check.facts.frameworks, "torch", &Framework::name);
  if (torch == nullptr || torch->gpu_build == false) return std::nullopt;
  Consumer theirs = begin_check(*torch, matching_builds(*torch, check.facts, check.tables).front(),
                                check.facts, check.tables)
                        .consumer;
  const auto& cuda = check.consumer.cuda;
  if (!theirs.cuda || !cuda || theirs.cuda->major() != cuda->major() || !theirs.cudnn ||
      !check.accepts_cudnn(*theirs.cudnn))
    return std::nullopt;
  return theirs;
}

Preloading ways_to_preload(const FrameworkCheck& check, bool call_helps) {
  if (check.kind.wheels != WheelUse::on_request) return {};
  const auto version = check.version();
  const bool has_call = version && check.kind.preloads_since
                            ? *version >= *check.kind.preloads_since
                            : check.build != nullptr && check.build->extras;
  return {check.kind.preload_call && has_call && call_helps, lending_torch(check).has_value()};
}

}  // namespace gpucheck
