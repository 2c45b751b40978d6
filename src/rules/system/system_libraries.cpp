#include "rules/system/system_libraries.hpp"

#include "base/path.hpp"
#include "base/strings.hpp"
#include "model/library_names.hpp"
#include "model/machine.hpp"
#include "rules/fixes.hpp"
#include "rules/frameworks/frameworks.hpp"
#include "rules/software/library_fixes.hpp"
#include "rules/system/cudnn.hpp"

namespace gpucheck {
namespace {

Diagnosis damaged(const Facts& facts, const Library& library) {
  const std::string folder = folder_of(*library.path);
  Action fix = reinstall({.path = *library.path}, facts);
  if (is_driver_library(*library.path)) fix = Advice{"reinstall the NVIDIA driver"};
  if (can_stop_searching(facts, folder)) fix = stop_searching({folder});
  return {.code = Code::library_corrupt,
          .subject = the_file(*library.path),
          .title = fmt::format("{} is damaged", *library.path),
          .evidence = {*library.defect},
          .fix = {fix}};
}

/// A framework's own finding names it then.
bool framework_lacks_too(const Facts& facts, const Dependency& dependency) {
  const auto is_same = [&](const Dependency& other) {
    return !other.loads && other.soname == dependency.soname &&
           other.needed_by == dependency.needed_by;
  };
  return !dependency.loads &&
         std::ranges::any_of(facts.frameworks, [&](const Framework& framework) {
           return framework.dependencies && std::ranges::any_of(*framework.dependencies, is_same);
         });
}

}  // namespace

bool frameworks_avoid(const Facts& facts, const Library& library, const Tables& tables) {
  bool any = false;
  for (const Framework& framework : facts.frameworks) {
    if (framework.gpu_build == false) continue;
    any = true;
    if (!framework.dependencies && !brings_own_libraries(framework, facts, tables)) return false;
    if (!framework.dependencies) continue;
    for (const Dependency& dependency : *framework.dependencies) {
      if (dependency.loads && dependency.loads->path == library.path) return false;
    }
  }
  return any;
}

void check_driver_files(const Facts& facts, Findings& findings) {
  for (const Library& library : facts.libraries) {
    if (!library.defect || !library.path) continue;
    if (library.loads && is_driver_library(*library.path)) findings.add(damaged(facts, library));
    if (library.loads || !on_search_path(facts, folder_of(*library.path))) continue;
    const bool replaced = std::ranges::any_of(facts.libraries, [&](const Library& other) {
      return other.loads && other.soname == library.soname;
    });
    Diagnosis fault = damaged(facts, library);
    fault.title =
        fmt::format("{} is on {} but cannot be loaded", *library.path, search_path_name(facts));
    if (replaced) {
      fault.severity = Severity::info;
      fault.evidence.emplace_back("another copy loads instead");
    }
    findings.add(std::move(fault));
  }
}

void check_system_libraries(const Facts& facts, const Tables& tables, Findings& findings) {
  for (const Library& library : facts.libraries) {
    if (!library.loads) continue;
    // An older major that was left behind is loaded only by a program that asks for it.
    const bool newest = &library == loading_library(facts, library.name);
    auto dependencies = library.dependencies;
    if (!newest)
      std::erase_if(dependencies,
                    [](const Dependency& item) { return !item.loads || !item.loads->defect; });
    std::erase_if(dependencies,
                  [&](const Dependency& item) { return framework_lacks_too(facts, item); });

    Findings own;
    check_dependencies({the_library(library.name), library.soname.value_or(library.name)},
                       dependencies, facts, tables.cuda, own);
    if (newest && library.name == "cudnn" && !library.defect)
      check_cudnn(facts, tables.cuda, library, own);
    // Only damage is a fault in itself. The rest matters only to a program that uses the library.
    for (Diagnosis& fault : own.found) {
      if (fault.code == Code::library_corrupt || !frameworks_avoid(facts, library, tables))
        continue;
      fault.severity = Severity::info;
      fault.evidence.emplace_back("the frameworks here use their own copy, and are not affected");
      fault.explained_by = {fault.code};
    }
    findings.take(std::move(own));
  }
}

}  // namespace gpucheck
