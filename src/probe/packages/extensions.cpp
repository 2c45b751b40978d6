#include "probe/packages/extensions.hpp"

#include <map>
#include <set>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/packages.hpp"
#include "model/library_names.hpp"
#include "os/files.hpp"
#include "os/system.hpp"
#include "probe/framework_loading.hpp"
#include "probe/library_directories.hpp"
#include "probe/packages/extension_files.hpp"
#include "probe/packages/tools.hpp"
#include "probe/python_dlls.hpp"

namespace gpucheck {
namespace {

using Packages = std::vector<const PackageContents*>;

/// "a.b" for SITE/a/b/lib/x.so, if a is only a namespace and b a package.
std::optional<std::string> module_holding(const std::string& path,
                                          const PythonEnvironment& python) {
  for (const std::string& site : python.site_directories) {
    if (!path.starts_with(site + "/")) continue;
    const auto parts = split(path.substr(site.size() + 1), '/');
    if (parts.size() == 1 && !parts[0].starts_with("lib")) return split(parts[0], '.').front();
    std::vector<std::string> names;
    for (const std::string& part : parts) {
      names.push_back(part);
      if (contains(part, ".")) break;
      if (os::is_file(fmt::format("{}/{}/__init__.py", site, join(names, "/"))))
        return join(names, ".");
    }
  }
  return std::nullopt;
}

/// The CUDA in a local version such as "0.23.0+cu128" or "2.1.2+pt28cu128".
std::optional<Version> cuda_of_local_version(std::string_view version) {
  const std::string_view local = text_after(version, "+").value_or("");
  return cuda_of_tag(local.substr(std::min(local.find("cu"), local.size())));
}

/// Wheels built for many releases of torch name theirs only in the version: "+cu12torch2.8" or
/// "+pt28cu128".
std::optional<Pin> pin_in_local_version(const Package& package) {
  const std::string_view local = text_after(package.version, "+").value_or("");
  auto release = version_after(local, "torch");
  if (!release && local.starts_with("pt") && local.size() > 3) {
    release = Version::parse_prefix(fmt::format("{}.{}", local[2], local.substr(3)));
  }
  if (!release || release->size() < 2) return std::nullopt;
  return Pin{package.name, "torch", fmt::format("=={}.*", release->first(2))};
}

bool adds_dll_folders(const Extension& extension) {
  const std::string folder = join(split(extension.module.value_or(""), '.'), "/");
  const auto code = os::read_file(fmt::format("{}/{}/__init__.py", extension.location, folder));
  return contains(code.value_or(""), "add_dll_directory");
}

class ExtensionReader {
 public:
  ExtensionReader(const Facts& facts, const std::vector<PackageContents>& installed,
                  const Tables& tables)
      : facts_(facts),
        installed_(installed),
        tables_(tables),
        loader_(binary::search_environment_of(facts)) {
    for (const LibraryDirectory& directory : library_directories(facts))
      directories_.push_back(directory.path);
    for (const PackageContents& contents : installed) {
      if (!is_framework(contents.package.name)) continue;
      for (const PackageContents* part : with_requirements(contents, true))
        framework_parts_.insert(part);
    }
  }

  std::optional<Extension> read(const PackageContents& contents) {
    const PackageHint* hint = tables_.frameworks.hint(contents.package.name);
    if (hint == nullptr && is_judged_elsewhere(contents)) return std::nullopt;
    const std::vector<std::string> paths = relevant_files(contents);
    if (paths.empty() && (hint == nullptr || hint->tools.empty())) return std::nullopt;

    const FrameworkKind* kind = framework_of(contents, paths);
    Extension extension{.package = contents.package, .location = contents.location};
    if (kind != nullptr) extension.framework = kind->name;
    extension.module = hint != nullptr && hint->module ? hint->module : module_of(contents, paths);
    extension.needs_cuda =
        !contents.package.build || std::ranges::any_of(contents.pins, [&](const Pin& pin) {
          return pin.on == "--cuda" || bears_on_cuda(pin.on, tables_.frameworks);
        });
    const Framework stated = stated_build(extension);
    extension.built_cuda = stated.built_cuda;

    ExtensionHost host{process_with(kind), kind, contents.libraries, {}, directories_};
    host.process.assume_loaded(libraries_it_loads(contents));
    if (hint != nullptr) host.opens = sonames_of(hint->opens, stated, tables_, loader_);
    const bool windows = loader_.environment().windows;
    host.adds_dll_folders = windows && adds_dll_folders(extension);
    for (const std::string& path : paths)
      extension.files.push_back(read_extension_file(path, host));
    if (hint == nullptr || windows) return extension;
    for (const ToolKind tool : hint->tools) {
      if (auto found = find_tool(tool, facts_)) extension.tools.push_back(std::move(*found));
    }
    return extension;
  }

