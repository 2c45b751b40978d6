#include <map>

#include "base/strings.hpp"
#include "knowledge/builds.hpp"
#include "knowledge/packages.hpp"
#include "project/releases.hpp"

// Plays the installers' runs in order, to learn what the environment ends up with.
namespace gpucheck::project {
namespace {

void add_limit(std::string& list, const std::string& more) {
  if (!more.empty() && list != more) list += (list.empty() ? "" : ",") + more;
}

/// All that one batch says of one package.
struct Wish {
  Request all;
  std::vector<ProjectLine> lines;
  std::string asked;
};

std::vector<Wish> wishes_of(const Batch& batch) {
  std::vector<Wish> wishes;
  for (const Request& request : batch.requests) {
    const auto same =
        std::ranges::find(wishes, request.name, [](const Wish& wish) { return wish.all.name; });
    if (same == wishes.end()) {
      wishes.push_back({request, {request.line}});
      continue;
    }
    Request& all = same->all;
    const bool tells_more = all.versions.empty()
                                ? !request.versions.empty()
                                : exact_version(request.versions) && !exact_version(all.versions);
    same->lines.insert(tells_more ? same->lines.begin() : same->lines.end(), request.line);
    if (request.overrides) all.versions.clear();
    add_limit(all.versions, request.versions);
    add_limit(all.extras, request.extras);
    all.only_limits = all.only_limits && request.only_limits;
    all.from_source = all.from_source || request.from_source;
    if (request.index) all.index = request.index;
    if (!request.wanted_by) all.wanted_by.reset();
  }
  for (Wish& wish : wishes) {
    const Request& all = wish.all;
    wish.asked = all.name + (all.extras.empty() ? "" : "[" + all.extras + "]") + all.versions;
  }
  return wishes;
}

Wish* wish_for(std::vector<Wish>& wishes, std::string_view name) {
  const auto found =
      std::ranges::find_if(wishes, [&](const Wish& wish) { return wish.all.name == name; });
  return found == wishes.end() ? nullptr : &*found;
}

/// The series of its framework that a pinned companion needs, as "==2.8.*".
std::optional<std::string> series_needed(const PackageHint& hint, const std::string& versions) {
  const auto release = pinned_release({.versions = versions});
  if (!release) return std::nullopt;
  for (const PackageSeries& series : hint.series) {
    if (release->surely_older_than(series.first) || series.last.surely_older_than(*release))
      continue;
    return fmt::format("=={}.{}.*", series.framework.major(),
                       series.framework.minor() + release->minor() - series.first.minor());
  }
  return std::nullopt;
}

class Resolver {
 public:
  explicit Resolver(Survey& survey)
      : survey_(survey), tables_(survey.tables.frameworks), packages_(survey.project.packages) {}

  void run(const Batch& batch) {
    uncertain_ = uncertain_ || batch.uncertain;
    for (const std::string& name : batch.removed) remove(name);
    auto wishes = wishes_of(batch);
    note_indexes(batch, wishes);
    if (!batch.without_dependencies) apply_companions(wishes);
    if (batch.installer == Installer::conda) apply_conda_cuda(wishes);
    for (const FrameworkKind& kind : tables_.kinds) {
      if (kind.cpu_by_default) share_limits(wishes, kind);
    }
    for (const Wish& wish : wishes) {
      if (!wish.all.only_limits) install(batch, wish);
    }
  }

  std::vector<Framework> finish() {
    // A pinned release with no wheel for an assumed Python shows the assumption to be wrong.
    if (python_is_wrong_ && survey_.project.python_assumed) survey_.project.python.reset();
    std::vector<Package> packages;
    for (const ProjectPackage& entry : packages_) packages.push_back(entry.package);
    auto frameworks = frameworks_among(packages, tables_);
    for (Framework& framework : frameworks) {
      const FrameworkKind& kind = *tables_.kind(framework.name);
      if (framework.installer != Installer::conda)
        apply_extras(framework, kind, extras_[kind.name]);
      framework.project = survey_.project.file;
    }
    return frameworks;
  }

 private:
  void remove(const std::string& name) {
    std::erase_if(packages_,
                  [&](const ProjectPackage& entry) { return entry.package.name == name; });
  }

  [[nodiscard]] ProjectPackage* installed(const std::string& name) {
    const FrameworkKind* kind = tables_.kind_of_package(name);
    const auto found = std::ranges::find_if(packages_, [&](const ProjectPackage& entry) {
      // pip takes conda's pytorch for torch.
      const bool under_conda_name = kind != nullptr && name == kind->name &&
                                    from_conda(entry.package) && entry.package.name == kind->conda;
      return entry.package.name == name || under_conda_name;
    });
    return found == packages_.end() ? nullptr : &*found;
  }

