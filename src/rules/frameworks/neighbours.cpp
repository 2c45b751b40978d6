#include "rules/frameworks/neighbours.hpp"

#include <array>

#include "base/strings.hpp"
#include "knowledge/builds.hpp"
#include "knowledge/pins.hpp"
#include "model/library_names.hpp"
#include "model/machine.hpp"
#include "rules/frameworks/framework_check.hpp"

namespace gpucheck {
namespace {

/// Companions are replaced along with the framework, so theirs do not hold it.
std::vector<const Pin*> lasting_pins(const Facts& facts, const FrameworkKind& kind) {
  auto pins = framework_pins(facts, kind);
  std::erase_if(pins, [&](const Pin* pin) { return matches_any(kind.companions, pin->by); });
  return pins;
}

std::optional<std::string> extension_in_the_way(const Extension& extension,
                                                const FrameworkBuild& build, bool same_release) {
  std::optional<Version> cuda;
  bool uses_cpp = false;
  std::vector<int> majors;
  for (const ExtensionFile& file : extension.files) {
    uses_cpp = uses_cpp || (file.uses >= FrameworkInterface::cpp && file.missing_symbols.empty());
    for (const Dependency& item : file.binary.dependencies) {
      if (!item.soname.starts_with("libcudart.so") && !item.soname.starts_with("cudart64_"))
        continue;
      cuda = cuda_of_soname(item.soname);
      majors.push_back(cuda.value_or(Version{}).major());
    }
  }
  if (cuda && !includes(majors, build.cuda.major()))
    return fmt::format("{} is built for CUDA {}", extension.package.name, cuda->major());
  if (uses_cpp && !same_release)
    return fmt::format("{} is built for the installed release", extension.package.name);
  return std::nullopt;
}

std::optional<std::string> missing_companion(const FrameworkBuild& build, const Facts& facts,
                                             const Tables& tables) {
  for (const std::string& name : tables.frameworks.kind(build.framework)->companions) {
    const PackageHint* hint = tables.frameworks.hint(name);
    if (hint != nullptr && hint->last_cuda && *hint->last_cuda < build.cuda &&
        find_package(packages_of(facts), name) != nullptr)
      return fmt::format("{} has no build for CUDA {}", name, build.cuda);
  }
  return std::nullopt;
}

}  // namespace

std::vector<const Pin*> framework_pins(const Facts& facts, const FrameworkKind& kind) {
  auto names = kind.packages;
  append(names, kind.cpu_packages);
  auto pins = pins_on(facts.python, names);
  std::erase_if(pins, [&](const Pin* pin) { return matches_any(names, pin->by); });
  return pins;
}

bool all_allow(const std::vector<const Pin*>& pins, const Version& version) {
  return std::ranges::all_of(pins, [&](const Pin* pin) { return allows(*pin, version); });
}

bool shares_files(const Wheel& wheel) {
  constexpr std::array components{"cudnn", "nccl", "cusparselt", "nvshmem"};
  return includes(components, wheel.component);
}

Steps clear_shared_wheels(const Facts& facts, int cuda_major) {
  auto wheels = wheels_among(packages_of(facts));
  std::vector<std::string> components;
  for (const Wheel& wheel : wheels) {
    if (shares_files(wheel) && wheel.cuda_major != cuda_major)
      components.push_back(wheel.component);
  }
  Uninstall uninstall;
  for (const Wheel& wheel : wheels) {
    if (includes(components, wheel.component)) uninstall.packages.push_back(wheel.package->name);
  }
  return components.empty() ? Steps{} : Steps{uninstall};
}

const Framework* user_of_other_cudnn(const Facts& facts, int cuda_major, std::string_view except) {
  const auto wheels = wheels_among(packages_of(facts));
  const auto found = std::ranges::find_if(facts.frameworks, [&](const Framework& framework) {
    const int major = framework.built_cuda.value_or(Version{cuda_major}).major();
    if (framework.name == except || major == cuda_major || !framework.dependencies) return false;
    const auto is_its_wheel = [&](const Wheel& wheel) {
      return wheel.component == "cudnn" && wheel.cuda_major == major;
    };
    return std::ranges::any_of(wheels, is_its_wheel) &&
           std::ranges::any_of(*framework.dependencies, is_cudnn, &Dependency::soname);
  });
  return found == facts.frameworks.end() ? nullptr : &*found;
}

const FrameworkBuild* torch_with_cudnn_wheel(const Facts& facts, const Tables& tables,
                                             const FrameworkKind& asker) {
  const Framework* torch = find_by(facts.frameworks, "torch", &Framework::name);
  if (torch == nullptr || asker.name == torch->name || torch->gpu_build == false ||
      torch->installer == Installer::conda || is_windows(facts))
    return nullptr;
  const FrameworkBuild* build = matching_builds(*torch, facts, tables).front();
  // Older builds may hold their cuDNN themselves.
  return build != nullptr && build->cudnn >= Version{8, 9} ? build : nullptr;
}

std::optional<std::string> cudnn_clash(const Version& cudnn, const Facts& facts,
                                       const Tables& tables, const FrameworkKind& asker) {
  const FrameworkBuild* torch = torch_with_cudnn_wheel(facts, tables, asker);
  if (torch == nullptr || torch->cudnn->major() == cudnn.major()) return std::nullopt;
  return fmt::format("cuDNN {} would replace the cuDNN {} that torch needs", cudnn.major(),
                     torch->cudnn->major());
}

std::optional<Version> pinned_within(const FrameworkBuild& build, const Facts& facts,
                                     const FrameworkKind& kind) {
  for (const Pin* pin : lasting_pins(facts, kind)) {
    auto release = pinned_release(*pin);
    if (release && build.covers(*release)) return release;
  }
  return std::nullopt;
}

std::optional<std::string> obstacle_to(const FrameworkBuild& build, const Framework* installed,
                                       const Facts& facts, const Tables& tables) {
  if (auto obstacle = python_obstacle(build, facts)) return obstacle;
  const FrameworkKind& kind = *tables.frameworks.kind(build.framework);
  const auto current =
      Version::parse_prefix(installed != nullptr ? installed->version.value_or("") : "");
  const bool same_release = current && build.covers(*current);
  const Version release =
      pinned_within(build, facts, kind).value_or(same_release ? *current : build.last);
  for (const Pin* pin : lasting_pins(facts, kind)) {
    // A pin that is broken already is no reason to stay.
    if (!allows(*pin, release) && release != current) return describe(*pin);
  }
  std::vector<std::string> reasons;
  for (const Extension& extension : facts.extensions) {
    if (extension.framework != kind.name || matches_any(kind.companions, extension.package.name))
      continue;
    if (auto reason = extension_in_the_way(extension, build, same_release))
      reasons.push_back(*reason);
  }
  if (!reasons.empty()) return join(reasons, ", ");
  const Framework* other = user_of_other_cudnn(facts, build.cuda.major(), kind.name);
  if (other != nullptr && build.cudnn && (build.bundles || build.extras))
    return fmt::format("its cuDNN would overwrite that of {}", other->name);
  const FrameworkBuild* torch = torch_with_cudnn_wheel(facts, tables, kind);
  if (torch != nullptr && build.cudnn && build.extras && torch->cuda.major() != build.cuda.major())
    return "its cuDNN would overwrite that of torch";
  if (build.cudnn && build.extras) return cudnn_clash(*build.cudnn, facts, tables, kind);
  return missing_companion(build, facts, tables);
}

}  // namespace gpucheck