 private:
  [[nodiscard]] bool is_framework(const std::string& name) const {
    const FrameworkKind* kind = tables_.frameworks.kind_of_package(name);
    return kind != nullptr && !kind->binaries.empty();
  }

  /// A part of a framework, or one of NVIDIA's libraries, which count as what something loads.
  [[nodiscard]] bool is_judged_elsewhere(const PackageContents& contents) const {
    const std::string& name = contents.package.name;
    const auto is_part = [&](const FrameworkKind& kind) {
      return kind.libraries.empty() && matches_any(kind.companions, name);
    };
    if (framework_parts_.contains(&contents) || brings_nvidia_libraries(name) ||
        std::ranges::any_of(tables_.frameworks.kinds, is_part)) {
      return true;
    }
    return std::ranges::any_of(contents.libraries, [&](const std::string& path) {
      const CudaLibrary* library = cuda_library(library_stem(path));
      if (library == nullptr) return false;
      const std::string_view own = contents.package.build ? library->conda : library->wheel;
      return !own.empty() && contains(name, own);
    });
  }

  /// The package, then all that it requires, however indirectly.
  [[nodiscard]] Packages with_requirements(const PackageContents& contents,
                                           bool through_frameworks) const {
    Packages found{&contents};
    for (std::size_t index = 0; index < found.size(); ++index) {
      for (const Pin& pin : found[index]->pins) {
        const auto next = std::ranges::find_if(
            installed_, [&](const PackageContents& other) { return other.package.name == pin.on; });
        if (next != installed_.end() && (through_frameworks || !is_framework(pin.on)))
          add_once(found, &*next);
      }
    }
    return found;
  }

  /// A package's Python code is taken to load its own libraries, and those of what it requires.
  [[nodiscard]] binary::LoadSimulation::HostLibraries libraries_it_loads(
      const PackageContents& contents) const {
    Packages packages = with_requirements(contents, false);
    const bool with_wheels = std::ranges::any_of(packages, &PackageContents::uses_nvidia_wheels);
    for (const PackageContents& other : installed_) {
      if (with_wheels && brings_nvidia_libraries(other.package.name)) add_once(packages, &other);
    }
    std::map<std::string, std::string> paths;
    for (const PackageContents* package : packages) {
      for (const std::string& path : package->libraries) {
        paths.try_emplace(is_dll(path) ? dll_spelling(file_name(path)) : file_name(path), path);
      }
    }
    return [paths = std::move(paths)](const std::string& soname) -> std::optional<std::string> {
      const auto found = paths.find(soname);
      if (found == paths.end() || is_driver_library(soname) || !os::exists(found->second))
        return std::nullopt;
      return found->second;
    };
  }

  /// Those that use CUDA or a framework. A damaged one can no longer say, so it counts beside them.
  [[nodiscard]] std::vector<std::string> relevant_files(const PackageContents& contents) const {
    std::vector<std::string> paths;
    std::set<std::optional<os::FileId>> seen{std::nullopt};
    bool relevant = false;
    for (const std::string& path : contents.libraries) {
      if (is_cuda_library(path) || !seen.insert(os::file_id(path)).second) continue;
      const binary::BinaryFile file(path);
      const binary::Image& image = file.image;
      if (image.foreign || !image.has_magic) continue;
      const bool uses =
          carries_or_needs_cuda(image) || linked_framework(image, tables_.frameworks) != nullptr;
      relevant = relevant || uses || (image.defect && required_framework(contents) != nullptr);
      if (uses || image.defect) paths.push_back(path);
    }
    if (!relevant) paths.clear();
    return paths;
  }

  [[nodiscard]] const FrameworkKind* required_framework(const PackageContents& contents) const {
    for (const Pin& pin : contents.pins) {
      const FrameworkKind* kind = tables_.frameworks.kind_of_package(pin.on);
      if (kind != nullptr && !kind->libraries.empty()) return kind;
    }
    return nullptr;
  }

