#include <array>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "base/characters.hpp"
#include "base/keywords.hpp"
#include "base/strings.hpp"
#include "input/formats.hpp"
#include "input/project_files.hpp"
#include "knowledge/packages.hpp"

namespace gpucheck {
namespace {

using Words = std::span<const std::string>;

constexpr std::array markers{"[pip3]", "[pip]", "[conda]", "-", "+"};
constexpr std::array wordy_builds{"mkl", "openblas", "main", "cuda", "cpu", "gpu"};
constexpr auto cuda_names =
    std::to_array<std::string_view>({"torch", "pytorch", "tensorflow", "tf-", "jax", "cupy",
                                     "onnxruntime", "mxnet", "tensorrt", "ctranslate2", "nvidia-"});
// A row of conda's list, with a marker before it.
constexpr std::ptrdiff_t most_words_in_entry = 5;
// A line of this many entries is a list even with other words around it.
constexpr std::size_t long_run = 3;

bool is_name(std::string_view word) {
  const std::string name = lower(word);
  return !name.empty() && (name.front() == '_' || name.front() >= 'a') &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string::npos;
}

bool is_version(std::string_view word) {
  const auto version = Version::parse_prefix(word);
  return version && (version->size() > 1 || version->major() >= 2000) &&
         word.find_first_of(",:;)/[=") == std::string_view::npos && !word.ends_with('.');
}

bool starts_columns(Words line) {
  return line.size() > 1 && is_name(line[0]) && is_version(line[1]);
}

/// "name==1.0" from pip freeze, or "name=1.0=build" from conda's export.
std::optional<Package> pinned_entry(const std::string& word) {
  std::vector<std::string> parts = split(word, '=');
  std::erase(parts, "");
  if (parts.size() > 3 || !starts_columns(parts)) return std::nullopt;
  if (parts.size() == 2 && !contains(word, "==")) return std::nullopt;
  Package package{normalise_package_name(parts[0]), parts[1]};
  if (parts.size() == 3) package.build = parts[2];
  return package;
}

/// Takes one entry off the front of `line`: a pin, or the columns of pip's or conda's list.
std::optional<Package> take_entry(Words& line) {
  if (auto package = pinned_entry(line.front())) {
    line = line.subspan(1);
    return package;
  }
  if (!starts_columns(line)) return std::nullopt;
  Package package{normalise_package_name(line[0]), line[1]};
  line = line.subspan(2);
  const auto more = [&line] {
    return !line.empty() && !starts_columns(line) && !includes(markers, line.front());
  };
  if (more() && line.front().find_first_of("/\\") != std::string::npos) {
    line = line.subspan(1);  // The folder of an editable install.
  } else if (more() && (has_digit(line.front()) || contains(line.front(), "_") ||
                        includes(wordy_builds, line.front()))) {
    package.build = line.front();
    line = line.subspan(1);
    if (more()) line = line.subspan(1);  // The channel.
  }
  return package;
}

/// A package whose name alone shows that the lines around it are a package list.
bool names_cuda_software(const Package& package) {
  if (package.name == "nvidia-smi" || package.name.starts_with("nvidia-driver")) return false;
  return (package.build && (package.name.starts_with("cud") || package.name == "cpuonly")) ||
         std::ranges::any_of(
             cuda_names, [&](std::string_view start) { return package.name.starts_with(start); });
}

struct PackageLine {
  std::vector<Package> packages;
  bool certain = false;  ///< It cannot be a sentence that happens to name a version.
};

PackageLine read_line(std::string_view text) {
  const std::vector<std::string> all = words(text);
  PackageLine result;
  for (Words line(all); !line.empty();) {
    // What follows is a command that someone tried, not what they have.
    if (line.front() == "install" || line.front() == "add") break;
    const bool whole = line.size() == all.size();
    bool marked = false;
    std::vector<Package> run;
    while (!line.empty()) {
      if (includes(markers, line.front())) {
        marked = marked || line.front().starts_with('[');
        line = line.subspan(1);
      } else if (auto package = take_entry(line)) {
        run.push_back(std::move(*package));
      } else {
        break;
      }
    }
    // Not "loss 0.31 lr 0.01 acc 0.92".
    const bool listed = run.size() < 2 || contains(text, "==") || contains(text, "Version") ||
                        std::ranges::any_of(run, names_cuda_software);
    if (marked || (listed && (run.size() >= long_run || (whole && line.empty())))) {
      result.certain = result.certain || marked;
      result.packages.insert(result.packages.end(), run.begin(), run.end());
    }
    if (run.empty() && !line.empty() && line.front() != "install") line = line.subspan(1);
  }
  return result;
}

/// Without conda's build column, "CUDA 12.1" or "Ubuntu 22.04" is someone's own summary.
bool is_summary(const Package& package) {
  constexpr std::array names{"cuda",    "cudnn",  "python",    "ubuntu",
                             "windows", "driver", "nvidia-smi"};
  return !package.build && includes(names, package.name);
}

void add_labelled_versions(const SearchableText& text, std::vector<Package>& packages) {
  for (const Match& match : text.find_all("Name: {name} Version: {version}")) {
    if (is_version(match["version"]))
      packages.push_back({normalise_package_name(match["name"]), match["version"]});
  }
  if (const auto match = text.find("jax: {jax} jaxlib: {jaxlib} numpy:")) {
    for (const auto& [name, version] : match->values) packages.push_back({name, version});
  }
}

bool starts_version(std::string_view text) {
  const auto* end = std::ranges::find_if_not(text, is_digit);
  return end - text.begin() >= 4 || (end != text.end() && *end == '.');
}

/// Passes over most lines of a long log without splitting them into words.
bool may_list_packages(std::string_view line) {
  static const Keywords signs = [] {
    std::vector<std::string_view> all{"[pip", "[conda", "package version", "name version",
                                      "successfully "};
    all.insert(all.end(), cuda_names.begin(), cuda_names.end());
    return Keywords(std::move(all));
  }();
  bool has_version = false;
  std::ptrdiff_t spaces = 0;
  for (std::size_t at = 1; at < line.size(); ++at) {
    const char before = line[at - 1];
    spaces += before == ' ' ? 1 : 0;
    if (!has_version && is_digit(line[at]) && (before == ' ' || before == '=' || before == '-'))
      has_version = starts_version(line.substr(at));
  }
  return has_version &&
         (spaces < most_words_in_entry || contains(line, "==") || signs.any_in(line));
}

/// What the lines leave installed, where an installer says what it removed and added.
class PackageLog {
 public:
  void take(std::string_view line) {
    const bool signed_entry =
        (line.starts_with("- ") || line.starts_with("+ ") || line.starts_with("~ ")) &&
        contains(line, "==");
    if (signed_entry) {
      changes_.push_back(line);
      return;
    }
    finish();
    // uv prints this, then how many it installed, then the changes.
    after_removal_ =
        line.starts_with("Uninstalled ") || (after_removal_ && line.starts_with("Installed "));
    // A bullet in someone's own words leaves out the tag that tells a CUDA build from a CPU one.
    if ((line.starts_with("- ") && !contains(line, "=")) || !may_list_packages(line)) return;
    if (line.starts_with("Successfully ")) return take_pip_result(words(line));
    PackageLine found = read_line(line);
    certain = certain || found.certain;
    for (Package& package : found.packages) add(std::move(package));
  }

