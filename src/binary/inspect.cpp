#include "binary/inspect.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "binary/fatbin.hpp"
#include "binary/identify.hpp"
#include "binary/load_simulation.hpp"
#include "model/library_names.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace gpucheck::binary {
namespace {

// Packages ship these for set-ups that most users lack, and work without them.
constexpr std::array optional_plugins{"nvshmem_bootstrap_", "nvshmem_transport_", "libcufile_rdma",
                                      "libonnxruntime_providers_tensorrt",
                                      "onnxruntime_providers_tensorrt"};
// A framework's extensions count on its import having loaded what is in these folders.
constexpr std::array host_folders{"torch/lib", "tensorflow"};

std::optional<std::string> site_of(const std::string& path) {
  constexpr std::string_view ending = "-packages";
  for (std::string folder = folder_of(path); folder.size() > 1; folder = folder_of(folder)) {
    const std::string name = file_name(folder);
    if (name.ends_with(ending) && (name.starts_with("site") || name.starts_with("dist")))
      return folder;
  }
  return std::nullopt;
}

bool has_trouble(const Dependency& dependency) {
  return !dependency.loads || dependency.loads->defect || !dependency.missing_symbols.empty() ||
         dependency.minimum;
}

class Inspector {
 public:
  Inspector(const FileScan& scan, const InspectOptions& options, Loader& loader, Facts& facts)
      : scan_(scan),
        options_(options),
        loader_(loader),
        facts_(facts),
        elsewhere_({.windows = !loader.environment().windows}) {
    for (const ScannedFile& file : scan.files) listed_.insert(os::file_id(file.path));
  }

  void run() {
    facts_.unmeasured.insert(facts_.unmeasured.end(), scan_.skipped.begin(), scan_.skipped.end());
    append(facts_.unreadable, scan_.unreadable);
    for (const ScannedFile& file : scan_.files) {
      if (!os::interrupted()) inspect(file);
    }
    std::ranges::move(loaded_with_code_, std::back_inserter(facts_.binaries));
    skip("files for other processors", foreign_, "their libraries cannot be looked up here");
    skip("optional plug-ins", optional_, "name one to see what it lacks");
    skip("libraries that do not use CUDA", unrelated_, "name one to see what it lacks");
    skip("what host programs load", hosted_, "taken to be loaded already when a plug-in is opened");
  }

 private:
  using Names = std::set<std::string>;

  void skip(const char* check, const Names& names, std::string_view remark) {
    if (names.empty()) return;
    const std::string more = names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "";
    facts_.unmeasured.push_back({check, fmt::format("{}{}; {}", *names.begin(), more, remark)});
  }

  Binary with_code(const std::string& path) {
    const BinaryFile& file = loader_.file(path);
    Binary binary{.path = path, .defect = file.image.defect, .device_code = list_device_code(file)};
    binary.cuda = is_cuda_library(path) ? loader_.identify(path).cuda : std::nullopt;
    if (!binary.cuda && !is_driver_library(path)) {
      binary.cuda = cuda_of_binary(file.image, binary.device_code);
    }
    return binary;
  }

  void inspect(const ScannedFile& file) {
    const Image& image = loader_.file(file.path).image;
    const bool named = file.placement == Placement::named;
    Binary binary = with_code(file.path);
    if (auto code = named ? code_of_bare_cubin(loader_.file(file.path)) : std::nullopt) {
      binary.device_code = {std::move(*code)};
    } else if (image.foreign && named && !options_.for_other_machine) {
      binary.defect = image.library_defect();
    } else if (image.foreign) {
      foreign_.insert(file_name(file.path));
    } else if (!image.defect &&
               (image.kind == ImageKind::executable || image.kind == ImageKind::library)) {
      binary.dependencies = dependencies_of(file, image);
    }
    const bool trouble = binary.defect || std::ranges::any_of(binary.dependencies, has_trouble);
    const std::string name = file_name(file.path);
    const auto is_this = [&](const char* start) { return name.starts_with(start); };
    const bool wanted = named || (!trouble && uses_cuda(binary));
    if (!wanted && (!trouble || name.ends_with(".debug"))) return;
    if (!wanted && !binary.defect && std::ranges::any_of(optional_plugins, is_this)) {
      optional_.insert(name);
    } else if (wanted || binary.defect || uses_cuda(binary) ||
               image.kind == ImageKind::executable ||
               file.placement == Placement::in_named_folder) {
      facts_.binaries.push_back(std::move(binary));
    } else {
      unrelated_.insert(name);
    }
  }

  const std::vector<std::string>& directories_for(const std::optional<std::string>& site) {
    const auto [entry, is_new] = directories_.try_emplace(site);
    if (is_new && options_.directories) entry->second = options_.directories(site);
    return entry->second;
  }