  /// A page that lists every build of a framework leaves the choice to the order of their tags.
  void note_indexes(const Batch& batch, std::vector<Wish>& wishes) {
    for (Wish& wish : wishes) {
      const FrameworkKind* kind = tables_.kind_of_package(wish.all.name);
      if (kind == nullptr || kind->cpu_by_default || contains(wish.all.versions, "+")) continue;
      for (const Index& index : wish.all.index ? std::vector{*wish.all.index} : batch.indexes) {
        if (!is_index_of(index, *kind) || tag_of(index, *kind, tables_)) continue;
        survey_.note(index.line.place,
                     fmt::format("which build of {} this index gives is not known", wish.all.name));
        wish.all.from_source = true;
      }
    }
  }

  /// torchvision and vLLM bring torch, and pin it.
  void apply_companions(std::vector<Wish>& wishes) {
    for (const Wish& wish : std::vector(wishes)) {
      const PackageHint* hint = tables_.hint(wish.all.name);
      if (hint == nullptr || !hint->decides || wish.all.only_limits || wish.all.from_source)
        continue;
      const FrameworkKind& kind = *tables_.kind(*hint->decides);
      Wish* framework = wish_for(wishes, kind.name);
      if (framework == nullptr) framework = wish_for(wishes, kind.conda.value_or(""));
      if (framework == nullptr) {
        framework = &wishes.emplace_back(
            Wish{{.name = kind.name, .index = wish.all.index}, wish.lines, kind.name});
        for (ProjectLine& line : framework->lines) line.style = LineStyle::fixed;
      }
      framework->all.only_limits = false;
      if (pinned_release({.versions = framework->all.versions})) continue;
      if (const auto series = series_needed(*hint, wish.all.versions)) {
        add_limit(framework->all.versions, *series);
        framework->asked += " beside " + wish.asked;
      } else if (hint->series.empty()) {
        survey_.note(wish.lines.front().place,
                     fmt::format("{} decides the release of {}: judge a lock file", wish.all.name,
                                 kind.name));
        framework->all.from_source = true;
      }
    }
  }

  /// conda's frameworks are built for the CUDA that another package names.
  void apply_conda_cuda(std::vector<Wish>& wishes) const {
    std::string build = wish_for(wishes, "cpuonly") != nullptr ? "cpu" : "";
    for (const char* name : {"cudatoolkit", "cuda-toolkit", "cuda-version", "pytorch-cuda"}) {
      const Wish* wish = wish_for(wishes, name);
      const auto cuda = pinned_release({.versions = wish != nullptr ? wish->all.versions : ""});
      if (cuda) build = "cuda" + cuda->first(2).str();
    }
    for (Wish& wish : wishes) {
      Request& all = wish.all;
      const bool says_less = !all.build || all.build == "gpu" || all.build == "cuda";
      if (tables_.kind_of_package(all.name) != nullptr && says_less && !build.empty())
        all.build = build;
      if (all.name == "torch" && all.build) all.name = "pytorch";
      // pytorch-cuda is of PyTorch's own channel, which ended with that release.
      if (all.name == "pytorch" && !pinned_release({.versions = all.versions}) &&
          wish_for(wishes, "pytorch-cuda") != nullptr)
        add_limit(all.versions, "<2.6");
    }
  }

  /// jax, jaxlib and their plugin go in step.
  void share_limits(std::vector<Wish>& wishes, const FrameworkKind& kind) const {
    std::string versions;
    std::string extras;
    for (const Wish& wish : wishes) {
      if (tables_.kind_of_package(wish.all.name) != &kind) continue;
      if (!contains(wish.all.versions, "+")) add_limit(versions, wish.all.versions);
      add_limit(extras, wish.all.extras);
    }
    for (Wish& wish : wishes) {
      if (tables_.kind_of_package(wish.all.name) != &kind) continue;
      if (!exact_version(wish.all.versions)) wish.all.versions = versions;
      wish.all.extras = extras;
    }
  }

  [[nodiscard]] Release release_of(const Batch& batch, const Request& request) const {
    // The tables know PyPI's newest release, and conda's channels lag.
    if (batch.installer == Installer::conda && request.versions.empty()) return {};
    if (const FrameworkKind* kind = tables_.kind_of_package(request.name))
      return framework_release(survey_, batch, *kind, request);
    if (const auto exact = exact_version(request.versions)) return {*exact};
    const auto cuda = version_after(request.name, "nvidia-cudnn-cu");
    // With no limit of its own, it is whatever a framework pins.
    if (cuda && !request.versions.empty())
      return {cudnn_release(request.versions, cuda->major(), survey_.tables.cuda)};
    return {pinned_release({.versions = request.versions}).value_or(Version{}).str()};
  }

