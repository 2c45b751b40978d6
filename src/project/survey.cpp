#include "project/survey.hpp"

#include "base/strings.hpp"
#include "gpucheck/error.hpp"
#include "knowledge/packages.hpp"

namespace gpucheck::project {

bool Survey::matters(std::string_view package) const {
  const PackageHint* hint = tables.frameworks.hint(package);
  return (hint != nullptr && hint->decides) || bears_on_cuda(package, tables.frameworks);
}

void Survey::add(Request request) {
  constexpr std::size_t most_requests = 1000;
  if (!matters(request.name)) return;
  if (batch().requests.size() == most_requests)
    throw InputError(
        fmt::format("{} names CUDA packages over {} times", project.file, most_requests));
  batch().requests.push_back(std::move(request));
}

void Survey::use_python(const Version& python, bool assumed) {
  if (options.python || python.size() < 2 || (assumed && !project.python_assumed)) return;
  project.python = python.first(2);
  project.python_assumed = assumed;
}

void Survey::limit_python(const std::string& versions) {
  const Pin limit{.versions = versions};
  const Version likely = project.python.value_or(Version{});
  constexpr int widest_step = 8;
  for (int step = 0; step <= widest_step; ++step) {
    for (const int minor : {likely.minor() - step, likely.minor() + step}) {
      if (allows(limit, {3, minor, 0}) || allows(limit, {3, minor, 99}))
        return use_python({3, minor}, true);
    }
  }
}

void Survey::require_extras(const SourceFile& file, const std::vector<std::string>& known) const {
  for (const std::string& extra : file.path() == project.file ? options.extras : known) {
    const auto is_it = [&](const std::string& name) {
      return normalise_package_name(name) == normalise_package_name(extra);
    };
    if (std::ranges::none_of(known, is_it))
      throw InputError(
          fmt::format("--extra {}: {} has no such extra or group", extra, file.path()));
  }
}

MarkerValues Survey::markers(const std::vector<std::string>& extras) const {
  const bool windows = platform == Os::windows;
  const std::string python = project.python.value_or(Version{}).str();
  const char* machine = platform.ends_with("aarch64") ? "aarch64" : "x86_64";
  return {{"sys_platform", windows ? "win32" : "linux"},
          {"platform_system", windows ? "Windows" : "Linux"},
          {"os_name", windows ? "nt" : "posix"},
          {"platform_machine", windows ? "AMD64" : machine},
          {"python_version", python},
          {"python_full_version", python + ".99"},
          {"implementation_name", "cpython"},
          {"platform_python_implementation", "CPython"},
          {"extra", join(extras, ",")},
          {"extras", join(extras, ",")},
          {"dependency_groups", "default,dev"}};
}

std::optional<SourceFile> Survey::open(const std::string& path) {
  constexpr std::size_t most_files = 200;
  auto text = options.load ? options.load(path) : std::nullopt;
  if (!text) return std::nullopt;
  if (files.size() == most_files) {
    throw InputError(fmt::format("{} includes itself, or {} includes over {} files", path,
                                 project.file, most_files));
  }
  files.push_back(path);
  return SourceFile(path, std::move(*text));
}

void Survey::note(const SourcePlace& place, const std::string& reason) {
  Skipped item{place.line > 0 ? fmt::format("{}:{}", place.file, place.line) : place.file,
               without_passwords(reason)};
  const bool repeats = !unfollowed.empty() && unfollowed.back().check == item.check &&
                       unfollowed.back().reason == item.reason;
  if (!repeats) unfollowed.push_back(std::move(item));
}

void Survey::lose_track(const SourcePlace& place, const std::string& reason) {
  note(place, reason);
  batch().uncertain = true;
  project.complete = false;
}

}  // namespace gpucheck::project
