#include "knowledge/builds.hpp"

#include <tuple>

#include "base/strings.hpp"
#include "knowledge/coverage.hpp"
#include "knowledge/packages.hpp"
#include "knowledge/support.hpp"
#include "model/vocabulary.hpp"

namespace gpucheck {
namespace {

/// Jetsons share the builds for Arm servers only from CUDA 13, unless all code is compiled in
/// place.
bool suits_jetson(const FrameworkBuild& build, const Facts& facts, const Tables& tables) {
  if (includes(tables.frameworks.kind(build.framework)->opens, "nvrtc")) return true;
  auto level = driver_cuda(facts, tables.cuda);
  for (const Device* gpu : distinct_gpus(facts)) {
    const Architecture* row = tables.cuda.architecture(*gpu->compute_capability);
    if (!level && row != nullptr) level = row->first_cuda;
  }
  return level && level->major() >= 13 && build.cuda.major() >= 13;
}

bool suits(const FrameworkBuild& build, const Facts& facts, const Tables& tables) {
  const std::string platform = platform_of(facts, tables.cuda);
  const bool published =
      includes(build.platforms, platform) &&
      (includes(build.pypi, platform) || build.index || tag_in_name(build.package));
  if (!published || includes(build.unverified, "tag")) return false;
  if (driver_runs(facts, tables.cuda, build.cuda) == false) return false;
  if (is_jetson(facts, tables.cuda) && !suits_jetson(build, facts, tables)) return false;
  if (const auto limit = cudnn_limit(facts, tables.cuda, build.cuda); limit && build.cudnn >= limit)
    return false;
  const bool compiles = tables.frameworks.kind(build.framework)->compiles;
  return std::ranges::all_of(distinct_gpus(facts), [&](const Device* gpu) {
    const auto* row = tables.cuda.architecture(*gpu->compute_capability);
    if ((row != nullptr && row->dropped_by(build.cuda)) || ptx_fails_on(build, *gpu)) return false;
    // Its extras would bring libraries of an earlier major, some of which have no PTX.
    if (build.extras && row != nullptr && build.cuda.major() < row->first_cuda.major())
      return false;
    const auto has_code = has_code_for(build, *gpu, facts, tables.cuda);
    const bool predates = row != nullptr && row->too_new_for(build.cuda);
    return compiles ? has_code != false && !predates : has_code.value_or(!predates);
  });
}

}  // namespace

std::string platform_of(const Facts& facts, const CudaTables& tables) {
  const std::string os = facts.host.os.value_or(to_name(Os::gnu_linux));
  const bool arm = facts.host.architecture == "aarch64" || is_jetson(facts, tables);
  return os == Os::gnu_linux && arm ? "linux-aarch64" : os;
}

DeviceCode listed_code(const FrameworkBuild& build, const Facts& facts, const CudaTables& tables) {
  const bool arm = platform_of(facts, tables) == "linux-aarch64";
  DeviceCode code{.cubins = arm ? build.aarch64_cubins : build.cubins, .ptx = build.ptx};
  const CudaRelease* release = build.cuda.size() > 1 ? tables.release(build.cuda) : nullptr;
  if (release != nullptr && !code.ptx.empty()) code.ptx_isa = release->ptx_isa;
  return code;
}

std::optional<bool> has_code_for(const FrameworkBuild& build, const Device& gpu, const Facts& facts,
                                 const CudaTables& tables) {
  const Version& capability = *gpu.compute_capability;
  if (build.min_compute_capability && capability < *build.min_compute_capability) return false;
  if (build.max_compute_capability) return capability <= *build.max_compute_capability;
  if (const DeviceCode code = listed_code(build, facts, tables); !code.cubins.empty()) {
    return fit_of(code, capability, driver_cuda(facts, tables), tables) <= Fit::ptx;
  }
  const auto* row = tables.architecture(capability);
  const bool predates = row != nullptr && row->too_new_for(build.cuda);
  if (predates && !build.cubins.empty() && build.ptx.empty()) return false;
  return std::nullopt;
}

bool ptx_fails_on(const FrameworkBuild& build, const Device& gpu) {
  return build.ptx_fails_from && gpu.compute_capability >= build.ptx_fails_from;
}

bool toolkit_serves(const FrameworkBuild& build, const Version& cuda, const Tables& tables) {
  if (cuda.major() != build.cuda.major()) return false;
  if (build.min_cuda && cuda.surely_older_than(*build.min_cuda)) return false;
  if (cuda.size() < 2 || build.cuda.size() < 2) return true;
  const CudaRelease* wanted = tables.cuda.release(build.cuda);
  const CudaRelease* have = tables.cuda.release(cuda);
  if (wanted == nullptr || have == nullptr) return true;
  return std::ranges::all_of(
      tables.frameworks.kind(build.framework)->needs, [&](const std::string& name) {
        const auto soname = wanted->sonames.find(name);
        return soname == wanted->sonames.end() || includes(have->sonames, *soname);
      });
}

bool cudnn_serves(CudnnRule rule, const std::optional<Version>& built_with, const Version& cudnn) {
  if (!built_with || rule == CudnnRule::none) return true;
  return built_with->major() == cudnn.major() &&
         (rule == CudnnRule::major || !cudnn.surely_older_than(built_with->first(2)));
}

std::optional<std::string> python_obstacle(const FrameworkBuild& build, const Facts& facts) {
  const auto python = facts.python ? facts.python->version : std::nullopt;
  if (!python) return std::nullopt;
  if (build.min_python && python->surely_older_than(*build.min_python))
    return fmt::format("it needs Python {} or newer", *build.min_python);
  const auto& newest =
      build.extras && build.extras_max_python ? build.extras_max_python : build.max_python;
  if (newest && newest->surely_older_than(*python))
    return fmt::format("it needs Python {} or older", *newest);
  return std::nullopt;
}

FrameworkBuild with_older_alike(FrameworkBuild build, const Facts& facts, const Tables& tables) {
  const auto likeness = [](const FrameworkBuild& row) {
    return std::tie(row.package, row.cuda, row.min_cuda, row.cudnn, row.cubins, row.ptx, row.index,
                    row.extras, row.extras_since);
  };
  const std::string platform = platform_of(facts, tables.cuda);
  for (const FrameworkBuild* older : tables.frameworks.builds_of(build.framework)) {
    if (older->tag != build.tag || older->first >= build.first) continue;
    if (likeness(*older) != likeness(build) ||
        (python_obstacle(*older, facts) && !python_obstacle(build, facts)) ||
        !suits(*older, facts, tables) ||
        includes(older->pypi, platform) != includes(build.pypi, platform))
      break;
    build.first = older->first;
    build.min_python = std::min(build.min_python, older->min_python);
  }
  return build;
}

std::vector<const FrameworkBuild*> suitable_builds(const Facts& facts, const Tables& tables,
                                                   const std::string& framework) {
  if (tables.frameworks.kind(framework) == nullptr) return {};
  auto builds = tables.frameworks.builds_of(framework);
  std::erase_if(builds, [&](const auto* build) { return !suits(*build, facts, tables); });
  const std::string platform = platform_of(facts, tables.cuda);
  std::ranges::stable_sort(builds, [&](const auto* left, const auto* right) {
    if (left->last != right->last) return left->last > right->last;
    return includes(left->pypi, platform) && !includes(right->pypi, platform);
  });
  std::stable_partition(builds.begin(), builds.end(),
                        [&](const auto* build) { return !python_obstacle(*build, facts); });
  return builds;
}

}  // namespace gpucheck