  [[nodiscard]] std::optional<Pin> pin_of(const Request& request) const {
    const PackageHint* hint = tables_.hint(request.name);
    if (hint == nullptr || !hint->decides) return std::nullopt;
    return Pin{request.name, *hint->decides, series_needed(*hint, request.versions).value_or("")};
  }

  void install(const Batch& batch, const Wish& wish) {
    const Request& request = wish.all;
    const FrameworkKind* kind = tables_.kind_of_package(request.name);
    if (kind != nullptr) add_limit(extras_[kind->name], request.extras);
    const auto exact = exact_version(request.versions);
    if (const ProjectPackage* present = installed(request.name)) {
      if (!batch.upgrade && !request.from_source &&
          satisfies(present->package.version, request.versions))
        return;
      remove(std::string(present->package.name));
    }
    // What was not followed could also be the plugin that gives JAX its GPU.
    const bool is_open =
        kind != nullptr && (!exact || (kind->cpu_by_default && !contains(wish.asked, "cuda")));
    if (request.from_source || (uncertain_ && is_open)) {
      if (kind != nullptr)
        survey_.note(wish.lines.front().place,
                     fmt::format("{} was not judged: its build is not known", request.name));
      survey_.project.complete = false;
      return;
    }
    const bool conda = batch.installer == Installer::conda;
    const Release release = release_of(batch, request);
    const std::string tag = release.tag.empty() ? "" : "+" + release.tag;
    packages_.push_back({.package = {request.name, release.version + tag,
                                     to_name(conda ? Installer::conda : Installer::pip),
                                     conda ? request.build.value_or("") : request.build},
                         .asked = wish.asked,
                         .assumed = !release.version.empty() && exact != release.version + tag,
                         .lines = wish.lines,
                         .index = release.index,
                         .wanted_by = request.wanted_by,
                         .pin = pin_of(request)});
    if (!release.suits_python && !conda) python_is_wrong_ = true;
    packages_.back().lacks_index = kind != nullptr && lacks_index(batch, wish, *kind);
    // Its metapackages bring libraries that are not listed.
    if (conda || request.name == "cuda-toolkit") survey_.project.complete = false;
  }

  /// It names a build, as in "+cu118", that none of pip's indexes can have.
  [[nodiscard]] bool lacks_index(const Batch& batch, const Wish& wish,
                                 const FrameworkKind& kind) const {
    const auto tag = text_after(wish.all.versions, "+");
    const ProjectLine& line = wish.lines.front();
    if (!tag || uncertain_ || batch.of_image || batch.installer != Installer::pip ||
        wish.all.index || line.style == LineStyle::fixed || contains(line.text, ".whl"))
      return false;
    return std::ranges::all_of(batch.indexes, [&](const Index& index) {
      const auto served = tag_of(index, kind, tables_);
      return served && !tag->starts_with(*served);
    });
  }

  /// An installer leaves a package alone if it meets the requirement.
  static bool satisfies(const std::string& present, const std::string& versions) {
    const auto version = Version::parse_prefix(present);
    const auto tag = text_after(versions, "+");
    if (tag && text_after(present, "+") != tag) return false;
    return versions.empty() || (version && allows({.versions = versions}, *version));
  }

  Survey& survey_;
  const FrameworkTables& tables_;
  std::vector<ProjectPackage>& packages_;
  std::map<std::string, std::string> extras_;
  bool uncertain_ = false;
  bool python_is_wrong_ = false;
};

/// Of an image's environments, the last that is given a CUDA package.
std::string judged_environment(const Survey& survey) {
  const auto last =
      std::find_if(survey.batches.rbegin(), survey.batches.rend(),
                   [](const Batch& batch) { return !batch.of_image && !batch.requests.empty(); });
  return last == survey.batches.rend() ? survey.final_environment : last->environment;
}

}  // namespace

std::vector<Framework> resolve(Survey& survey) {
  Resolver resolver(survey);
  const std::string environment = judged_environment(survey);
  for (const Batch& batch : survey.batches) {
    if (batch.environment == environment) {
      resolver.run(batch);
    } else if (!batch.of_image && !batch.requests.empty()) {
      survey.note(batch.requests.front().line.place,
                  "this goes into another environment than the last, and is not judged");
    }
  }
  return resolver.finish();
}

}  // namespace gpucheck::project
