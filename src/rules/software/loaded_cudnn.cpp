#include <map>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/packages.hpp"
#include "model/machine.hpp"
#include "rules/software/library_fixes.hpp"

namespace gpucheck {
namespace {

using Parts = std::vector<const Dependency*>;

bool loads_intact_cudnn(const Dependency& dependency) {
  return is_cudnn(dependency.soname) && dependency.loads && !dependency.loads->defect;
}

// The front only passes calls on and the extensions are seldom opened, so either may differ.
bool must_match(const Dependency& dependency) {
  const std::string stem = library_stem(dependency.soname);
  return loads_intact_cudnn(dependency) && stem != "cudnn" && stem != "cudnn_ext" &&
         dependency.loads->version && dependency.loads->version->size() >= 3;
}

// cuDNN asks for libcudnn_graph.so.9.10.2 before .so.9, so no other release gets ahead of that.
bool can_be_outranked(const Dependency& part) {
  return part.loads->found_by == FoundBy::search_path || file_name(part.loads->path) == part.soname;
}

// A release that every part has a copy of, to be reached by changing the search path alone.
std::optional<Action> switch_to_one_release(const Consumer& consumer, const Parts& parts,
                                            const std::vector<Dependency>& dependencies,
                                            const Facts& facts) {
  for (const Dependency* part : parts) {
    for (const LibraryFile& copy : part->other_copies) {
      if (!copy.version || copy.version == part->loads->version || !is_usable_by(consumer, copy))
        continue;
      const auto matches = [&](const LibraryFile& file) {
        return !file.defect && file.version == copy.version &&
               folder_of(file.path) == folder_of(copy.path);
      };
      const bool complete = std::ranges::all_of(parts, [&](const Dependency* other) {
        return matches(*other->loads) ||
               (can_be_outranked(*other) && std::ranges::any_of(other->other_copies, matches));
      });
      if (complete) return prefer_copy(*part, copy, dependencies, facts);
    }
  }
  return std::nullopt;
}

Diagnosis mixture(const Consumer& consumer, const std::map<Version, Parts>& releases,
                  const std::vector<Dependency>& dependencies, const Facts& facts) {
  Diagnosis fault{.code = Code::cudnn_mixed, .related = cudnn_wheel_of(consumer)};
  std::vector<std::string> versions;
  Parts all;
  const Parts* most = &releases.begin()->second;
  for (const auto& [version, parts] : releases) {
    versions.push_back(version.str());
    const std::string more =
        parts.size() > 1 ? fmt::format(" (and {} more of that release)", parts.size() - 1) : "";
    fault.evidence.push_back(fmt::format("loads {}{}", describe_copy(*parts[0]->loads), more));
    append(all, parts);
    if (parts.size() > most->size()) most = &parts;
  }
  const LibraryFile& main = *most->front()->loads;
  fault.subject = the_file(main.path);
  fault.title =
      "the cuDNN files that load come from different releases: " + join(versions, " and ");
  for (const Dependency& dependency : dependencies) {
    if (loads_intact_cudnn(dependency)) fault.harms.push_back(the_file(dependency.loads->path));
  }

  const auto borrowed = std::ranges::find_if(all, [&](const Dependency* part) {
    return part->other_copies.empty() && folder_of(part->loads->path) != folder_of(main.path);
  });
  if (const auto edit = switch_to_one_release(consumer, all, dependencies, facts)) {
    fault.fix = {*edit};
  } else if (borrowed != all.end()) {
    fault.evidence.push_back(
        fmt::format("{} has no {}", folder_of(main.path), (*borrowed)->soname));
    fault.fix = {upgrade_library(main, releases.rbegin()->first)};
  } else {
    fault.fix = {reinstall(main, facts)};
  }
  return fault;
}

Diagnosis for_another_cuda(const Consumer& consumer, const Dependency& cudnn, const Facts& facts,
                           const CudaTables& tables) {
  const LibraryFile& file = *cudnn.loads;
  Steps fix = install_libraries({cudnn.soname}, consumer, facts, tables);
  if (found_on_search_path(file))
    fix.emplace_back(Advice{"then take the other copy's folder off " + search_path_name(facts)});
  return {.code = Code::cudnn_cuda_mismatch,
          .subject = the_file(file.path),
          .title = fmt::format("{} is built for CUDA {} but will load a cuDNN built for CUDA {}",
                               consumer.name, *consumer.cuda, *file.cuda),
          .fix = fix,
          .details = {.needed = cuda_series(*consumer.cuda), .found = file.cuda},
          .related = cudnn_wheel_of(consumer)};
}

}  // namespace

const Dependency* running_cudnn(const std::vector<Dependency>& dependencies) {
  for (const std::string_view stem : {"cudnn_graph", "cudnn_ops_infer", "cudnn"}) {
    for (const Dependency& dependency : dependencies) {
      if (loads_intact_cudnn(dependency) && library_stem(dependency.soname) == stem)
        return &dependency;
    }
  }
  return nullptr;
}

std::vector<FindingSubject> cudnn_wheel_of(const Consumer& consumer) {
  if (!consumer.python || !consumer.cuda) return {};
  return {the_package(wheel_name(*cuda_library("cudnn"), consumer.cuda->major()))};
}

std::optional<Diagnosis> check_cudnn_defect(const Consumer& consumer, const LibraryFile& cudnn,
                                            const CudaTables& tables) {
  const CudnnDefect* defect = tables.cudnn_defect(cudnn.version);
  // What was compiled against that very release agrees with it.
  if (defect == nullptr || defect->borrows_from || consumer.cudnn == defect->version)
    return std::nullopt;
  return Diagnosis{.code = Code::library_known_bad,
                   .severity = consumer.cudnn ? Severity::error : Severity::warning,
                   .subject = the_file(cudnn.path),
                   .title = fmt::format("cuDNN {} {}", defect->version, defect->effect),
                   .fix = {upgrade_library(cudnn, defect->fixed_in)},
                   .details = {.needed = defect->fixed_in, .found = cudnn.version},
                   .related = {consumer.subject}};
}

void check_loaded_cudnn(const Consumer& consumer, const std::vector<Dependency>& dependencies,
                        const Facts& facts, const CudaTables& tables, Findings& findings) {
  // Two majors have different file names, and can live in one process.
  std::map<std::string, std::map<Version, Parts>> by_major;
  for (const Dependency& dependency : dependencies) {
    if (must_match(dependency))
      by_major[library_suffix(dependency.soname)][*dependency.loads->version].push_back(
          &dependency);
  }
  for (const auto& entry : by_major) {
    if (entry.second.size() > 1) findings.add(mixture(consumer, entry.second, dependencies, facts));
  }

  const Dependency* cudnn = running_cudnn(dependencies);
  if (cudnn == nullptr) return;
  auto fault = is_usable_by(consumer, *cudnn->loads)
                   ? check_cudnn_defect(consumer, *cudnn->loads, tables)
                   : for_another_cuda(consumer, *cudnn, facts, tables);
  if (!fault) return;
  fault->evidence = {"loads " + describe_copy(*cudnn->loads)};
  const auto better = std::ranges::find_if(cudnn->other_copies, [&](const LibraryFile& copy) {
    return copy.cuda && is_usable_by(consumer, copy) && !check_cudnn_defect(consumer, copy, tables);
  });
  if (better != cudnn->other_copies.end()) {
    fault->evidence.push_back("hides " + describe_copy(*better));
    fault->fix = {prefer_copy(*cudnn, *better, dependencies, facts)};
  }
  findings.add(std::move(*fault));
}

}  // namespace gpucheck
