#include "probe/watch/process_facts.hpp"

#include "base/path.hpp"
#include "base/strings.hpp"
#include "binary/inspect.hpp"
#include "gpucheck/error.hpp"
#include "model/library_names.hpp"
#include "model/machine.hpp"
#include "os/files.hpp"
#include "os/mapped_file.hpp"
#include "os/system.hpp"
#include "probe/library_directories.hpp"
#include "probe/probe.hpp"
#include "probe/python.hpp"

namespace gpucheck {
namespace {

// The kernel resolves the link by which a virtual environment is known. The first argument keeps
// it.
std::string interpreter_of(const MainProcess& main) {
  const os::ProcessStart& start = main.start;
  // On Windows its python.exe starts the real one instead.
  if (os::on_windows) {
    const bool by_venv = named_like_python(start.launcher) &&
                         os::is_file(folder_of(folder_of(start.launcher)) + "/pyvenv.cfg");
    return by_venv ? start.launcher : start.executable;
  }
  std::string named = start.first_argument;
  if (!contains(named, "/")) named = os::find_program(named).value_or("");
  if (!named.starts_with('/')) named = fmt::format("{}/{}", start.folder, named);
  if (os::real_path(named) == start.executable) return named;
  for (const std::string& path : main.mapped) {
    std::string prefix = path.substr(0, path.find("/lib/python"));
    if (contains(path, "/site-packages/") && os::is_file(prefix + "/pyvenv.cfg")) return prefix;
  }
  return start.executable;
}

Facts probe_for(const MainProcess& main, std::chrono::milliseconds timeout, const Tables& tables) {
  ProbeOptions options{.frameworks = false, .live_proof = false, .timeout = timeout};
  if (!main.is_python()) return probe(options, tables);
  try {
    ProbeOptions with_python = options;
    with_python.frameworks = true;
    with_python.python = interpreter_of(main);
    return probe(with_python, tables);
  } catch (const InputError&) {
    Facts facts = probe(options, tables);
    facts.unmeasured.push_back(
        {"its Python environment", main.start.executable + " has none that can be read"});
    return facts;
  }
}

// A package that fails to import may never be mapped, but then the traceback names it.
bool was_imported(const std::string& module, const MainProcess& main, std::string_view errors,
                  const Facts& facts) {
  if (!facts.python) return false;
  for (const std::string& site : facts.python->site_directories) {
    // Windows' Python writes to a pipe in the local code page, which may garble the rest.
    const std::string printed = os::on_windows ? fmt::format(R"(\{}\{}\)", file_name(site), module)
                                               : fmt::format("{}/{}/", site, module);
    if (contains(errors, printed)) return true;
    const std::string start = fmt::format("{}/{}", os::real_path(site).value_or(site), module);
    // jax loads jaxlib, and cupy loads cupy_backends.
    for (const char* ending : {"/", ".", "lib/", "_backends/", "_libs/", "_bindings/"}) {
      const std::string folder = start + ending;
      if (std::ranges::any_of(main.mapped,
                              [&](const std::string& path) { return path.starts_with(folder); }))
        return true;
    }
  }
  return false;
}

// Puts the copies that were really loaded in place of those that the loader was expected to find.
class LoadedCopies {
 public:
  LoadedCopies(const MainProcess& main, const Facts& facts, binary::Loader& loader) {
    for (const std::string& path : main.mapped) {
      if (!is_cuda_library(path) || is_driver_library(path) || !os::is_file(path)) continue;
      LibraryFile file = loader.identify(path);
      const std::string& soname = loader.file(path).image.soname;
      Dependency copy{.soname = soname.empty() ? file_name(path) : soname,
                      .opened_at_run_time = true};
      const bool by_search_path =
          std::ranges::any_of(search_path(facts), [&](const std::string& folder) {
            return os::file_id(fmt::format("{}/{}", folder, copy.soname)) == os::file_id(path);
          });
      file.found_by = to_name(by_search_path ? FoundBy::search_path : FoundBy::preloaded);
      copy.loads = std::move(file);
      copies_.push_back(std::move(copy));
    }
  }

  void correct(std::vector<Dependency>& expected) {
    for (Dependency& dependency : expected) {
      const Dependency* copy = copy_for(dependency);
      if (copy == nullptr) continue;
      add_once(claimed_, copy->soname);
      if (is_file_of(*copy, dependency.loads)) continue;
      std::erase_if(dependency.other_copies,
                    [&](const LibraryFile& other) { return is_file_of(*copy, other); });
      if (dependency.loads)
        dependency.other_copies.insert(dependency.other_copies.begin(), *dependency.loads);
      dependency.loads = copy->loads;
      dependency.missing_symbols.clear();
    }
  }

  [[nodiscard]] std::vector<Dependency> unclaimed() const {
    std::vector<Dependency> rest = copies_;
    std::erase_if(rest, [&](const Dependency& copy) { return includes(claimed_, copy.soname); });
    return rest;
  }

 private:
  static bool is_file_of(const Dependency& copy, const std::optional<LibraryFile>& file) {
    return file && os::file_id(file->path) == os::file_id(copy.loads->path);
  }

  // Where two copies of one library are loaded, the expected one is taken to be its.
  [[nodiscard]] const Dependency* copy_for(const Dependency& dependency) const {
    const auto expected = std::ranges::find_if(
        copies_, [&](const Dependency& copy) { return is_file_of(copy, dependency.loads); });
    return expected != copies_.end() ? &*expected
                                     : find_by(copies_, dependency.soname, &Dependency::soname);
  }

