#include "base/strings.hpp"
#include "knowledge/builds.hpp"
#include "knowledge/packages.hpp"
#include "knowledge/support.hpp"
#include "rules/frameworks/framework_check.hpp"
#include "rules/frameworks/install.hpp"

namespace gpucheck {
namespace {

using Builds = std::vector<const FrameworkBuild*>;

template <class Predicate>
Builds those(Builds builds, Predicate keep) {
  std::erase_if(builds, [&](const FrameworkBuild* build) { return !keep(*build); });
  return builds;
}

std::optional<Version> stated_cuda(const Framework& framework) {
  return framework.built_cuda ? framework.built_cuda : cuda_of_tag(framework.tag.value_or(""));
}

std::string name_of(const Framework& framework, const FrameworkKind& kind) {
  const bool by_package =
      framework.package && !kind.cpu_by_default && framework.installer != Installer::conda;
  std::string name = by_package ? *framework.package : framework.name;
  if (framework.version && !framework.version->starts_with('+'))
    return name + " " + *framework.version;
  return framework.tag && !contains(name, *framework.tag) ? name + "+" + *framework.tag : name;
}

/// conda, containers and distributions build against a cuDNN of their own choosing.
bool is_published(const Framework& framework, const FrameworkBuild& build) {
  const std::string version = framework.version.value_or("0");
  const std::string release = version.substr(0, std::min(version.find('+'), version.find(".post")));
  if (framework.installer == Installer::conda || (!release.empty() && !Version::parse(release)))
    return false;
  // The files of a published build that bundles CUDA always carry its tag.
  return framework.tag ? cuda_of_tag(*framework.tag).has_value()
                       : !(framework.path && build.bundles);
}

/// Of those rows, the ones that are built as the framework says it is.
Builds built_alike(const Builds& release, const Framework& framework, const Facts& facts,
                   const Tables& tables) {
  const auto version = Version::parse_prefix(framework.version.value_or(""));
  const auto cuda = stated_cuda(framework);
  const std::string platform = platform_of(facts, tables.cuda);
  if (cuda) {
    Builds tagged = those(release, [&](const auto& build) { return build.tag == framework.tag; });
    if (!tagged.empty()) return tagged;
    return those(release, [&](const FrameworkBuild& build) {
      const bool by_release = cuda->major() < 11 && !build.cuda.agrees_with(*cuda);
      return !by_release && cuda_of_tag(build.tag).value_or(build.cuda).agrees_with(*cuda);
    });
  }
  // Only someone who describes a set-up means PyPI's build by a bare name.
  const bool guess =
      facts.source != Source::description && (!version || is_jetson(facts, tables.cuda));
  if (framework.tag || framework.installer == Installer::conda || guess) return {};
  // Files that do not name their CUDA may be of any build, such as a distribution's.
  if (framework.dependencies) return release;
  return those(release, [&](const auto& build) { return includes(build.pypi, platform); });
}

}  // namespace

std::vector<const FrameworkBuild*> matching_builds(const Framework& framework, const Facts& facts,
                                                   const Tables& tables) {
  const auto version = Version::parse_prefix(framework.version.value_or(""));
  const Builds release = those(tables.frameworks.builds_of(framework.name), [&](const auto& build) {
    return !version || build.covers(*version);
  });
  // To pip, 1.23 is 1.23.0.
  const Builds exact =
      those(release, [&](const auto& build) { return version && build.first <= *version; });
  const Builds builds = built_alike(exact.empty() ? release : exact, framework, facts, tables);
  return builds.empty() ? Builds{nullptr} : builds;
}

const FrameworkBuild* last_known_build(const FrameworkCheck& check) {
  const auto version = check.version();
  if (check.build != nullptr || !version || check.framework.dependencies) return nullptr;
  const Builds alike = built_alike(check.tables.frameworks.builds_of(check.kind.name),
                                   check.framework, check.facts, check.tables);
  const bool is_past = !alike.empty() && alike.front()->last.surely_older_than(*version) &&
                       is_published(check.framework, *alike.front());
  return is_past && !is_jetson(check.facts, check.tables.cuda) ? alike.front() : nullptr;
}

FrameworkCheck begin_check(const Framework& framework, const FrameworkBuild* build,
                           const Facts& facts, const Tables& tables) {
  const FrameworkKind& kind = *tables.frameworks.kind(framework.name);
  Consumer consumer{
      .subject = the_package(framework.name),
      .name = name_of(framework, kind),
      .cuda = stated_cuda(framework),
      .cudnn = framework.built_cudnn,
      .python = kind.wheels != WheelUse::never || framework.installer == Installer::conda,
      .other_build = other_build(framework, build, facts, tables)};
  consumer.reads_cuda_path = kind.adds_toolkit && kind.compiles;
  if (build != nullptr && (!consumer.cuda || consumer.cuda->size() < 2))
    consumer.cuda = build->cuda;

  if (build != nullptr && build->cudnn && is_published(framework, *build) &&
      !is_jetson(facts, tables.cuda) &&
      (!consumer.cudnn ||
       (consumer.cudnn->size() < 2 && consumer.cudnn->agrees_with(*build->cudnn)))) {
    consumer.cudnn = build->cudnn;
  }
  return {.facts = facts,
          .tables = tables,
          .framework = framework,
          .kind = kind,
          .build = build,
          .consumer = std::move(consumer),
          .outlook = {.name = framework.name,
                      .version = framework.version,
                      .basis = to_name(framework.path ? Basis::files : Basis::table)}};
}

bool FrameworkCheck::uses_wheels() const {
  return build != nullptr && (build->extras || build->bundles) &&
         !(build->extras_max_python && python_obstacle(*build, facts)) &&
         framework.installer != Installer::conda && !is_jetson(facts, tables.cuda);
}

bool FrameworkCheck::bundles() const {
  if (build != nullptr) return build->bundles;
  const Builds builds = tables.frameworks.builds_of(kind.name);
  return !builds.empty() && builds.front()->bundles && !is_jetson(facts, tables.cuda);
}

bool FrameworkCheck::has_own_libraries() const {
  const bool by_extra = framework.with_wheels == true && (build == nullptr || build->extras);
  return bundles() || by_extra || framework.installer == Installer::conda;
}

Severity FrameworkCheck::as_sure_as(std::string_view field) const {
  const bool observed =
      field == "cudnn" && framework.built_cudnn && framework.built_cudnn == consumer.cudnn;
  return observed || build == nullptr ? Severity::error : severity_by(build->unverified, field);
}

bool FrameworkCheck::accepts_cuda(const Version& cuda) const {
  FrameworkBuild wanted = build != nullptr ? *build : FrameworkBuild{.framework = kind.name};
  wanted.cuda = *consumer.cuda;
  return toolkit_serves(wanted, cuda, tables);
}

bool FrameworkCheck::accepts_cudnn(const Version& cudnn) const {
  const bool waived = kind.cudnn_check_off && variable(facts, *kind.cudnn_check_off) == "1";
  return cudnn_serves(waived ? std::min(kind.cudnn_rule, CudnnRule::major) : kind.cudnn_rule,
                      consumer.cudnn, cudnn);
}

}  // namespace gpucheck
