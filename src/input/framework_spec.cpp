#include "input/framework_spec.hpp"

#include "base/strings.hpp"
#include "gpucheck/error.hpp"
#include "knowledge/packages.hpp"

namespace gpucheck {
namespace {

struct Spec {
  std::string name;
  std::string version;
  std::string tag;
  std::string extras;
};

[[noreturn]] void refuse(std::string_view text, std::string_view cause) {
  throw InputError(fmt::format("framework \"{}\": {}", text, cause));
}

/// Removes the first `marker` and all after it from `text`, and returns what followed it.
std::optional<std::string> cut_at(std::string& text, char marker) {
  const std::size_t at = text.find(marker);
  if (at == std::string::npos) return std::nullopt;
  std::string rest(trim(std::string_view(text).substr(at + 1)));
  text.resize(at);
  return rest;
}

Spec parse(std::string_view text) {
  std::string rest = lower(trim(text));
  if (rest.find_first_of("<>~!") != std::string::npos) {
    refuse(text, "give one version, as in torch=2.8.0+cu128, not a range");
  }
  Spec spec;
  if (auto extras = cut_at(rest, '[')) {
    const auto after = cut_at(*extras, ']');
    if (!after) refuse(text, "the [ is not closed");
    spec.extras = *extras;
    rest += *after;
  }
  if (const auto tag = cut_at(rest, '+')) {
    if (!tag->starts_with("cpu") && !cuda_of_tag(*tag) && *tag != "jetson" &&
        !tag->starts_with("rocm") && !contains(*tag, "nv")) {
      refuse(text, "the tag after + should be like cu128, cuda12 or cpu");
    }
    spec.tag = *tag;
  }
  if (auto version = cut_at(rest, '=')) {
    if (version->starts_with('=')) version = std::string(trim(version->substr(1)));
    if (version->ends_with(".*")) version->resize(version->size() - 2);
    if (!Version::parse_prefix(*version)) refuse(text, "the version should be like 2.8.0");
    spec.version = *version;
  }
  spec.name = normalise_package_name(trim(rest));
  return spec;
}

void require_known(std::string_view text, const Spec& spec, const FrameworkTables& tables) {
  const FrameworkKind* kind = tables.kind_of_package(spec.name);
  if (!bears_on_cuda(spec.name, tables)) {
    std::vector<std::string> names;
    for (const FrameworkKind& known : tables.kinds) {
      const auto builds = tables.builds_of(known.name);
      names.push_back(builds.empty() ? known.name : builds.front()->package);
    }
    refuse(text, "not a package that gpucheck knows; try one like " + join(names, ", "));
  }
  if (kind != nullptr && !includes(kind->packages, spec.name) &&
      !includes(kind->cpu_packages, spec.name) && !tag_in_name(spec.name)) {
    refuse(text, "the name does not end in a CUDA version");
  }
}

}  // namespace

void describe_frameworks(Facts& facts, const std::vector<std::string>& specs,
                         const FrameworkTables& tables) {
  if (specs.empty()) return;
  std::vector<Spec> parsed;
  auto& packages = facts.python.emplace().packages;
  for (const std::string& text : specs) {
    const Spec& spec = parsed.emplace_back(parse(text));
    require_known(text, spec, tables);
    if (find_package(packages, spec.name) != nullptr)
      refuse(text, "an environment holds only one " + spec.name);
    packages.push_back(
        {spec.name, spec.tag.empty() ? spec.version : spec.version + "+" + spec.tag});
  }
  facts.frameworks = frameworks_among(packages, tables);
  for (Framework& framework : facts.frameworks) {
    const FrameworkKind& kind = *tables.kind(framework.name);
    apply_extras(framework, kind,
                 std::ranges::find(parsed, *framework.package, &Spec::name)->extras);
  }
}

}  // namespace gpucheck