  const FrameworkKind* framework_of(const PackageContents& contents,
                                    const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      if (const auto* kind = linked_framework(loader_.file(path).image, tables_.frameworks))
        return kind;
    }
    return required_framework(contents);
  }

  [[nodiscard]] std::optional<std::string> module_of(const PackageContents& contents,
                                                     const std::vector<std::string>& paths) const {
    for (const auto* candidates : {&paths, &contents.libraries}) {
      for (const std::string& path : *candidates) {
        if (auto module = module_holding(path, *facts_.python)) return module;
      }
    }
    return std::nullopt;
  }

  /// What its version, or the version file that most packages generate, says it was built with.
  [[nodiscard]] Framework stated_build(const Extension& extension) const {
    Framework stated{.built_cuda = cuda_of_local_version(extension.package.version)};
    const std::string folder =
        fmt::format("{}/{}", extension.location, extension.module.value_or(""));
    for (const char* name : {"/version.py", "/_version.py", "/version/__init__.py"}) {
      const std::string text = os::read_file(folder + name).value_or("");
      const auto number = [&](const char* key) {
        return Version::parse_prefix(quoted_version(text, key).value_or(""));
      };
      if (!stated.built_cuda)
        stated.built_cuda = cuda_of_local_version(quoted_version(text, "__version__").value_or(""));
      if (!stated.built_cuda) stated.built_cuda = number("cuda_version");
      if (!stated.built_cudnn) stated.built_cudnn = number("cudnn_version");
    }
    return stated;
  }

  /// The interpreter with that framework imported, which all of its extensions share.
  binary::LoadSimulation& process_with(const FrameworkKind* kind) {
    const auto [entry, is_new] =
        processes_.try_emplace(kind, loader_, interpreter_of(*facts_.python, loader_));
    const Framework* framework =
        kind != nullptr ? find_by(facts_.frameworks, kind->name, &Framework::name) : nullptr;
    if (is_new && loader_.environment().windows)
      entry->second.dll_settings() = python_dll_settings(*facts_.python);
    if (is_new && framework != nullptr)
      import_framework(entry->second, *framework, *kind, *facts_.python);
    return entry->second;
  }

  const Facts& facts_;
  const std::vector<PackageContents>& installed_;
  const Tables& tables_;
  std::vector<std::string> directories_;
  std::set<const PackageContents*> framework_parts_;
  binary::Loader loader_;
  std::map<const FrameworkKind*, binary::LoadSimulation> processes_;
};

}  // namespace

std::vector<PackageContents> read_installed(const PythonEnvironment& python) {
  std::vector<PackageContents> installed;
  for (const Distribution& distribution : all_distributions(python))
    installed.push_back(read_contents(distribution, python));
  return installed;
}

void probe_extensions(Facts& facts, const std::vector<PackageContents>& installed,
                      const Tables& tables,
                      const std::function<bool(const std::string& path)>& wanted) {
  for (const PackageHint& hint : tables.frameworks.hints) {
    if (auto value = os::get_env(hint.file_variable.value_or("")))
      facts.host.environment[*hint.file_variable] = std::move(*value);
  }
  ExtensionReader reader(facts, installed, tables);
  std::set<std::string> names;
  for (const PackageContents& contents : installed) {
    if (wanted && std::ranges::none_of(contents.libraries, wanted)) continue;
    if (auto extension = reader.read(contents)) {
      names.insert(extension->package.name);
      facts.extensions.push_back(std::move(*extension));
    }
  }
  // Its files say more than a framework's row that lists none.
  std::erase_if(facts.frameworks, [&](const Framework& framework) {
    return names.contains(framework.package.value_or(""));
  });
  // The pins that lead to an extension, however indirectly, show what brought it along.
  for (std::size_t known = 0; known != names.size();) {
    known = names.size();
    for (const PackageContents& contents : installed) {
      const auto leads_to_one = [&](const Pin& pin) { return names.contains(pin.on); };
      if (std::ranges::any_of(contents.pins, leads_to_one)) names.insert(contents.package.name);
    }
  }
  for (const PackageContents& contents : installed) {
    if (auto pin = pin_in_local_version(contents.package)) facts.python->pins.push_back(*pin);
    if (brings_nvidia_libraries(contents.package.name)) continue;
    std::ranges::copy_if(
        contents.pins, std::back_inserter(facts.python->pins), [&](const Pin& pin) {
          return names.contains(pin.on) || bears_on_cuda(pin.on, tables.frameworks);
        });
  }
}

}  // namespace gpucheck
