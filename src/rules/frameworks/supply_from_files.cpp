#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/supply.hpp"
#include "model/vocabulary.hpp"
#include "rules/frameworks/supply.hpp"
#include "rules/software/library_fixes.hpp"

namespace gpucheck {
namespace {

using Dependencies = std::vector<Dependency>;

bool is_absent(const Dependency& dependency, const Consumer& consumer) {
  return is_not_found(dependency) &&
         std::ranges::none_of(dependency.other_copies, [&](const auto& copy) {
           return copy.defect || is_usable_by(consumer, copy);
         });
}

/// The machine's CUDA, where the framework's libraries are absent because they are another CUDA's.
Supply other_cuda(const FrameworkCheck& check, const Dependencies& dependencies) {
  const auto& wanted = check.consumer.cuda;
  auto copies = installed_copies(check.facts, Component::cuda);
  std::erase_if(copies, [](const InstalledCopy& copy) { return copy.wheel && !copy.path; });
  const auto serves = [&](const InstalledCopy& copy) { return check.accepts_cuda(copy.version); };
  if (!wanted || check.bundles() || copies.empty() || std::ranges::any_of(copies, serves))
    return {};

  std::vector<std::string> absent;
  bool lacks_some = false;
  bool has_some = false;
  for (const Dependency& dependency : dependencies) {
    const bool gone = is_absent(dependency, check.consumer);
    if (gone) absent.push_back(dependency.soname);
    if (cuda_of_soname(dependency.soname).value_or(Version{}).major() == wanted->major())
      (gone ? lacks_some : has_some) = true;
  }
  const Version& present = copies.front().version;
  if (!lacks_some || (has_some && present.major() != wanted->major())) return {};
  return {.version = present, .evidence = {"not installed: " + join(absent, ", ")}};
}

/// The machine's cuDNN, where the framework's is absent and that one is of another major.
Supply other_cudnn(FrameworkCheck& check, Dependencies& dependencies) {
  const auto front = std::ranges::find_if(dependencies, [&](const Dependency& dependency) {
    return library_stem(dependency.soname) == "cudnn" && is_absent(dependency, check.consumer);
  });
  const auto wanted =
      front == dependencies.end() ? std::nullopt : Version::parse(library_suffix(front->soname));
  if (!wanted || check.kind.cudnn_rule == CudnnRule::none) return {};
  for (const InstalledCopy& copy : installed_copies(check.facts, Component::cudnn)) {
    if ((copy.wheel && !copy.path) || copy.version.major() == wanted->major()) continue;
    if (check.consumer.cudnn.value_or(Version{}).major() != wanted->major())
      check.consumer.cudnn = wanted;
    Supply supply{copy.version,
                  Certainty::seen,
                  {front->soname + " is not installed",
                   fmt::format("found {} {}", copy.path.value_or("cuDNN"), copy.version)}};
    dependencies.erase(front);
    return supply;
  }
  return {};
}

/// The cuDNN that loads, where it is not a release that the framework accepts.
Supply refused_cudnn(const FrameworkCheck& check, Dependencies& dependencies) {
  const Dependency* running = running_cudnn(dependencies);
  if (running == nullptr || !running->loads->version ||
      check.accepts_cudnn(*running->loads->version))
    return {};
  const LibraryFile& file = *running->loads;
  Supply supply{.version = file.version, .evidence = {"loads " + describe_copy(file)}};
  const auto better = std::ranges::find_if(running->other_copies, [&](const LibraryFile& copy) {
    return is_usable_by(check.consumer, copy) && copy.version && check.accepts_cudnn(*copy.version);
  });
  if (better != running->other_copies.end()) {
    supply.evidence.push_back("hides " + describe_copy(*better));
    // The copy that it ships confirms what the table says it was compiled against.
    if (check.framework.path && better->path.starts_with(*check.framework.path + "/"))
      supply.certainty = Certainty::seen;
    supply.remedy = prefer_copy(*running, *better, dependencies, check.facts);
  } else if (found_on_search_path(file) && !file.package) {
    // A wheel would be hidden by this same file.
    supply.remedy = upgrade_library(file, check.consumer.cudnn->first(2));
  }
  std::erase_if(dependencies, [](const Dependency& dependency) {
    return is_cudnn(dependency.soname) && !(dependency.loads && dependency.loads->defect);
  });
  return supply;
}

const LibraryFile* wheel_copy(const Dependency& dependency, const FrameworkCheck& check) {
  if (!check.facts.python) return nullptr;
  const auto found = std::ranges::find_if(dependency.other_copies, [&](const LibraryFile& copy) {
    const auto holds_it = [&](const std::string& site) {
      return copy.path.starts_with(site + "/");
    };
    return std::ranges::any_of(check.facts.python->site_directories, holds_it) &&
           is_usable_by(check.consumer, copy);
  });
  return found == dependency.other_copies.end() ? nullptr : &*found;
}

Preloading needed_preloading(FrameworkCheck& check, Dependencies& dependencies) {
  std::vector<std::string> evidence;
  bool call_helps = true;
  for (const Dependency& dependency : dependencies) {
    const LibraryFile* copy = is_not_found(dependency) ? wheel_copy(dependency, check) : nullptr;
    if (copy == nullptr) continue;
    evidence.push_back(
        fmt::format("{} is only in {}", dependency.soname, copy->package.value_or(copy->path)));
    // What the Python module itself links is needed before any of its functions can be called.
    const bool at_import =
        !check.kind.binaries.empty() &&
        matches_pattern(file_name(check.kind.binaries.front()), file_name(dependency.needed_by));
    // On Windows the call also takes torch's DLLs.
    call_helps = call_helps && !at_import && !dependency.ignores_path &&
                 (contains(copy->path, "/nvidia/") || is_dll(copy->path));
  }
  Preloading ways = evidence.empty() ? Preloading{} : ways_to_preload(check, call_helps);
  if (!ways.possible()) return ways;
  ways.evidence = std::move(evidence);
  // Preloading takes the wheels' copies of the rest too, whichever the loader finds now.
  const bool cudnn_too = std::ranges::any_of(dependencies, [&](const Dependency& dependency) {
    return is_cudnn(dependency.soname) && wheel_copy(dependency, check) != nullptr;
  });
  std::erase_if(dependencies, [&](const Dependency& dependency) {
    const LibraryFile* copy = wheel_copy(dependency, check);
    if (copy == nullptr) return cudnn_too && is_cudnn(dependency.soname);
    if (library_stem(copy->path) == "cudnn") check.outlook.cudnn = copy->version;
    if (copy->version && library_stem(copy->path) == "cudart")
      check.outlook.cuda = copy->version->first(2);
    return true;
  });
  return ways;
}

void note_versions(FrameworkCheck& check, const Dependencies& dependencies) {
  for (const char* stem : {"nvrtc", "cudart"}) {
    for (const Dependency& dependency : dependencies) {
      if (library_stem(dependency.soname) != stem || !dependency.loads) continue;
      const auto& version = dependency.loads->version;
      if (version && (version->size() > 1 || !check.outlook.cuda))
        check.outlook.cuda = version->first(2);
    }
  }
  // TensorRT links the runtime statically.
  if (!check.outlook.cuda && check.bundles()) check.outlook.cuda = check.consumer.cuda;
  if (const Dependency* cudnn = running_cudnn(dependencies))
    check.outlook.cudnn = cudnn->loads->version;
}

}  // namespace

Supplies supplies_from_files(FrameworkCheck& check, Dependencies& dependencies) {
  note_versions(check, dependencies);
  Supplies supplies{other_cuda(check, dependencies)};
  if (supplies.cuda.version) {
    const auto cudnns = installed_copies(check.facts, Component::cudnn);
    if (!cudnns.empty()) supplies.cudnn.version = cudnns.front().version;
    std::erase_if(dependencies, [&](const Dependency& dependency) {
      return is_not_found(dependency) || (is_cudnn(dependency.soname) && !dependency.loads->defect);
    });
    return supplies;
  }
  // The loader has found its CUDA, so only a minimum within the major can be unmet.
  const auto& loaded = check.outlook.cuda;
  if (loaded && check.build != nullptr && check.build->min_cuda &&
      loaded->surely_older_than(*check.build->min_cuda) &&
      check.as_sure_as("min_cuda") == Severity::error) {
    supplies.cuda.version = loaded;
  }
  supplies.cudnn = other_cudnn(check, dependencies);
  supplies.preloading = needed_preloading(check, dependencies);
  if (!supplies.cudnn.version) supplies.cudnn = refused_cudnn(check, dependencies);
  return supplies;
}

}  // namespace gpucheck