  /// With no sign of a change, a minus is a bullet, as in conda's export.
  void finish() {
    if (changes_.empty()) return;
    const bool changed = after_removal_ || std::ranges::any_of(changes_, [](std::string_view line) {
                           return line.starts_with('+');
                         });
    for (const std::string_view line : std::exchange(changes_, {})) {
      // uv may add where a package came from.
      for (Package& package : read_line(line.substr(2, line.find(" (") - 2)).packages) {
        if (changed) remove(package.name);
        if (!changed || !line.starts_with('-')) add(std::move(package));
        certain = certain || changed;
      }
    }
  }

  std::vector<Package> packages;
  bool certain = false;

 private:
  /// "Successfully installed torch-2.8.0 triton-3.4.0".
  void take_pip_result(const std::vector<std::string>& line) {
    if (line[1] != "installed" && line[1] != "uninstalled") return;
    for (const std::string& word : Words(line).subspan(2)) {
      const std::size_t cut = word.rfind('-');
      if (cut == std::string::npos || !is_version(word.substr(cut + 1))) continue;
      Package package{normalise_package_name(word.substr(0, cut)), word.substr(cut + 1)};
      remove(package.name);
      if (line[1] == "installed") add(std::move(package));
    }
  }

  void add(Package package) {
    // Of "loss 0.31" on a thousand lines, one is too many already.
    const std::string version = names_cuda_software(package) ? package.version : "";
    if (listed_[package.name].insert(version + " " + package.build.value_or("")).second)
      packages.push_back(std::move(package));
  }

  void remove(const std::string& name) {
    if (listed_.erase(name) > 0)
      std::erase_if(packages, [&](const Package& package) { return package.name == name; });
  }

  std::map<std::string, std::set<std::string>> listed_;
  std::vector<std::string_view> changes_;
  bool after_removal_ = false;
};

}  // namespace

std::vector<Facts> read_package_list(const SearchableText& text) {
  PackageLog log;
  for (std::string_view rest = text.str(); !rest.empty();) {
    const std::size_t end = std::min(rest.find('\n'), rest.size());
    log.take(rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  log.finish();
  const bool certain = log.certain || text.has("Package Version") || text.has("Name Version Build");
  std::vector<Package> packages = std::move(log.packages);
  add_labelled_versions(text, packages);
  append(packages, conda_pins_in(text.str()));
  apply_index_line(text.str(), packages);
  const Package* interpreter = find_package(packages, "python");
  const auto python = Version::parse_prefix(interpreter != nullptr ? interpreter->version : "");
  std::erase_if(packages, is_summary);
  if (packages.empty() || (!certain && std::ranges::none_of(packages, names_cuda_software)))
    return {};

  const bool conda =
      std::ranges::any_of(packages, [](const Package& one) { return one.build.has_value(); });
  for (Package& package : packages) {
    if (package.build == "pypi_0") package.build.reset();
    package.installer = to_name(package.build ? Installer::conda : Installer::pip);
  }
  Facts facts{.readings = {{conda ? "conda list" : "pip list"}}};
  facts.python = {.version = python, .packages = std::move(packages)};
  if (conda) {
    facts.python->kind = to_name(EnvironmentKind::conda);
    // mamba 2 prints micromamba's heading, so only a command that was pasted too tells them apart.
    if (text.has("List of packages in environment:"))
      facts.python->manager = to_name(Installer::micromamba);
    if (text.has("mamba list") && !text.has("micromamba list"))
      facts.python->manager = to_name(Installer::mamba);
  } else if (text.has("Using Python {version} environment at") || text.has("uv pip list") ||
             text.has("uv pip freeze")) {
    facts.python->kind = to_name(EnvironmentKind::uv);
  }
  return {facts};
}

}  // namespace gpucheck
