#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpucheck/extension.hpp"
#include "gpucheck/version.hpp"

namespace gpucheck {

class TableSource;

/// When a framework uses the CUDA libraries of NVIDIA's wheels.
enum class WheelUse { never, on_request, after_path, first };
/// How the cuDNN it loads must compare with the one it was built against.
enum class CudnnRule { none, major, minor };

/// Names and paths may hold one `*`. Paths are relative to a site directory.
struct FrameworkKind {
  std::string name;
  std::string title;
  std::vector<std::string> packages;  ///< The most telling first.
  std::vector<std::string> cpu_packages;
  std::vector<std::string> companions;  ///< Packages that must come from the same build.
  std::optional<std::string> conda;     ///< Its name on conda-forge.
  bool cpu_by_default = false;          ///< With no tag or extra, it is a CPU build.
  bool compiles = false;                ///< Its kernels are compiled at run time.
  bool builds_extensions = false;       ///< With the nvcc it finds, which must be of its major.
  WheelUse wheels = WheelUse::never;
  CudnnRule cudnn_rule = CudnnRule::none;
  std::optional<std::string> cudnn_check_off;  ///< A variable that waives that rule.
  std::vector<std::string> needs;              ///< Toolkit libraries whose sonames must match.

  std::string module;
  std::optional<std::string> build_file;  ///< Holds the CUDA version, after `cuda_key`.
  std::optional<std::string> cuda_key;
  std::vector<std::string> kernels;       ///< Files with its device code. CPU builds have none.
  std::vector<std::string> binaries;      ///< What importing and using it loads, in order.
  std::vector<std::string> opens;         ///< Libraries that it opens at run time.
  std::vector<std::string> opens_on_use;  ///< The same, but only some functions need them.
  std::vector<std::string> preloads;      ///< Libraries whose wheel copies it first opens by path.
  std::optional<Version> preloads_since;
  std::optional<std::string> preload_call;  ///< What a program calls to have the wheels loaded.
  bool retries_with_wheels = false;   ///< It looks in the wheels for what the loader cannot find.
  bool retries_with_toolkit = false;  ///< And, once it preloads, in conda and CUDA_HOME.

  std::vector<std::string> dll_folders;  ///< On Windows, it loads from these before all others.
  std::vector<std::string> dll_opens;    ///< What it opens there besides `opens`.
  bool adds_toolkit = false;             ///< It gives the toolkit's bin to os.add_dll_directory().
  std::optional<Version> adds_toolkit_before;

  std::vector<std::string> libraries;   ///< Those of its own that extensions link.
  std::vector<std::string> namespaces;  ///< Of the C++ symbols that they take from it.
  std::vector<std::string> functions;   ///< The C symbols that they take from it.
  std::size_t release_numbers = 3;      ///< How many a whole version has.
};

/// The releases of a package from `first` to `last` need those of its framework from `framework`
/// on, minor for minor.
struct PackageSeries {
  Version first;
  Version last;
  Version framework;
};

/// What the files of a package that is no framework cannot show.
struct PackageHint {
  std::string package;
  std::optional<std::string> module;
  std::vector<std::string> opens;  ///< Libraries that it opens at run time, and cannot do without.
  bool needs_toolkit = false;      ///< It opens them by unnumbered names, which wheels do not have.
  std::vector<ToolKind> tools;     ///< What it compiles with on first use.
  std::optional<std::string> precompiled_by;  ///< A package that spares it those.
  /// Of its files for each CUDA, it takes the one nearest to its framework's, within the major.
  bool picks_file_by_cuda = false;
  std::optional<std::string> file_variable;  ///< Overrides that choice: 128 for CUDA 12.8.
  bool compares_cuda = false;                ///< It refuses a framework of another CUDA major.
  std::optional<Version> compares_cuda_minor_until;  ///< Its last release to refuse another minor.
  std::optional<Version> last_cuda;  ///< The newest whose index of its framework has it.
  /// On another release than it pins, its C++ files fail although no symbol is missing.
  bool strict_pin = false;
  std::optional<std::string>
      decides;  ///< The framework that it brings, at a release of its choosing.
  std::vector<PackageSeries> series;
};

/// One GPU build of the releases from `first` to `last`.
struct FrameworkBuild {
  std::string framework;
  Version first;
  Version last;
  std::string tag;
  std::string package;
  Version cuda;  ///< Only a major where any minor will do.
  std::optional<Version> min_cuda;
  std::optional<Version> cudnn;
  std::vector<std::string> cubins;
  std::vector<std::string> aarch64_cubins;
  std::vector<std::string> ptx;
  std::optional<Version> ptx_fails_from;  ///< The first GPUs on which the driver rejects its PTX.
  std::optional<Version> min_compute_capability;
  std::optional<Version> max_compute_capability;
  std::vector<std::string> platforms;  ///< "linux", "linux-aarch64", "windows".
  std::vector<std::string> pypi;       ///< The platforms on which it is PyPI's default.
  std::optional<std::string> index;    ///< Where else it is published.
  bool bundles = false;                ///< It always brings its own CUDA and cuDNN.
  std::optional<std::string> extras;   ///< It brings them when installed with these.
  std::optional<Version> max_python;
  std::vector<std::string> unverified;
  std::optional<Version> min_python;
  bool cudnn_floats = false;  ///< Its extras bring the newest cuDNN of that major.
  /// Before this release, or past this Python, its extras ask for wheels that do not exist.
  std::optional<Version> extras_since;
  std::optional<Version> extras_max_python;
  bool manual = false;                 ///< No pip command brings a working set of it.
  std::vector<std::string> manual_on;  ///< The same, for some platforms.

  [[nodiscard]] bool covers(const Version& version) const;
  /// "2.8" or "1.5-1.6".
  [[nodiscard]] std::string releases() const;
};

struct FrameworkTables {
  std::vector<FrameworkKind> kinds;
  std::vector<FrameworkBuild> builds;  ///< Newest release first, then newest CUDA.
  std::vector<PackageHint> hints;

  /// Null for a name that is not listed.
  [[nodiscard]] const FrameworkKind* kind(std::string_view name) const;
  /// The framework that a package of this name provides, or null.
  [[nodiscard]] const FrameworkKind* kind_of_package(std::string_view package) const;
  [[nodiscard]] std::vector<const FrameworkBuild*> builds_of(std::string_view name) const;
  [[nodiscard]] const PackageHint* hint(std::string_view package) const;
};

[[nodiscard]] FrameworkTables read_framework_tables(const TableSource& source);

/// The first `*` in `pattern` stands for any text.
[[nodiscard]] bool matches_pattern(std::string_view pattern, std::string_view text);
[[nodiscard]] bool matches_any(const std::vector<std::string>& patterns, std::string_view text);

}  // namespace gpucheck
