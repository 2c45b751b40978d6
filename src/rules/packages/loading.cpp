#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/packages.hpp"
#include "model/device_code.hpp"
#include "model/library_names.hpp"
#include "rules/packages/extension_check.hpp"
#include "rules/software/library_fixes.hpp"

// Whether a package's libraries load, and how much it matters when those of one file do not.
namespace gpucheck {
namespace {

/// Anything else is a plug-in, which its package opens only on request.
bool does_the_work(const ExtensionFile& file) {
  const std::string name = file_name(file.binary.path);
  return file.uses != FrameworkInterface::none || !with_kernels(file.binary.device_code).empty() ||
         contains(name, ".cpython-") || contains(name, ".abi3.") || name.ends_with(".pyd");
}

bool is_largest(const ExtensionCheck& check, const ExtensionFile& file) {
  return std::ranges::none_of(check.files,
                              [&](const auto* other) { return other->size > file.size; });
}

/// Not a library that Python code may have loaded, nor a name that a file merely mentions.
bool surely_stops_it(const ExtensionCheck& check, const Dependency& dependency) {
  if (!is_unmet(dependency)) return false;
  if (dependency.loads) return true;
  if (!dependency.opened_at_run_time) return is_cuda_library(dependency.soname);
  return is_cudnn(dependency.needed_by) ||
         includes(check.hint.opens, library_stem(dependency.soname));
}

bool is_stopped(const ExtensionCheck& check, const ExtensionFile& file) {
  return std::ranges::any_of(file.binary.dependencies,
                             [&](const Dependency& item) { return surely_stops_it(check, item); });
}

/// Whether the package as a whole is of little use without this file.
bool is_essential(const ExtensionCheck& check, const ExtensionFile& file) {
  if (file.named) return true;
  if (!check.extension.needs_cuda || !does_the_work(file) || is_for_one_release(check, file))
    return false;
  const auto stopped = std::ranges::count_if(
      check.files, [&](const ExtensionFile* other) { return is_stopped(check, *other); });
  return is_largest(check, file) || 2 * static_cast<std::size_t>(stopped) >= check.files.size();
}

/// The framework that loads that library when it is imported, and so would lend it.
const Framework* lender_of(const Dependency& dependency, const Facts& facts) {
  const auto found = std::ranges::find_if(facts.frameworks, [&](const Framework& framework) {
    const Dependency* own = framework.dependencies ? find_by(*framework.dependencies,
                                                             dependency.soname, &Dependency::soname)
                                                   : nullptr;
    return own != nullptr && own->loads && !own->opened_at_run_time;
  });
  return found == facts.frameworks.end() ? nullptr : &*found;
}

/// The framework's own finding says what it cannot load either.
bool fails_for_framework(const ExtensionCheck& check, const Dependency& dependency) {
  if (check.kind != nullptr && includes(check.kind->libraries, dependency.soname)) return true;
  if (check.framework == nullptr || !check.framework->dependencies) return false;
  return std::ranges::any_of(*check.framework->dependencies, [&](const Dependency& own) {
    return own.soname == dependency.soname && is_unmet(own);
  });
}

struct SortedNeeds {
  std::vector<Dependency> essential;
  std::vector<Dependency> lent;
  std::vector<Dependency> optional;
};

SortedNeeds sort_needs(const ExtensionCheck& check) {
  SortedNeeds needs;
  for (const ExtensionFile* file : check.files) {
    const bool essential = is_essential(check, *file);
    for (const Dependency& item : file->binary.dependencies) {
      if (fails_for_framework(check, item)) continue;
      const bool counts = file->named || !is_unmet(item) || surely_stops_it(check, item);
      const bool lent = !item.loads && lender_of(item, check.facts) != nullptr;
      auto& list = !essential || !counts ? needs.optional : lent ? needs.lent : needs.essential;
      // That a lesser file lacks FFmpeg or MPI says nothing about the GPU.
      const bool of_note = is_cuda_library(item.soname) || essential;
      if (of_note && !includes_by(list, item.soname, &Dependency::soname)) list.push_back(item);
    }
  }
  std::erase_if(needs.optional, [&](const Dependency& item) {
    return !is_unmet(item) || includes_by(needs.essential, item.soname, &Dependency::soname);
  });
  return needs;
}

std::vector<Diagnosis> faults_in(const ExtensionCheck& check,
                                 const std::vector<Dependency>& needs) {
  Findings found;
  check_dependencies(check.consumer, needs, check.facts, check.tables.cuda, found);
  return std::move(found.found);
}

Diagnosis damaged_part(const ExtensionCheck& check, const ExtensionFile& file) {
  const Package& package = check.extension.package;
  Diagnosis fault =
      damaged_library({.path = file.binary.path, .defect = file.binary.defect}, check.facts);
  fault.evidence = {"it is a part of " + check.consumer.name};
  Install install{.packages = {{package.name, package.version}}, .reinstall = true};
  install.from = from_conda(package) ? Repository::conda : Repository::pypi;
  install.without_dependencies = !from_conda(package);
  fault.fix = {install};
  return fault;
}

}  // namespace

void check_extension_libraries(const ExtensionCheck& check, Findings& findings) {
  for (const ExtensionFile& file : check.extension.files) {
    if (file.binary.defect) findings.add(damaged_part(check, file));
  }
  const SortedNeeds needs = sort_needs(check);
  for (Diagnosis& fault : faults_in(check, needs.essential)) findings.add(std::move(fault));
  for (Diagnosis& fault : faults_in(check, needs.lent)) {
    const std::string& lender = lender_of(needs.lent.front(), check.facts)->name;
    fault.severity = Severity::warning;
    fault.evidence.push_back(fmt::format("it works if your program imports {} first", lender));
    findings.add(std::move(fault));
  }
  if (needs.optional.empty()) return;
  Diagnosis note{
      .code = Code::library_missing, .severity = Severity::info, .subject = check.consumer.subject};
  std::vector<std::string> users;
  for (const Dependency& item : needs.optional) {
    note.details.libraries.push_back(item.soname);
    add_once(users, file_name(item.needed_by));
  }
  const std::size_t count = needs.optional.size();
  note.title = fmt::format("a part of {} cannot load {}{}", check.consumer.name,
                           needs.optional.front().soname,
                           count > 1 ? fmt::format(" and {} more", count - 1) : "");
  note.evidence = {fmt::format("that matters only if your program uses {}", join(users, " or "))};
  findings.add(std::move(note));
}

}  // namespace gpucheck
