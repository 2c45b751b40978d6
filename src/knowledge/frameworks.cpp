#include "knowledge/frameworks.hpp"

#include <algorithm>
#include <tuple>

#include "base/enum_json.hpp"
#include "base/strings.hpp"
#include "knowledge/source.hpp"
#include "model/facts_json.hpp"

namespace gpucheck {

GPUCHECK_JSON_ENUM(WheelUse, "never", "on_request", "after_path", "first")
GPUCHECK_JSON_ENUM(CudnnRule, "none", "major", "minor")
GPUCHECK_JSON(FrameworkKind, name, title, packages, cpu_packages, companions, conda, cpu_by_default,
              compiles, builds_extensions, wheels, cudnn_rule, cudnn_check_off, needs, module,
              build_file, cuda_key, kernels, binaries, opens, opens_on_use, preloads,
              preloads_since, preload_call, retries_with_wheels, retries_with_toolkit, libraries,
              namespaces, functions, release_numbers, dll_folders, dll_opens, adds_toolkit,
              adds_toolkit_before)
GPUCHECK_JSON(PackageSeries, first, last, framework)
GPUCHECK_JSON(PackageHint, package, module, opens, needs_toolkit, tools, precompiled_by,
              picks_file_by_cuda, file_variable, compares_cuda, compares_cuda_minor_until,
              last_cuda, strict_pin, decides, series)
GPUCHECK_JSON(FrameworkBuild, framework, first, last, tag, package, cuda, min_cuda, cudnn, cubins,
              aarch64_cubins, ptx, ptx_fails_from, min_compute_capability, max_compute_capability,
              platforms, pypi, index, bundles, extras, max_python, unverified, min_python,
              cudnn_floats, extras_since, extras_max_python, manual, manual_on)

FrameworkTables read_framework_tables(const TableSource& source) {
  FrameworkTables tables{.kinds = source.rows<FrameworkKind>("frameworks"),
                         .builds = source.rows<FrameworkBuild>("framework_builds"),
                         .hints = source.rows<PackageHint>("package_hints")};
  std::ranges::stable_sort(tables.builds, [](const auto& left, const auto& right) {
    return std::tie(right.last, right.cuda) < std::tie(left.last, left.cuda);
  });
  return tables;
}

bool FrameworkBuild::covers(const Version& version) const {
  return !version.surely_older_than(first) && !last.surely_older_than(version);
}

std::string FrameworkBuild::releases() const {
  return first == last ? first.str() : first.str() + "-" + last.str();
}

const FrameworkKind* FrameworkTables::kind(std::string_view name) const {
  const auto found = std::ranges::find(kinds, name, &FrameworkKind::name);
  return found == kinds.end() ? nullptr : &*found;
}

const FrameworkKind* FrameworkTables::kind_of_package(std::string_view package) const {
  const auto found = std::ranges::find_if(kinds, [&](const FrameworkKind& row) {
    return (matches_any(row.packages, package) || matches_any(row.cpu_packages, package)) &&
           !matches_any(row.companions, package);
  });
  return found == kinds.end() ? nullptr : &*found;
}

std::vector<const FrameworkBuild*> FrameworkTables::builds_of(std::string_view name) const {
  std::vector<const FrameworkBuild*> found;
  for (const FrameworkBuild& build : builds) {
    if (build.framework == name) found.push_back(&build);
  }
  return found;
}

const PackageHint* FrameworkTables::hint(std::string_view package) const {
  return find_by(hints, package, &PackageHint::package);
}

bool matches_pattern(std::string_view pattern, std::string_view text) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == text;
  return text.size() + 1 >= pattern.size() && text.starts_with(pattern.substr(0, star)) &&
         text.ends_with(pattern.substr(star + 1));
}

bool matches_any(const std::vector<std::string>& patterns, std::string_view text) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return matches_pattern(pattern, text); });
}

}  // namespace gpucheck
