#include "probe/framework_loading.hpp"

#include "base/path.hpp"
#include "base/strings.hpp"
#include "binary/load_simulation.hpp"
#include "knowledge/tables.hpp"
#include "model/library_names.hpp"
#include "os/files.hpp"
#include "os/system.hpp"
#include "probe/library_directories.hpp"
#include "probe/python_dlls.hpp"

namespace gpucheck {
namespace {

std::optional<std::string> first_match(const std::string& base, std::string_view pattern) {
  if (!contains(pattern, "*")) {
    const std::string path = pattern.empty() ? base : fmt::format("{}/{}", base, pattern);
    return os::exists(path) ? std::optional(path) : std::nullopt;
  }
  const std::string_view head = pattern.substr(0, pattern.find('/'));
  const std::string_view rest = text_after(pattern, "/").value_or("");
  if (!contains(head, "*")) return first_match(fmt::format("{}/{}", base, head), rest);
  for (const std::string& name : os::list_directory(base)) {
    if (!matches_pattern(head, name)) continue;
    if (auto found = first_match(fmt::format("{}/{}", base, name), rest)) return found;
  }
  return std::nullopt;
}

std::optional<std::string> copy_in(const std::vector<std::string>& directories,
                                   const std::string& soname) {
  for (const std::string& directory : directories) {
    if (auto path = fmt::format("{}/{}", directory, soname); os::exists(path)) return path;
  }
  return std::nullopt;
}

/// The release itself, or else the newest of its major.
const CudaRelease* release_like(const Version& cuda, const CudaTables& tables) {
  const CudaRelease* found = cuda.size() > 1 ? tables.release(cuda) : nullptr;
  if (found != nullptr) return found;
  for (const CudaRelease& release : tables.releases) {
    if (release.cuda.major() == cuda.major()) found = &release;
  }
  return found;
}

std::optional<Version> cudnn_of(const Framework& framework, const Tables& tables) {
  const auto version = Version::parse_prefix(framework.version.value_or(""));
  if (framework.built_cudnn || !version) return framework.built_cudnn;
  for (const FrameworkBuild* build : tables.frameworks.builds_of(framework.name)) {
    if (build->covers(*version) && build->cuda.major() == framework.built_cuda->major()) {
      return build->cudnn;
    }
  }
  return std::nullopt;
}

struct Steps {
  std::optional<std::string> interpreter;
  std::vector<std::string> preloads;  ///< Paths.
  std::vector<std::string> binaries;
  std::vector<std::string> opens;  ///< Sonames.
  binary::DllSettings dlls;
  binary::DllCall opens_by = binary::DllCall::plain;
};

bool adds_toolkit(const Framework& framework, const FrameworkKind& kind) {
  const auto version = Version::parse_prefix(framework.version.value_or(""));
  return kind.adds_toolkit && (!kind.adds_toolkit_before || version < kind.adds_toolkit_before);
}

std::vector<std::string> toolkit_bin(const std::optional<Version>& cuda) {
  const std::string own =
      cuda ? os::path_variable(fmt::format("CUDA_PATH_V{}_{}", cuda->major(), cuda->minor())) : "";
  if (!own.empty() && cuda->size() > 1) return {own + "/bin"};
  auto folders = cuda_path_folders();
  const auto nvcc =
      !os::is_directory(os::path_variable("CUDA_PATH")) ? os::find_program("nvcc") : std::nullopt;
  if (nvcc) folders.push_back(folder_of(*nvcc));
  return folders;
}

binary::DllSettings dll_settings_of(const Framework& framework, const FrameworkKind& kind,
                                    const PythonEnvironment& python) {
  binary::DllSettings settings = python_dll_settings(python);
  const auto own = find_in_sites(python, kind.dll_folders);
  // The folder that was added last is searched first.
  if (adds_toolkit(framework, kind)) {
    const auto toolkit = toolkit_bin(framework.built_cuda);
    settings.added.insert(settings.added.begin(), toolkit.begin(), toolkit.end());
  }
  settings.added.insert(settings.added.end(), own.rbegin(), own.rend());
  append(settings.ahead, own);
  return settings;
}

/// Python imports a module in its own way. A framework opens a DLL of its own by its path.
void open_binary(binary::LoadSimulation& process, const std::string& path) {
  binary::DllCall& call = process.dll_settings().call;
  const binary::DllCall pythons = call;
  if (path.ends_with(".dll")) call = binary::DllCall::beside_file;
  process.open(path);
  call = pythons;
}

void preload_all(binary::LoadSimulation& process, std::vector<std::string> paths) {
  // One may need another, so go round until no more succeed. What is left shows its trouble.
  while (std::erase_if(paths, [&](const std::string& path) { return process.preload(path); }) > 0) {
  }
  for (const std::string& path : paths) process.open(path);
}

std::vector<Dependency> follow(const Steps& steps, binary::Loader& loader,
                               const std::vector<std::string>& directories) {
  binary::LoadSimulation process(loader, steps.interpreter);
  process.dll_settings() = steps.dlls;
  preload_all(process, steps.preloads);
  for (const std::string& path : steps.binaries) open_binary(process, path);
  process.dll_settings().call = steps.opens_by;
  for (const std::string& soname : steps.opens) {
    const auto is_its_file = [&](const std::string& path) { return file_name(path) == soname; };
    if (std::ranges::any_of(steps.preloads, is_its_file)) continue;
    const bool opened = std::ranges::any_of(steps.binaries, [&](const std::string& caller) {
      return process.try_open(soname, caller);
    });
    if (!opened) process.open(soname, steps.binaries.back());
  }
  process.open_late_libraries();
  return process.dependencies(directories);
}

std::vector<std::string> toolkit_directories(bool windows) {
  std::vector<std::string> directories;
  for (const char* variable : {"CONDA_PREFIX", "CUDA_PATH", "CUDA_HOME"}) {
    const std::string prefix = os::path_variable(variable);
    if (prefix.empty()) continue;
    if (windows) {
      append(directories, {prefix + "/Library/bin", prefix + "/bin", prefix + "/bin/x64"});
    } else {
      append(directories, {prefix + "/lib64", prefix + "/lib"});
    }
  }
  return directories;
}

/// Adds the copies in `places` of what was not found. False if there are none.
bool preload_unfound(const std::vector<Dependency>& dependencies,
                     const std::vector<std::string>& places, Steps& steps) {
  const std::size_t count = steps.preloads.size();
  for (const Dependency& dependency : dependencies) {
    const auto path = dependency.loads ? std::nullopt : copy_in(places, dependency.soname);
    if (path && !is_driver_library(*path)) add_once(steps.preloads, *path);
  }
  return steps.preloads.size() > count;
}

}  // namespace

std::vector<std::string> sonames_of(const std::vector<std::string>& stems,
                                    const Framework& framework, const Tables& tables,
                                    const binary::Loader& loader) {
  std::vector<std::string> sonames;
  const CudaRelease* release =
      framework.built_cuda ? release_like(*framework.built_cuda, tables.cuda) : nullptr;
  if (release == nullptr) return sonames;
  for (const std::string& stem : stems) {
    if (release->sonames.contains(stem)) {
      sonames.push_back(fmt::format("lib{}.so.{}", stem, release->sonames.at(stem)));
    } else if (const auto cudnn = stem == "cudnn" ? cudnn_of(framework, tables) : std::nullopt) {
      sonames.push_back(fmt::format("libcudnn.so.{}", cudnn->major()));
    } else if (stem == "cupti" && release->cuda.major() >= 12) {
      sonames.push_back(fmt::format("libcupti.so.{}", release->cuda.major()));
    }
  }
  if (loader.environment().windows) std::ranges::transform(sonames, sonames.begin(), dll_name);
  return sonames;
}

std::optional<std::string> interpreter_of(const PythonEnvironment& python, binary::Loader& loader) {
  const auto executable =
      loader.environment().windows ? real_python_exe(python) : python.executable;
  return executable && !loader.file(*executable).image.defect ? executable : std::nullopt;
}

void import_framework(binary::LoadSimulation& process, const Framework& framework,
                      const FrameworkKind& kind, const PythonEnvironment& python) {
  if (process.loader().environment().windows)
    process.dll_settings() = dll_settings_of(framework, kind, python);
  std::vector<std::string> traced;
  for (const Dependency& item : framework.dependencies.value_or(std::vector<Dependency>())) {
    if (item.loads && !is_driver_library(item.soname)) traced.push_back(item.loads->path);
  }
  preload_all(process, std::move(traced));
  for (const auto* patterns : {&kind.binaries, &kind.kernels}) {
    for (const std::string& path : find_in_sites(python, *patterns)) open_binary(process, path);
  }
}

std::vector<std::string> find_in_sites(const PythonEnvironment& python,
                                       const std::vector<std::string>& patterns) {
  std::vector<std::string> paths;
  for (const std::string& pattern : patterns) {
    for (const std::string& site : python.site_directories) {
      if (auto path = first_match(site, pattern)) {
        paths.push_back(std::move(*path));
        break;
      }
    }
  }
  return paths;
}

std::optional<std::vector<Dependency>> trace_loading(const Framework& framework,
                                                     const FrameworkKind& kind, const Facts& facts,
                                                     const Tables& tables, binary::Loader& loader) {
  Steps steps{.binaries = find_in_sites(*facts.python, kind.binaries),
              .opens = sonames_of(kind.opens, framework, tables, loader)};
  for (const std::string& path : find_in_sites(*facts.python, kind.kernels)) {
    if (!includes(steps.binaries, path)) steps.binaries.push_back(path);
  }
  if (steps.binaries.empty()) return std::nullopt;
  std::ranges::move(sonames_of(kind.opens_on_use, framework, tables, loader),
                    std::back_inserter(steps.opens));
  steps.interpreter = interpreter_of(*facts.python, loader);
  const bool windows = loader.environment().windows;
  if (windows) {
    steps.dlls = dll_settings_of(framework, kind, *facts.python);
    // What adds a folder for ctypes opens its libraries with ctypes.
    if (adds_toolkit(framework, kind)) steps.opens_by = steps.dlls.call;
    append(steps.opens, sonames_of(kind.dll_opens, framework, tables, loader));
  }

  std::vector<std::string> everywhere;
  std::vector<std::string> wheels;
  for (const LibraryDirectory& directory : library_directories(facts)) {
    everywhere.push_back(directory.path);
    if (directory.origin == Origin::wheel && !directory.path.ends_with("/torch/lib")) {
      wheels.push_back(directory.path);
    }
  }
  const auto version = Version::parse_prefix(framework.version.value_or(""));
  const bool preloads = version && kind.preloads_since && *version >= *kind.preloads_since;
  for (const std::string& soname : sonames_of(kind.preloads, framework, tables, loader)) {
    // A framework's own DLLs come before those of any wheel.
    if (const auto path = copy_in(wheels, soname);
        path && preloads && !copy_in(steps.dlls.ahead, soname))
      steps.preloads.push_back(*path);
  }
  auto dependencies = follow(steps, loader, everywhere);

  std::vector<std::string> second_places;
  // What preloads a DLL must find that DLL's own needs too, for want of an RPATH.
  if (kind.retries_with_wheels || (windows && !steps.preloads.empty())) second_places = wheels;
  if (kind.retries_with_toolkit && preloads) append(second_places, toolkit_directories(windows));
  for (bool again = true; again && preload_unfound(dependencies, second_places, steps);
       again = windows)
    dependencies = follow(steps, loader, everywhere);
  return dependencies;
}

}  // namespace gpucheck
