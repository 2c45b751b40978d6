#include "binary/inspect.hpp"

#include <algorithm>

#include "app/commands.hpp"
#include "app/judge.hpp"
#include "base/strings.hpp"
#include "binary/archive_wheel.hpp"
#include "binary/device_files.hpp"
#include "gpucheck/error.hpp"
#include "input/description.hpp"
#include "os/system.hpp"
#include "probe/host.hpp"
#include "probe/library_directories.hpp"
#include "probe/packages/owners.hpp"
#include "probe/python.hpp"
#include "probe/toolkits.hpp"

namespace gpucheck {
namespace {

Facts target_of(const InspectOptions& options, const Tables& tables) {
  Facts facts = facts_of({.driver_cuda = options.driver_cuda}, tables);
  for (const std::string& capability : options.capabilities) {
    facts.devices.push_back(facts_of({.sm = capability}, tables).devices.at(0));
  }
  // Libraries are looked up here, so fixes need this machine's variables, but not its hardware.
  const Host here = read_host("");
  facts.host = {.os = here.os,
                .distribution = here.distribution,
                .architecture = here.architecture,
                .hostname = here.hostname,
                .user = here.user,
                .home = here.home};
  for (const char* name : {os::on_windows ? "PATH" : "LD_LIBRARY_PATH", "LD_PRELOAD"}) {
    if (here.environment.contains(name)) facts.host.environment[name] = here.environment.at(name);
  }
  return facts;
}

// A file of some Python environment goes with that one's wheels, and any other with the active
// one's.
std::vector<std::string> directories_of(const std::optional<std::string>& site,
                                        const ProbeOptions& options, const Tables& tables) {
  ToolRunner tools{options.timeout};
  const Facts installed{.host = {.os = to_name(os::on_windows ? Os::windows : Os::gnu_linux)},
                        .toolkits = find_toolkits(tools),
                        .python = site ? PythonEnvironment{.site_directories = {*site}}
                                       : find_python(options, tables.frameworks)};
  std::vector<std::string> paths;
  for (LibraryDirectory& directory : library_directories(installed)) {
    paths.push_back(std::move(directory.path));
  }
  return paths;
}

/// A wheel of pure Python is skipped, unless there is nothing else to judge.
Facts inspect_wheels(const std::vector<std::string>& paths, bool has_other_binaries) {
  Facts facts;
  bool any_binary = has_other_binaries;
  for (const std::string& path : paths) {
    const bool has_binary = binary::inspect_wheel(path, facts);
    if (!has_binary) facts.unmeasured.push_back({path, "it holds no executable or shared library"});
    any_binary = any_binary || has_binary;
  }
  if (!any_binary && !paths.empty())
    throw InputError(paths.front() + " holds no executable or shared library");
  return facts;
}

}  // namespace

Report run_inspect(const InspectOptions& options, const Tables& tables) {
  const bool has_target = !options.capabilities.empty() || options.driver_cuda;
  Facts facts = target_of(options, tables);
  const binary::FileScan files = binary::scan_files(options.paths);
  binary::Loader loader;
  binary::inspect(
      files,
      {.directories = [&](const auto& site) { return directories_of(site, options.probe, tables); },
       .for_other_machine = has_target},
      loader, facts);
  for (const std::string& path : files.device_files)
    facts.binaries.push_back(binary::read_device_file(path));
  Facts wheels = inspect_wheels(files.wheels, !facts.binaries.empty());
  if (!has_target &&
      (!wheels.binaries.empty() || std::ranges::any_of(facts.binaries, binary::uses_cuda))) {
    Facts machine = probe(options.probe, tables);
    machine.binaries = std::move(facts.binaries);
    std::ranges::move(facts.unmeasured, std::back_inserter(machine.unmeasured));
    append(machine.unreadable, facts.unreadable);
    facts = std::move(machine);
  }
  binary::set_aside_other_system(loader, facts);
  probe_owners(facts, files, tables);
  append(facts.binaries, std::move(wheels.binaries));
  append(facts.extensions, std::move(wheels.extensions));
  append(facts.unmeasured, std::move(wheels.unmeasured));
  facts.source = Source::inspection;
  facts.interrupted = os::interrupted();
  return judge(std::move(facts), tables);
}

}  // namespace gpucheck
