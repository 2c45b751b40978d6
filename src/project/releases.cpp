#include "project/releases.hpp"

#include <tuple>

#include "base/strings.hpp"
#include "knowledge/builds.hpp"
#include "knowledge/packages.hpp"

namespace gpucheck::project {
namespace {

/// Stands for the last release of a series.
Version latest_of(const Version& series) {
  return *Version::parse(series.str() + (series.size() < 2 ? ".999.999" : ".999"));
}

/// A release or a series, and where it ranks.
struct Candidate {
  Version shown;
  Version rank;
};

/// The newest from `first` to `last` that `versions` allows. The tables list series, not releases,
/// so it is the last of them or lies at one of the bounds.
std::optional<Candidate> newest_allowed(const std::string& versions, const Version& first,
                                        const Version& last) {
  std::vector<Candidate> candidates{{last, latest_of(last)}, {last, last}, {first, first}};
  for (const std::string& clause : split(versions, ',')) {
    const auto bound = Version::parse_prefix(
        clause.substr(std::min(clause.find_first_not_of("<>=!~"), clause.size())));
    if (!bound) continue;
    candidates.push_back({*bound, *bound});
    for (std::size_t size = 1; size <= bound->size(); ++size) {
      const Version series = bound->first(size);
      candidates.push_back({series, latest_of(series)});
      if (bound->part(size - 1) == 0) continue;
      const std::string start = size == 1 ? "" : bound->first(size - 1).str() + ".";
      const Version before = *Version::parse(fmt::format("{}{}", start, bound->part(size - 1) - 1));
      candidates.push_back({before, latest_of(before)});
    }
  }
  std::optional<Candidate> best;
  for (const Candidate& next : candidates) {
    const bool within = first <= next.rank && next.rank <= latest_of(last);
    if (within && allows({.versions = versions}, next.rank) && (!best || best->rank < next.rank))
      best = next;
  }
  return best;
}

/// Where an installer may find the framework. No tag stands for PyPI, or a mirror of it.
struct Shelf {
  std::string tag;
  std::optional<ProjectLine> line;
};

/// In the order in which uv tries them.
std::vector<Shelf> shelves_of(const Batch& batch, const FrameworkKind& kind, const Request& request,
                              const FrameworkTables& tables) {
  std::vector<Shelf> shelves;
  Shelf primary;
  for (const Index& index : request.index ? std::vector{*request.index} : batch.indexes) {
    const auto tag = tag_of(index, kind, tables);
    if (index.role == IndexRole::primary) primary = tag ? Shelf{*tag, index.line} : Shelf();
    if (index.role == IndexRole::extra && tag) shelves.push_back({*tag, index.line});
    // Of other extra indexes, most hold only their owner's packages.
    if (index.role == IndexRole::extra && !tag && contains(index.address, "pypi") &&
        contains(index.address, "/simple"))
      shelves.emplace_back();
  }
  shelves.push_back(primary);
  if (batch.installer == Installer::uv && !batch.best_match) shelves.resize(1);
  return shelves;
}

bool is_on(const Shelf& shelf, const FrameworkBuild& build, const Request& request,
           const Survey& survey, bool conda) {
  if (conda) {
    const auto cuda = cuda_of_tag(request.build.value_or(""));
    return !cuda ||
           (build.bundles ? build.cuda.agrees_with(*cuda) : build.cuda.major() == cuda->major());
  }
  if (!shelf.tag.empty()) return !cuda_of_tag(shelf.tag) || build.tag == shelf.tag;
  const FrameworkKind& kind = *survey.tables.frameworks.kind(build.framework);
  if (kind.cpu_by_default) {
    const auto tag = tag_in_name(request.name + "-" +
                                 request.extras.substr(0, request.extras.find_first_of("_,")));
    return !tag || build.tag == *tag;
  }
  if (tag_in_name(request.name)) return build.package == request.name;
  const bool is_its_name = build.package == request.name || tag_in_name(build.package);
  // Where PyPI has no GPU build, it has the same releases for the CPU.
  return is_its_name && !build.pypi.empty();
}

Release newest_on(const std::vector<Shelf>& shelves, const Survey& survey,
                  const FrameworkKind& kind, const Request& request, bool conda) {
  const Facts with_python{.python = PythonEnvironment{.version = survey.project.python}};
  // Whether this Python can install it, then the release; of equals, pip takes the highest tag.
  std::optional<std::tuple<bool, Version, std::string>> best_rank;
  Release best;
  for (const Shelf& shelf : shelves) {
    for (FrameworkBuild build : survey.tables.frameworks.builds) {
      if (build.framework != kind.name || !is_on(shelf, build, request, survey, conda)) continue;
      if (request.extras.empty()) build.extras.reset();
      const auto found = newest_allowed(request.versions, build.first, build.last);
      if (!found) continue;
      const std::tuple rank(!python_obstacle(build, with_python), found->rank, shelf.tag);
      if (best_rank && rank <= *best_rank) continue;
      best_rank = rank;
      best = {found->shown.str(), shelf.tag, shelf.line};
    }
  }
  if (!best_rank) {
    // Past the tables. Beside PyPI, it cannot be told whether another index has the release.
    const Shelf shelf = shelves.size() == 1 ? shelves.front() : Shelf();
    const auto series = pinned_release({.versions = request.versions});
    best = {series ? series->str() : "", shelf.tag, shelf.line};
  }
  best.suits_python = !best_rank || std::get<bool>(*best_rank);
  return best;
}

}  // namespace

bool is_index_of(const Index& index, const FrameworkKind& kind) {
  return contains(index.address, kind.name);
}

std::optional<std::string> tag_of(const Index& index, const FrameworkKind& kind,
                                  const FrameworkTables& tables) {
  for (const FrameworkBuild* build : tables.builds_of(kind.name)) {
    if (build->index && (index.address + "/").starts_with(*build->index + "/")) return build->tag;
  }
  if (!is_index_of(index, kind)) return std::nullopt;
  for (const std::string& part : split(index.address, '/')) {
    if (part == "cpu" || part == "xpu" || part.starts_with("rocm") || cuda_of_tag(part))
      return part;
  }
  return std::nullopt;
}

std::optional<std::string> exact_version(const std::string& versions) {
  for (const std::string& clause : split(versions, ',')) {
    if (clause.starts_with("==") && !clause.ends_with('*'))
      return clause.substr(std::min(clause.find_first_not_of('='), clause.size()));
  }
  return std::nullopt;
}

Release framework_release(const Survey& survey, const Batch& batch, const FrameworkKind& kind,
                          const Request& request) {
  const auto shelves = shelves_of(batch, kind, request, survey.tables.frameworks);
  const auto exact = exact_version(request.versions);
  Release best = newest_on(shelves, survey, kind, request, batch.installer == Installer::conda);
  if (exact) {
    best.version = public_version(*exact);
    if (const auto tag = text_after(*exact, "+")) best.tag = *tag;
  }
  for (const Shelf& shelf : shelves) {
    if (shelf.line && (!best.index || shelf.tag == best.tag)) best.index = shelf.line;
  }
  return best;
}

std::string cudnn_release(const std::string& versions, int cuda_major, const CudaTables& tables) {
  std::optional<Candidate> best;
  for (const CudnnBuild& build : tables.cudnn) {
    const auto found = build.max_cuda.major() == cuda_major
                           ? newest_allowed(versions, build.first, build.last)
                           : std::nullopt;
    if (found && (!best || best->rank < found->rank)) best = found;
  }
  return best ? best->shown.str() : "";
}

}  // namespace gpucheck::project