  std::vector<Dependency> copies_;
  std::vector<std::string> claimed_;
};

void inspect_executable(const std::string& path, binary::Loader& loader, Facts& facts) {
  if (!os::is_file(path) || loader.file(path).image.defect) return;
  std::vector<std::string> folders;
  for (const LibraryDirectory& directory : library_directories(facts))
    folders.push_back(directory.path);
  binary::inspect(binary::scan_files({path}),
                  {.directories = [&](const auto& /*site*/) { return folders; }}, loader, facts);
  std::erase_if(facts.binaries, [](const Binary& file) { return !binary::uses_cuda(file); });
}

void add_loaded_libraries(const MainProcess& main, Facts& facts) {
  binary::Loader loader;
  const std::string& executable = main.start.executable;
  if (!main.is_python()) inspect_executable(executable, loader, facts);
  LoadedCopies copies(main, facts, loader);
  for (Framework& framework : facts.frameworks) {
    if (framework.dependencies) copies.correct(*framework.dependencies);
  }
  for (Binary& file : facts.binaries) copies.correct(file.dependencies);
  if (copies.unclaimed().empty()) return;
  if (!includes_by(facts.binaries, executable, &Binary::path))
    facts.binaries.push_back({.path = executable});
  append(find_by(facts.binaries, executable, &Binary::path)->dependencies, copies.unclaimed());
}

// Faults in what the program did not use are no concern of its report.
void keep_what_it_used(const Observation& seen, std::string_view errors, const Tables& tables,
                       Facts& facts) {
  const WatchedProcess& process = seen.process;
  std::erase_if(facts.extensions, [&](const Extension& extension) {
    const auto is_mapped = [&](const ExtensionFile& file) {
      return includes(seen.main.mapped, os::real_path(file.binary.path));
    };
    return std::ranges::none_of(extension.files, is_mapped) &&
           !(extension.module && was_imported(*extension.module, seen.main, errors, facts));
  });
  std::erase_if(facts.frameworks, [&](const Framework& framework) {
    if (includes_by(facts.extensions, framework.name, &Extension::framework)) return false;
    const FrameworkKind* kind = tables.frameworks.kind(framework.name);
    return kind == nullptr || !was_imported(kind->module, seen.main, errors, facts);
  });
  if (process.failed()) return;
  facts.toolkits.clear();
  if (process.used_gpu == true && facts.frameworks.size() == 1 &&
      facts.frameworks.front().gpu_build != false) {
    facts.frameworks.front().run = {.outcome = to_name(RunOutcome::gpu)};
  }
  // A framework whose files were not traced is judged by the libraries that are installed.
  if (std::ranges::any_of(facts.frameworks, [](const Framework& one) {
        return one.gpu_build != false && !one.dependencies;
      }))
    return;
  const auto is_unused = [](const std::optional<std::string>& path) {
    return path && !is_driver_library(*path);
  };
  std::erase_if(facts.libraries, [&](const Library& library) { return is_unused(library.path); });
  std::erase_if(facts.failures,
                [&](const ProbeFailure& failure) { return is_unused(failure.file); });
}

void add_process(Observation seen, Facts& facts) {
  WatchedProcess& process = facts.process.emplace(std::move(seen.process));
  for (GpuUse& use : process.gpus) {
    const Device* device = find_by(facts.devices, use.pci_bus_id, &Device::pci_bus_id);
    if (device != nullptr) use.device = position_of(*device, facts);
  }
  if (process.used_gpu && process.gpus.empty() && facts.devices.size() == 1) {
    process.gpus = {{0, facts.devices[0].name, facts.devices[0].pci_bus_id}};  // It outran NVML.
  }
  if (process.used_gpu) return;
  const bool other_driver = has_windows_driver(facts) || facts.host.jetson == true;
  if (other_driver && facts.driver.init_result == 0 &&
      std::ranges::any_of(process.libraries, is_driver_library)) {
    seen.doubt =
        "it loaded the driver, which on Windows, WSL and Jetson does not show who has a context";
  }
  if (seen.doubt) {
    facts.unmeasured.push_back({"whether it used a GPU", *seen.doubt});
  } else {
    process.used_gpu = false;
  }
}

}  // namespace

Facts probe_as_seen_by(Observation seen, std::string_view errors, std::chrono::milliseconds timeout,
                       const Tables& tables) {
  std::optional<os::BorrowedEnvironment> variables;
  if (!seen.main.start.environment.empty()) variables.emplace(seen.main.start.environment);
  Facts facts = probe_for(seen.main, timeout, tables);
  keep_what_it_used(seen, errors, tables, facts);
  add_loaded_libraries(seen.main, facts);
  add_process(std::move(seen), facts);
  return facts;
}

Facts probe_beside(Observation seen, std::chrono::milliseconds timeout, const Tables& tables) {
  Facts facts = probe(
      {.software = false, .frameworks = false, .live_proof = false, .timeout = timeout}, tables);
  facts.unmeasured.push_back(
      {"its libraries and Python environment",
       "it is another user's or in a container; run gpucheck as that user, in there"});
  add_process(std::move(seen), facts);
  return facts;
}

}  // namespace gpucheck
