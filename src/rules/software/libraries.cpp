#include <map>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "rules/fixes.hpp"
#include "rules/software/library_fixes.hpp"

namespace gpucheck {
namespace {

constexpr std::size_t symbols_shown = 3;

// The file that loads, or else one that the loader had to pass over.
const LibraryFile* damaged_file(const Dependency& dependency) {
  if (dependency.loads) return dependency.loads->defect ? &*dependency.loads : nullptr;
  const auto found = std::ranges::find_if(dependency.other_copies, [](const LibraryFile& copy) {
    return copy.found_by && copy.defect;
  });
  return found == dependency.other_copies.end() ? nullptr : &*found;
}

std::string need_of(const Dependency& dependency) {
  if (dependency.needed_by.empty()) return dependency.soname + " is opened at run time";
  return fmt::format("{} is {} by {}", dependency.soname,
                     dependency.opened_at_run_time ? "opened" : "needed",
                     file_name(dependency.needed_by));
}

bool is_cudnn_part(const std::string& soname) {
  return is_cudnn(soname) && library_stem(soname) != "cudnn";
}

struct LibraryRules {
  using Some = std::vector<const Dependency*>;

  const Consumer& consumer;
  const std::vector<Dependency>& all;
  const Facts& facts;
  const CudaTables& tables;

  // A part of cuDNN must be of the release that it would join.
  [[nodiscard]] bool would_mix_cudnn(const Dependency& dependency, const LibraryFile& copy) const {
    const Dependency* running = running_cudnn(all);
    return running != nullptr && running != &dependency && copy.version &&
           running->loads->version && is_cudnn_part(dependency.soname) &&
           !copy.version->agrees_with(*running->loads->version);
  }

  [[nodiscard]] const LibraryFile* usable_copy(const Dependency& dependency) const {
    // Some sonames, such as libcusparse.so.12, serve two CUDA majors. Others settle the matter.
    const bool names_its_cuda = cuda_of_soname(dependency.soname).has_value();
    const auto found = std::ranges::find_if(dependency.other_copies, [&](const LibraryFile& copy) {
      return !copy.defect && !copy.lacks_symbols && !would_mix_cudnn(dependency, copy) &&
             (names_its_cuda || is_usable_by(consumer, copy));
    });
    return found == dependency.other_copies.end() ? nullptr : &*found;
  }

  [[nodiscard]] Diagnosis about(Code code, const Some& dependencies) const {
    Diagnosis fault{.code = code, .subject = consumer.subject, .harms = {consumer.subject}};
    for (const Dependency* dependency : dependencies) {
      add_once(fault.details.libraries, dependency->soname);
      fault.harms.push_back(the_file(dependency->needed_by));
    }
    return fault;
  }

  [[nodiscard]] Diagnosis corrupt(const Dependency& dependency, const LibraryFile& file) const {
    Diagnosis fault = damaged_library(file, facts);
    fault.evidence = {need_of(dependency),
                      (dependency.loads ? "loads " : "passes over ") + describe_copy(file)};
    fault.harms = {consumer.subject, the_file(dependency.needed_by)};
    if (const LibraryFile* intact = usable_copy(dependency); intact != nullptr && !file.package) {
      fault.evidence.push_back("an intact copy is " + describe_copy(*intact));
      fault.fix = {prefer_copy(dependency, *intact, all, facts)};
    }
    return fault;
  }

  [[nodiscard]] Diagnosis lacking(const Dependency& dependency) const {
    const LibraryFile& file = *dependency.loads;
    Diagnosis fault = about(Code::library_missing, {&dependency});
    fault.subject = the_file(file.path);
    fault.details.found = file.version;
    if (file.package) fault.related.push_back(the_package(*file.package));
    auto shown = dependency.missing_symbols;
    for (const std::string& symbol : shown)
      fault.details.needed = std::max(fault.details.needed, nvjitlink_release_of(symbol));
    if (shown.size() > symbols_shown) {
      shown.resize(symbols_shown);
      shown.emplace_back("and more");
    }
    fault.evidence = {"loads " + describe_copy(file),
                      fmt::format("it lacks what {} needs: {}", file_name(dependency.needed_by),
                                  join(shown, ", "))};
    const std::string release = file.version ? fmt::format(" ({})", *file.version) : "";
    const bool runtime = is_visual_cpp_runtime(file.path);
    if (const LibraryFile* better = runtime ? nullptr : usable_copy(dependency)) {
      fault.code = Code::library_shadowed;
      fault.title = fmt::format("{} will load the wrong copy of {}{}", consumer.name,
                                dependency.soname, release);
      fault.evidence.push_back("hides " + describe_copy(*better));
      fault.fix = {prefer_copy(dependency, *better, all, facts)};
    } else {
      fault.title = fmt::format("{} needs a newer {} than the one installed{}", consumer.name,
                                dependency.soname, release);
      fault.fix = runtime ? update_visual_cpp(file, facts)
                          : Steps{upgrade_library(file, fault.details.needed)};
    }
    return fault;
  }

