#include "rules/frameworks/install.hpp"

#include <tuple>

#include "base/strings.hpp"
#include "knowledge/builds.hpp"
#include "knowledge/packages.hpp"
#include "knowledge/support.hpp"
#include "model/library_names.hpp"
#include "rules/frameworks/neighbours.hpp"

namespace gpucheck {
namespace {

std::vector<std::string> installed_among(const Facts& facts,
                                         const std::vector<std::string>& patterns) {
  std::vector<std::string> names;
  for (const Package& package : packages_of(facts)) {
    if (matches_any(patterns, package.name)) add_once(names, package.name);
  }
  return names;
}

/// The installed version if the build has it, or else every release that the build covers.
PackageSpec spec_of(const FrameworkKind& kind, const FrameworkBuild& build,
                    const Framework* installed) {
  PackageSpec spec{.name = build.package, .extras = build.extras};
  const auto current =
      Version::parse(public_version(installed != nullptr ? installed->version.value_or("") : ""));
  const Version& first = build.extras && build.extras_since ? *build.extras_since : build.first;
  const Version& last = build.last;
  if (current && build.covers(*current) && first <= *current) {
    spec.exactly = current->str() + (current->size() < kind.release_numbers ? ".*" : "");
  } else if (first == last) {
    spec.exactly = last.str() + ".*";
  } else {
    spec.at_least = first;
    spec.below = last.size() < 3 ? Version{last.major(), last.minor() + 1}
                                 : Version{last.major(), last.minor(), last.patch() + 1};
  }
  return spec;
}

/// Packages of other names that write the same files, or register a second backend.
std::vector<std::string> in_the_way(const Facts& facts, const FrameworkKind& kind,
                                    const FrameworkBuild& build, const Framework& installed) {
  auto patterns = kind.packages;
  patterns.insert(patterns.end(), kind.cpu_packages.begin(), kind.cpu_packages.end());
  patterns.insert(patterns.end(), kind.companions.begin(), kind.companions.end());
  auto names = installed_among(facts, patterns);
  if (installed.package && !includes(names, *installed.package)) {
    names.push_back(*installed.package);
  }
  std::erase_if(names, [&](const std::string& name) {
    const auto tag = tag_in_name(name);
    // tensorflow and tensorflow-gpu are two names for the same files.
    const bool is_twin = name == installed.package && name != build.package &&
                         !kind.cpu_by_default && !tag_in_name(build.package);
    return tag ? *tag == build.tag : !is_twin && !includes(kind.cpu_packages, name);
  });
  // Removing one of two packages that share files breaks the other.
  if (!names.empty() && !kind.cpu_by_default && !installed_among(facts, {build.package}).empty()) {
    names.push_back(build.package);
  }
  return names;
}

/// conda-forge builds for other CUDA minors than pip's wheels have, and asking for pip's would step
/// back to an old release. So any minor will do that the driver and the GPUs allow.
PackageSpec conda_cuda(const Version& cuda, const Facts& facts, const CudaTables& tables) {
  PackageSpec spec{.name = "cuda-version"};
  if (cuda.major() < 11) return {.name = spec.name, .exactly = cuda.str() + ".*"};
  spec.at_least = Version{cuda.major()};
  spec.below = Version{cuda.major() + 1};
  for (const Device* gpu : distinct_gpus(facts)) {
    // Code for the first GPU of a generation runs on the later ones.
    const Architecture* row = tables.architecture({gpu->compute_capability->major(), 0});
    if (row != nullptr && row->first_cuda.major() == cuda.major() && row->first_cuda.minor() > 0)
      spec.at_least = std::max(*spec.at_least, row->first_cuda);
  }
  return spec;
}

Install from_conda_forge(const FrameworkKind& kind, const FrameworkBuild& build, const Facts& facts,
                         const CudaTables& tables) {
  Install install{{{*kind.conda}, conda_cuda(build.cuda, facts, tables)}, Repository::conda};
  // CuPy has no CPU variant, so its build strings do not name CUDA.
  if (!kind.kernels.empty()) install.packages.front().build = "*cuda*";
  if (const auto limit = cudnn_limit(facts, tables, build.cuda); limit && build.cudnn)
    install.packages.push_back({.name = "cudnn", .below = limit});
  return install;
}

bool may_install(const PackageSpec& spec, const FrameworkBuild& build) {
  if (spec.name != build.package || spec.extras != build.extras) return false;
  if (const auto exactly = Version::parse_prefix(spec.exactly.value_or("")))
    return build.covers(*exactly);
  return !(spec.at_least && build.last.surely_older_than(*spec.at_least)) &&
         !(spec.below && *spec.below <= build.first);
}

}  // namespace

void hold_back_cudnn(Install& install, const Facts& facts, const Tables& tables) {
  for (const FrameworkBuild& build : tables.frameworks.builds) {
    const auto is_asked = [&](const PackageSpec& spec) { return may_install(spec, build); };
    if (!build.cudnn_floats || !build.cudnn || std::ranges::none_of(install.packages, is_asked))
      continue;
    const auto limit = cudnn_limit(facts, tables.cuda, build.cuda);
    const std::string wheel = wheel_name(*cuda_library("cudnn"), build.cuda.major());
    if (limit && limit->major() == build.cudnn->major() && *build.cudnn < *limit &&
        !includes_by(install.packages, wheel, &PackageSpec::name))
      install.packages.push_back({.name = wheel, .below = limit});
  }
}

Steps install_build(const Facts& facts, const Tables& tables, const FrameworkBuild& build,
                    const Framework* installed) {
  const FrameworkKind& kind = *tables.frameworks.kind(build.framework);
  if (installed != nullptr && installed->installer == Installer::conda && kind.conda)
    return {from_conda_forge(kind, build, facts, tables.cuda)};
  if (build.manual || includes(build.manual_on, platform_of(facts, tables.cuda))) {
    return {Advice{fmt::format("install {} {} for CUDA {} by hand: pip has no working set of it",
                               kind.title, build.releases(), build.cuda)}};
  }
  Steps steps;
  if (const auto obstacle = obstacle_to(build, installed, facts, tables)) {
    return {Advice{fmt::format("use {} {} for CUDA {}, in an environment of its own: {}",
                               build.package, build.releases(), build.cuda, *obstacle)}};
  }
  if (build.bundles || build.extras) steps = clear_shared_wheels(facts, build.cuda.major());
  const bool from_index = !includes(build.pypi, platform_of(facts, tables.cuda));
  Install install{{spec_of(kind, build, installed)}};
  if (const auto release = pinned_within(build, facts, kind); release && release->size() > 2)
    install.packages.front() = {
        .name = build.package, .exactly = release->str(), .extras = build.extras};
  if (installed != nullptr) {
    if (auto removed = in_the_way(facts, kind, build, *installed); !removed.empty())
      steps.emplace_back(Uninstall{std::move(removed)});
    // pip takes another build of the same release for the one that was asked for.
    install.reinstall = build.index.has_value();
    // An index that holds only the one package cannot supply its dependencies.
    install.without_dependencies = from_index && !build.bundles;
  }
  if (build.index) {
    for (const std::string& companion : installed_among(facts, kind.companions))
      install.packages.push_back({companion});
    if (from_index || (installed != nullptr && build.bundles)) install.index = build.index;
  }
  hold_back_cudnn(install, facts, tables);
  steps.emplace_back(std::move(install));
  return steps;
}

Steps other_build(const Framework& framework, const FrameworkBuild* current, const Facts& facts,
                  const Tables& tables) {
  auto builds = suitable_builds(facts, tables, framework.name);
  const bool conda = framework.installer == Installer::conda;
  if (framework.gpu_build != false && !conda) std::erase(builds, current);
  if (builds.empty()) {
    return {Advice{
        is_jetson(facts, tables.cuda)
            ? fmt::format("install NVIDIA's build of {} for this JetPack", framework.name)
            : fmt::format(
                  "no published build of {} is known to suit this machine: build it from source",
                  framework.name)}};
  }
  const auto version = Version::parse_prefix(framework.version.value_or(""));
  const auto is_same_release = [&](const FrameworkBuild* build) {
    return version && build->covers(*version);
  };
  // Nothing shows that a driver which was not stated would run a later CUDA.
  const auto is_safe = [&](const FrameworkBuild* build) {
    return driver_cuda(facts, tables.cuda) ||
           (current != nullptr && build->cuda.major() <= current->cuda.major());
  };
  const FrameworkBuild* best = std::ranges::max(builds, {}, [&](const FrameworkBuild* build) {
    return std::tuple(!obstacle_to(*build, &framework, facts, tables), is_same_release(build),
                      is_safe(build));
  });
  FrameworkBuild chosen = is_same_release(best) ? *best : with_older_alike(*best, facts, tables);
  // A range lets pip step back to a release that the environment's Python can run.
  for (const FrameworkBuild* older : builds) {
    if (!is_same_release(best) && chosen.index && older->index == chosen.index)
      chosen.first = std::min(chosen.first, older->first);
  }
  Steps steps = install_build(facts, tables, chosen, &framework);
  if (const auto& call = tables.frameworks.kind(framework.name)->preload_call;
      call && chosen.extras && !conda) {
    steps.emplace_back(Advice{fmt::format("if the system has no such CUDA, call {} first", *call)});
  }
  return steps;
}

}  // namespace gpucheck