  std::optional<std::string> host_library(const std::string& soname, const std::string& plugin,
                                          const std::vector<std::string>& directories) {
    if (is_driver_library(soname)) return std::nullopt;
    if (auto sibling = scan_.nearest(soname, plugin)) return sibling;
    if (is_cuda_library(soname)) return std::nullopt;
    std::vector<std::string> folders;
    if (const auto site = site_of(plugin)) {
      folders.push_back(folder_of(plugin));
      for (const char* folder : host_folders)
        folders.push_back(fmt::format("{}/{}", *site, folder));
    }
    std::ranges::copy_if(directories, std::back_inserter(folders),
                         [](const std::string& folder) { return folder.ends_with("/torch/lib"); });
    for (const std::string& folder : folders) {
      const std::string path = fmt::format("{}/{}", folder, soname);
      if (os::is_file(path)) return path;
    }
    return std::nullopt;
  }

  void open_as_plugin(LoadSimulation& process, const std::string& path,
                      const std::vector<std::string>& directories) {
    process.assume_loaded([this, path, &directories](const std::string& soname) {
      return host_library(soname, path, directories);
    });
    // `import torch` comes before any of its extensions, and brings its own CUDA libraries.
    const Image& image = loader_.file(path).image;
    const auto is_torch = [](const std::string& name) {
      return name == "libc10.so" || name == "libtorch.so";
    };
    DllSettings& dlls = process.dll_settings();
    dlls.call = lower(path).ends_with(".pyd") ? DllCall::without_path : DllCall::beside_file;
    if (const auto site = site_of(path); site && includes(image.needed, "c10.dll"))
      dlls.ahead = {*site + "/torch/lib"};
    if (!image.rpath && !image.runpath && std::ranges::any_of(image.needed, is_torch))
      process.try_open("libtorch.so");
    process.open(path);
  }

  std::vector<Dependency> dependencies_of(const ScannedFile& file, const Image& image) {
    const bool program = image.kind == ImageKind::executable;
    const bool native = image.is_pe == loader_.environment().windows;
    LoadSimulation process(native ? loader_ : elsewhere_,
                           program ? std::optional(file.path) : std::nullopt);
    std::vector<std::string> directories;
    if (native) directories = directories_for(site_of(file.path));
    if (!program) open_as_plugin(process, file.path, directories);
    process.open_late_libraries();

    // A program's libraries are often beside it, or in the folder that is being inspected.
    const std::string own_folder = folder_of(file.path);
    directories.insert(directories.begin(), {own_folder, folder_of(own_folder) + "/lib"});
    for (const LoadSimulation::Request& request : process.requests()) {
      const auto copy =
          request.result == nullptr ? scan_.nearest(request.name, file.path) : std::nullopt;
      if (copy) directories.insert(directories.begin(), folder_of(*copy));
    }
    for (const LoadSimulation::Object& object : process.objects()) {
      if (object.rule == FoundBy::preloaded) hosted_.insert(file_name(object.path));
      note_code_in(object);
    }
    auto dependencies = process.dependencies(directories);
    // A library does not depend on itself, but cuDNN's front decides which parts belong.
    std::erase_if(dependencies, [&](const Dependency& item) {
      if (!item.loads) return !native && !is_cuda_library(item.soname);
      return item.loads->path == file.path && !is_cudnn(file.path);
    });
    return dependencies;
  }

  // A program often has no kernels of its own. NVIDIA's libraries support what their CUDA does.
  void note_code_in(const LoadSimulation::Object& object) {
    if (object.file->image.own_fatbin().empty() || is_cuda_library(object.path)) return;
    if (!listed_.insert(os::file_id(object.path)).second) return;
    loaded_with_code_.push_back(with_code(os::real_path(object.path).value_or(object.path)));
  }

  const FileScan& scan_;
  const InspectOptions& options_;
  Loader& loader_;
  Facts& facts_;
  Loader elsewhere_;  ///< For the other system's files, which can find only each other.
  std::set<std::optional<os::FileId>> listed_;
  std::map<std::optional<std::string>, std::vector<std::string>> directories_;
  std::vector<Binary> loaded_with_code_;
  Names foreign_;
  Names optional_;
  Names unrelated_;
  Names hosted_;
};

}  // namespace

bool uses_cuda(const Binary& binary) {
  return !binary.device_code.empty() || is_cuda_library(binary.path) ||
         std::ranges::any_of(binary.dependencies,
                             [](const Dependency& item) { return is_cuda_library(item.soname); });
}

void inspect(const FileScan& files, const InspectOptions& options, Loader& loader, Facts& facts) {
  Inspector(files, options, loader, facts).run();
}

void set_aside_other_system(Loader& loader, Facts& facts) {
  const bool windows = loader.environment().windows;
  std::vector<std::string> names;
  for (Binary& binary : facts.binaries) {
    if (binary.dependencies.empty() || loader.file(binary.path).image.is_pe == windows) continue;
    std::erase_if(binary.dependencies, [&](const Dependency& item) {
      if (!item.loads && !is_driver_library(item.soname)) add_once(names, item.soname);
      return !item.loads;
    });
  }
  if (names.empty()) return;
  facts.unmeasured.push_back(
      {fmt::format("libraries that {} must find", windows ? "Linux" : "Windows"),
       join(names, ", ") + "; run gpucheck there to see whether they load"});
}

}  // namespace gpucheck::binary
