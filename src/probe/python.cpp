#include "probe/python.hpp"

#include "base/path.hpp"
#include "base/strings.hpp"
#include "gpucheck/error.hpp"
#include "os/files.hpp"
#include "os/system.hpp"
#include "probe/distributions.hpp"
#include "probe/python_dlls.hpp"
#include "probe/site_directories.hpp"

namespace gpucheck {
namespace {

// On Windows only a virtual environment keeps its interpreter in a folder of its own.
std::string prefix_of(const std::string& executable) {
  const std::string folder = folder_of(executable);
  return os::on_windows && lower(file_name(folder)) != "scripts" ? folder : folder_of(folder);
}

bool is_isolated(const std::string& prefix) {
  return os::is_file(prefix + "/pyvenv.cfg") || os::is_directory(prefix + "/conda-meta");
}

std::optional<std::string> interpreter_in(const std::string& directory) {
  for (const char* name : {"/python", "/python3"}) {
    if (auto program = os::program_at(directory + name)) return program;
  }
  return std::nullopt;
}

std::optional<PythonEnvironment> from_folder(const std::string& prefix) {
  auto executable = interpreter_in(prefix + (os::on_windows ? "/Scripts" : "/bin"));
  if (os::on_windows && !executable) executable = interpreter_in(prefix);
  return environment_at(prefix, executable);
}

std::optional<PythonEnvironment> from_files(const std::string& executable) {
  // A link in ~/bin or /usr/local/bin may lead to a conda environment or another prefix.
  if (os::is_file(prefix_of(executable) + "/pyvenv.cfg")) {
    return environment_at(prefix_of(executable), executable);
  }
  const std::string real = os::real_path(executable).value_or(executable);
  const bool is_script = os::read_file(real, 2) == "#!";
  if (!named_like_python(real) || (is_script && !is_isolated(prefix_of(real)))) return std::nullopt;
  return environment_at(prefix_of(real), executable);
}

std::optional<PythonEnvironment> from_interpreter(const std::string& executable,
                                                  ToolRunner& tools) {
  if (auto environment = from_files(executable)) return environment;
  if (!named_like_python(executable)) return std::nullopt;
  std::vector<std::string> command{executable, "-E", "-S"};
  if (os::on_windows) append(command, {"-X", "utf8"});
  append(command, {"-c", "import sys; print('\\0' + sys.executable); print(sys.prefix)"});
  const auto output = tools.output_of(command).value_or("");
  const auto answer = text_after(output, std::string_view("\0", 1));
  if (!answer) return std::nullopt;
  const auto lines = split(*answer, '\n');
  const std::string real = os::portable_path(lines.front());
  auto environment = from_files(real);
  // The Microsoft Store's Python gives one more alias as its executable.
  if (environment || !os::on_windows || lines.size() < 2) return environment;
  return environment_at(os::portable_path(lines[1]), real);
}

PythonEnvironment named_environment(const std::string& name, ToolRunner& tools) {
  const bool is_path = contains(os::portable_path(name), "/") || os::exists(name);
  const std::string path =
      os::absolute_path(is_path ? name : os::find_program(name).value_or(name));
  if (name.empty() || !os::exists(path)) {
    throw InputError(fmt::format(
        "--python {}: {}", name,
        os::is_forbidden(path) ? "this user may not read it" : "there is no such file or folder"));
  }
  if (os::is_directory(path)) {
    // The last is ComfyUI's spelling.
    for (const char* within : {"", "/.venv", "/python_embedded", "/python_embeded"}) {
      if (auto environment = from_folder(path + within)) return *environment;
    }
    if (os::is_forbidden(path + "/lib"))
      throw InputError(fmt::format("--python {}: this user may not read it", name));
    throw InputError(
        fmt::format("--python {}: this folder is not a Python environment, which holds {}", name,
                    os::on_windows ? "python.exe or pyvenv.cfg" : "lib/python3.N"));
  }
  auto environment = os::is_executable(path) ? from_interpreter(path, tools) : std::nullopt;
  if (!environment) {
    throw InputError(
        fmt::format("--python {}: this is not a working Python interpreter{}", name,
                    tools.failures.empty() ? "" : "; it " + tools.failures.back().detail));
  }
  return *environment;
}

std::optional<std::string> first_on_path() {
  for (const std::string& directory : os::path_list("PATH")) {
    if (const auto found = interpreter_in(directory)) return os::absolute_path(*found);
  }
  return std::nullopt;
}

// Windows has a python.exe that only advertises the Store, and python.org's installer puts just its
// launcher on PATH. Neither is at fault for having no Python to run.
std::optional<PythonEnvironment> behind_windows_launchers(const std::optional<std::string>& alias,
                                                          std::chrono::milliseconds timeout) {
  ToolRunner quiet{timeout};
  for (const auto& launcher : {alias, os::find_program("py")}) {
    if (auto found = launcher ? from_interpreter(*launcher, quiet) : std::nullopt) return found;
  }
  return std::nullopt;
}

std::optional<PythonEnvironment> active_environment(ToolRunner& tools) {
  const auto on_path = first_on_path();
  // PATH decides what `python` runs, so it outranks a variable that an earlier activation left.
  if (!on_path || !is_isolated(prefix_of(*on_path))) {
    for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
      const std::string prefix = os::path_variable(variable);
      if (auto environment =
              prefix.empty() ? std::nullopt : from_folder(os::absolute_path(prefix))) {
        return environment;
      }
    }
  }
  if (os::on_windows && (!on_path || contains(lower(*on_path), "/microsoft/windowsapps/")))
    return behind_windows_launchers(on_path, tools.timeout);
  if (!on_path) return std::nullopt;
  auto environment = from_interpreter(*on_path, tools);
  // pyenv has a shim for `python` even where the chosen version has only `python3`.
  const bool failed = !tools.failures.empty() && tools.failures.back().kind == FailureKind::crashed;
  if (environment || !failed || !os::is_executable(*on_path + "3")) return environment;
  tools.failures.pop_back();
  return from_interpreter(*on_path + "3", tools);
}

}  // namespace

bool named_like_python(const std::string& path) {
  const std::string name = os::on_windows ? lower(file_name(path)) : file_name(path);
  return name.starts_with("python") || name.starts_with("pypy") || name == "py.exe";
}

std::optional<PythonEnvironment> find_python(const ProbeOptions& options,
                                             const FrameworkTables& tables) {
  ToolRunner tools{options.timeout};
  return find_python(options, tables, tools);
}

std::optional<PythonEnvironment> find_python(const ProbeOptions& options,
                                             const FrameworkTables& tables, ToolRunner& tools) {
  auto environment =
      options.python ? named_environment(*options.python, tools) : active_environment(tools);
  if (!environment) return std::nullopt;
  // On Windows a virtual environment's python.exe only starts that of its base.
  if (const auto base = os::on_windows ? real_python_exe(*environment) : std::nullopt;
      base && !contains(lower(*base), "/windowsapps/") && !os::exists(*base)) {
    tools.failures.push_back({.kind = FailureKind::unusable,
                              .step = "python",
                              .file = environment->executable,
                              .detail = fmt::format("cannot start, because {} is gone", *base)});
  }
  for (Distribution& distribution : find_distributions(*environment, tables)) {
    environment->packages.push_back(std::move(distribution.package));
  }
  environment->packages_complete = true;
  return environment;
}

}  // namespace gpucheck