  // A warning: the crash comes only when such a mutex is locked.
  [[nodiscard]] Diagnosis old_runtime(const Dependency& dependency) const {
    const LibraryFile& file = *dependency.loads;
    Diagnosis fault = about(Code::library_shadowed, {&dependency});
    fault.severity = Severity::warning;
    fault.subject = the_file(file.path);
    fault.title = fmt::format("{} will load an old {}, and is likely to crash", consumer.name,
                              dependency.soname);
    fault.evidence = {"loads " + describe_copy(file),
                      fmt::format("{} was built for {} or newer", file_name(dependency.needed_by),
                                  *dependency.minimum)};
    fault.details.needed = dependency.minimum;
    fault.details.found = file.version;
    fault.fix = update_visual_cpp(file, facts);
    return fault;
  }

  // What a program delay-loads, it may never call.
  [[nodiscard]] static Diagnosis weighed(Diagnosis fault, const Some& dependencies) {
    if (!std::ranges::all_of(dependencies, &Dependency::delay_loaded)) return fault;
    fault.severity = Severity::warning;
    fault.evidence.emplace_back("it starts without them, and fails only if it calls them");
    return fault;
  }

  [[nodiscard]] Diagnosis missing(const Some& dependencies) const {
    Diagnosis fault = about(Code::library_missing, dependencies);
    const auto& names = fault.details.libraries;
    fault.title = fmt::format("{} needs {}, which {} not installed", consumer.name,
                              join(names, ", "), names.size() == 1 ? "is" : "are");
    std::map<std::string, std::vector<std::string>> by_user;
    for (const Dependency* dependency : dependencies) {
      by_user[file_name(dependency->needed_by)].push_back(dependency->soname);
      for (const LibraryFile& copy : dependency->other_copies) {
        fault.evidence.push_back(
            fmt::format("{} {}", describe_copy(copy), copy.defect.value_or("does not fit")));
      }
    }
    for (const auto& [user, wanted] : by_user) {
      fault.evidence.push_back(
          fmt::format("{} asks for {}", user.empty() ? consumer.name : user,
                      by_user.size() == 1 && names.size() > 1 ? "them" : join(wanted, ", ")));
    }
    // A part that cuDNN's front lacks was lost from that very installation.
    const Dependency* cudnn = running_cudnn(all);
    const bool lost_part =
        cudnn != nullptr && cudnn->loads->package && std::ranges::all_of(names, is_cudnn_part);
    Steps fix = lost_part ? Steps{reinstall(*cudnn->loads, facts)}
                          : restore_libraries(names, consumer, facts, tables);
    for (Action& action : fix) {
      if (const auto* edit = std::get_if<EditPath>(&action))
        action =
            reach_folders(edit->add, std::ranges::any_of(dependencies, &Dependency::ignores_path));
    }
    fault.fix = fix;
    return weighed(fault, dependencies);
  }

  [[nodiscard]] Diagnosis unreachable(const Some& dependencies) const {
    Diagnosis fault = about(Code::library_unreachable, dependencies);
    fault.title = fmt::format("{} needs {}, installed where the loader does not look",
                              consumer.name, join(fault.details.libraries, ", "));
    std::map<bool, std::vector<std::string>> folders;  // By whether PATH is ignored.
    std::vector<std::string> reasons;
    for (const Dependency* dependency : dependencies) {
      const LibraryFile& copy = *usable_copy(*dependency);
      const bool dll = is_dll(copy.path);
      fault.evidence.push_back((dll ? need_of(*dependency) + "; found " : "found ") +
                               describe_copy(copy));
      add_once(folders[dependency->ignores_path], folder_of(copy.path));
      if (const auto reason = dll ? why_unseen(*dependency, copy, facts) : std::nullopt)
        add_once(reasons, *reason);
    }
    append(fault.evidence, reasons);
    Steps fix;
    for (const auto& [ignores_path, some] : folders) {
      const bool by_variable = ignores_path && consumer.reads_cuda_path && some.size() == 1 &&
                               lower(file_name(some.front())) == "bin";
      fix.push_back(by_variable
                        ? SetVariable{"CUDA_PATH", with_backslashes(folder_of(some.front()))}
                        : reach_folders(some, ignores_path));
    }
    fault.fix = fix;
    return weighed(fault, dependencies);
  }
};

}  // namespace

bool is_usable_by(const Consumer& consumer, const LibraryFile& file) {
  return !file.defect &&
         (!file.cuda || !consumer.cuda || file.cuda->major() == consumer.cuda->major());
}

void check_dependencies(const Consumer& consumer, const std::vector<Dependency>& dependencies,
                        const Facts& facts, const CudaTables& tables, Findings& findings) {
  check_loaded_cudnn(consumer, dependencies, facts, tables, findings);
  const LibraryRules rules{consumer, dependencies, facts, tables};
  LibraryRules::Some missing;
  LibraryRules::Some unreachable;
  for (const Dependency& dependency : dependencies) {
    if (is_driver_library(dependency.soname)) continue;
    if (const LibraryFile* damaged = damaged_file(dependency)) {
      findings.add(rules.corrupt(dependency, *damaged));
    } else if (!dependency.loads) {
      (rules.usable_copy(dependency) != nullptr ? unreachable : missing).push_back(&dependency);
    } else if (!dependency.missing_symbols.empty()) {
      findings.add(rules.lacking(dependency));
    } else if (dependency.minimum) {
      findings.add(rules.old_runtime(dependency));
    }
  }
  if (!missing.empty()) findings.add(rules.missing(missing));
  if (!unreachable.empty()) findings.add(rules.unreachable(unreachable));
}

}  // namespace gpucheck
