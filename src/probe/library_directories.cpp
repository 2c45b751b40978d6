#include "probe/library_directories.hpp"

#include <set>

#include "base/strings.hpp"
#include "model/machine.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace gpucheck {
namespace {

std::vector<std::string> newest_first(const std::string& folder) {
  auto names = os::list_directory(folder);
  std::ranges::stable_sort(names, std::greater{}, [](std::string_view name) {
    return Version::parse(name.substr(name.starts_with('v') ? 1 : 0));
  });
  return names;
}

class Collector {
 public:
  void add(const std::string& path, Origin origin) {
    const auto real = os::real_path(path);
    if (real && os::is_directory(*real) && seen_.insert(*real).second) {
      found.push_back({path, origin});
    }
  }

  void add_prefix(const std::string& prefix, Origin origin) {
    for (const char* folder : {"/lib64", "/lib", "/compat", "/compat/lib.real"}) {
      add(prefix + folder, origin);
    }
    for (const std::string& target : os::list_directory(prefix + "/targets")) {
      add(fmt::format("{}/targets/{}/lib", prefix, target), origin);
    }
  }

  void add_wheels(const std::string& site) {
    for (const std::string& component : os::list_directory(site + "/nvidia")) {
      add(fmt::format("{}/nvidia/{}/lib", site, component), Origin::wheel);
    }
    for (const char* folder : {"/torch/lib", "/tensorrt_libs"}) add(site + folder, Origin::wheel);
  }

  // The DLLs are in bin, or in bin/x64, bin/x86_64, bin/12.9 or bin/12.9/x64.
  void add_with_subfolders(const std::string& folder, Origin origin) {
    add(folder, origin);
    for (const std::string& name : newest_first(folder)) {
      const bool leads_on = name == "x64" || name == "x86_64" || Version::parse(name);
      if (leads_on) add_with_subfolders(fmt::format("{}/{}", folder, name), origin);
    }
  }

  void add_each_bin(const std::string& parent, Origin origin) {
    for (const std::string& name : newest_first(parent))
      add_with_subfolders(fmt::format("{}/{}/bin", parent, name), origin);
  }

  std::vector<LibraryDirectory> found;

 private:
  std::set<std::string> seen_;
};

// Archives of cuDNN and TensorRT are unpacked wherever their guides suggest.
void add_unpacked_archives(Collector& collector) {
  for (const char* parent : {"/opt", "/usr/local"}) {
    for (const std::string& name : os::list_directory(parent)) {
      if (lower(name).starts_with("cudnn") || lower(name).starts_with("tensorrt")) {
        collector.add_prefix(fmt::format("{}/{}", parent, name), Origin::system);
      }
    }
  }
  for (const char* variable : {"CUDNN_PATH", "CUDNN_ROOT", "CUDNN_HOME"}) {
    const std::string prefix = os::get_env(variable).value_or("");
    if (!prefix.empty()) collector.add_prefix(prefix, Origin::system);
  }
}

std::vector<LibraryDirectory> dll_directories(const Facts& facts) {
  Collector collector;
  const auto add_below = [&](const std::string& prefix, const char* folder, Origin origin) {
    if (!prefix.empty()) collector.add_with_subfolders(prefix + folder, origin);
  };
  if (facts.python) {
    for (const std::string& site : facts.python->site_directories) {
      collector.add_each_bin(site + "/nvidia", Origin::wheel);
      for (const char* folder : {"/torch/lib", "/tensorrt_libs"})
        add_below(site, folder, Origin::wheel);
    }
    if (facts.python->kind == EnvironmentKind::conda)
      add_below(facts.python->prefix.value_or(""), "/Library/bin", Origin::conda);
  }
  add_below(os::path_variable("CONDA_PREFIX"), "/Library/bin", Origin::conda);
  for (const Toolkit& toolkit : facts.toolkits)
    add_below(toolkit.path.value_or(""), "/bin", Origin::toolkit);
  add_below(os::path_variable("CUDA_PATH"), "/bin", Origin::toolkit);
  for (const char* variable : {"CUDNN_PATH", "CUDNN_ROOT", "CUDNN_HOME"})
    add_below(os::path_variable(variable), "/bin", Origin::system);
  // PATH often names an installation of cuDNN, but not the folder that holds its DLLs.
  for (const std::string& entry : search_path(facts)) {
    const std::string folder = os::portable_path(trim(entry));
    if (!contains(lower(folder), "cud") && !contains(lower(folder), "tensorrt")) continue;
    for (const char* below : {"", "/bin"}) add_below(folder, below, Origin::system);
  }
  if (const std::string programs = os::path_variable("ProgramFiles"); !programs.empty()) {
    collector.add_each_bin(programs + "/NVIDIA GPU Computing Toolkit/CUDA", Origin::toolkit);
    collector.add_each_bin(programs + "/NVIDIA/CUDNN", Origin::system);
    collector.add(programs + "/NVIDIA Corporation/NVSMI", Origin::system);
  }
  return std::move(collector.found);
}

}  // namespace

std::vector<LibraryDirectory> library_directories(const Facts& facts) {
  if (is_windows(facts)) return dll_directories(facts);
  Collector collector;
  if (facts.python) {
    for (const std::string& site : facts.python->site_directories) collector.add_wheels(site);
    if (facts.python->kind == EnvironmentKind::conda && facts.python->prefix) {
      collector.add_prefix(*facts.python->prefix, Origin::conda);
    }
  }
  const std::string conda = os::get_env("CONDA_PREFIX").value_or("");
  if (!conda.empty()) collector.add_prefix(conda, Origin::conda);
  for (const Toolkit& toolkit : facts.toolkits) {
    if (toolkit.path && toolkit.path != "/usr")
      collector.add_prefix(*toolkit.path, Origin::toolkit);
  }
  // Runtime images have these folders without a compiler.
  for (const std::string& name : os::list_directory("/usr/local")) {
    if (name.starts_with("cuda")) collector.add_prefix("/usr/local/" + name, Origin::toolkit);
  }
  const std::string multiarch =
      fmt::format("/usr/lib/{}-linux-gnu", os::system_names().architecture);
  for (const char* folder : {"", "/nvidia", "/nvidia/current", "/tegra"}) {
    collector.add(multiarch + folder, Origin::system);
  }
  for (const char* path : {"/usr/lib64", "/usr/lib", "/usr/local/lib", "/usr/local/nvidia/lib64",
                           "/usr/lib64-nvidia", "/usr/lib/wsl/lib", "/run/opengl-driver/lib"}) {
    collector.add(path, Origin::system);
  }
  add_unpacked_archives(collector);
  return std::move(collector.found);
}

}  // namespace gpucheck
