#pragma once

#include "base/enum.hpp"

// The closed sets behind the strings of include/gpucheck. Their names are in saved reports.
namespace gpucheck {

/// Host::os. GNU compilers define `linux` as a macro.
enum class Os { gnu_linux, windows, macos };
[[nodiscard]] constexpr auto names_of(Os /*unused*/) {
  return std::to_array<std::string_view>({"linux", "windows", "macos"});
}

/// LibraryFile::found_by: the rule by which the loader reaches a file.
enum class FoundBy {
  preload_variable,
  rpath,
  search_path,
  runpath,
  cache,
  default_folder,
  path,
  preloaded,
  own_folder,
  program_folder,
  added_folder,
  system_folder,
  current_folder,
  path_variable
};
[[nodiscard]] constexpr auto names_of(FoundBy /*unused*/) {
  return std::to_array<std::string_view>(
      {"LD_PRELOAD", "RPATH", "LD_LIBRARY_PATH", "RUNPATH", "cache", "default", "path", "preloaded",
       "own folder", "program folder", "added folder", "system folder", "current folder", "PATH"});
}

/// Device::driver_model, in NVML's order.
GPUCHECK_ENUM(DriverModel, WDDM, TCC, MCDM)
/// Library::origin.
GPUCHECK_ENUM(Origin, system, toolkit, conda, wheel)
/// The installer of a package, and PythonEnvironment::manager.
GPUCHECK_ENUM(Installer, pip, uv, conda, mamba, micromamba)
/// PythonEnvironment::kind.
GPUCHECK_ENUM(EnvironmentKind, venv, uv, conda, system)
/// FrameworkRun::outcome.
GPUCHECK_ENUM(RunOutcome, gpu, cpu, wrong_result, failed, crashed, timed_out, imported)
/// FrameworkOutlook::basis.
GPUCHECK_ENUM(Basis, run, files, table)
/// Report::command.
GPUCHECK_ENUM(CommandName, check, devices, bench, inspect, compat, read, explain, compare, run,
              stress)

}  // namespace gpucheck
