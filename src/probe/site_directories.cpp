#include "probe/site_directories.hpp"

#include <map>
#include <set>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "model/vocabulary.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace gpucheck {
namespace {

using Settings = std::map<std::string, std::string>;

Settings read_settings(const std::string& text) {
  Settings settings;
  for (const std::string_view line : split(text, '\n')) {
    if (const auto value = text_after(line, "=")) {
      settings[lower(trim(line.substr(0, line.find('='))))] = trim(*value);
    }
  }
  return settings;
}

std::optional<Version> python_version_in(const std::string& name) {
  const auto version = version_after(name, name.starts_with("pypy") ? "pypy" : "python");
  return version && version->size() == 2 ? version : std::nullopt;
}

/// "python3.12" or "python3.13t": the folder of that version, or else of the newest.
std::optional<std::string> library_folder(const std::string& prefix,
                                          const std::optional<Version>& wanted) {
  std::optional<std::string> best;
  for (const char* lib : {"/lib", "/lib64"}) {
    for (const std::string& name : os::list_directory(prefix + lib)) {
      const auto version = python_version_in(name);
      if (!version || !os::is_directory(fmt::format("{}{}/{}", prefix, lib, name))) continue;
      if (wanted && version->agrees_with(*wanted)) return name;
      if (!best || python_version_in(*best) < version) best = name;
    }
  }
  return best;
}

class SearchPath {
 public:
  bool add(const std::string& directory) {
    const auto real = os::real_path(directory);
    if (!real || !os::is_directory(*real) || !seen_.insert(*real).second) return false;
    directories.push_back(is_absolute(directory) ? directory : *real);
    return true;
  }

  /// A site folder also brings in the folders that its .pth files name.
  void add_site(const std::string& site, bool may_extend = true) {
    add(site);
    for (const std::string& name : os::list_directory(site)) {
      if (!name.ends_with(".pth")) continue;
      const std::string text =
          os::read_file(fmt::format("{}/{}", site, name), os::mebibyte).value_or("");
      for (const std::string& line : split(text, '\n')) {
        // `uv run --with` lays a temporary environment over others in this way.
        for (auto rest = text_after(line, "site.addsitedir(\""); rest && may_extend;
             rest = text_after(*rest, "site.addsitedir(\""))
          add_site(os::portable_path(rest->substr(0, rest->find('"'))), false);
        const std::string entry = os::portable_path(trim(line));
        if (entry.empty() || entry.starts_with('#') || entry.starts_with("import ")) continue;
        add(is_absolute(entry) ? entry : fmt::format("{}/{}", site, entry));
      }
    }
  }

  void add_prefix(const std::string& prefix, const std::string& folder) {
    // Debian and Fedora keep what pip installs under /usr/local, ahead of their own packages.
    for (const char* lib : {"local/lib64", "local/lib", "lib64", "lib"}) {
      const std::string base = fmt::format("{}/{}/{}", prefix, lib, folder);
      if (os::real_path(prefix + "/lib64") == os::real_path(prefix + "/lib") && contains(lib, "64"))
        continue;
      add_site(base + "/dist-packages");
      if (!is_debian(prefix)) add_site(base + "/site-packages");
    }
    add_site(prefix + "/lib/python3/dist-packages");
  }

  std::vector<std::string> directories;

 private:
  static bool is_debian(const std::string& prefix) {
    return os::is_directory(prefix + "/lib/python3/dist-packages");
  }

  std::set<std::string> seen_;
};

bool declines_user_site() { return !os::get_env("PYTHONNOUSERSITE").value_or("").empty(); }

void add_user_site(SearchPath& path, const std::string& folder) {
  if (declines_user_site()) return;
  std::string base = os::get_env("PYTHONUSERBASE").value_or("");
  const auto home = os::get_env("HOME");
  if (base.empty() && home) base = *home + "/.local";
  if (!base.empty()) path.add_site(fmt::format("{}/lib/{}/site-packages", base, folder));
}

std::optional<Version> stated_version(Settings& settings,
                                      const std::optional<std::string>& executable) {
  for (const char* key : {"version", "version_info"}) {
    if (const auto version = Version::parse_prefix(settings[key])) return version->first(3);
  }
  const auto real = executable ? os::real_path(*executable) : std::nullopt;
  return real ? python_version_in(file_name(*real)) : std::nullopt;
}

struct Layout {
  std::optional<Version> version;
  std::vector<std::string> directories;
};

// `settings` is null outside a virtual environment.
bool sees_base(Settings* settings) {
  return settings == nullptr || lower((*settings)["include-system-site-packages"]) == "true";
}

std::optional<Layout> unix_layout(const std::string& prefix, const std::optional<Version>& version,
                                  Settings* settings) {
  const auto folder = library_folder(prefix, version);
  if (!folder) return std::nullopt;
  SearchPath path;
  for (const std::string& entry : os::path_list("PYTHONPATH")) path.add(entry);
  if (settings != nullptr) path.add_prefix(prefix, *folder);
  if (sees_base(settings)) {
    add_user_site(path, *folder);
    path.add_prefix(settings != nullptr ? folder_of((*settings)["home"]) : prefix, *folder);
  }
  return Layout{version ? version : python_version_in(*folder), std::move(path.directories)};
}

// python312.dll is 3.12's, and python3.dll every version's.
std::optional<Version> version_of_python_dll(const std::string& prefix) {
  for (const std::string& name : os::list_directory(prefix)) {
    const auto minor = version_after(lower(name), "python3");
    if (minor && lower(name).ends_with(".dll")) return Version{3, minor->major()};
  }
  return std::nullopt;
}

// An embedded Python's ._pth file lists the whole search path. The user's own packages are left
// out, since those who ship such a Python start it with -s.
std::optional<std::vector<std::string>> embedded_search_path(const std::string& prefix) {
  for (const std::string& name : os::list_directory(prefix)) {
    if (!name.ends_with("._pth")) continue;
    SearchPath path;
    bool imports_site = false;
    const std::string text = os::read_file(fmt::format("{}/{}", prefix, name)).value_or("");
    for (const std::string& line : split(text, '\n')) {
      const std::string entry = os::portable_path(trim(line));
      imports_site = imports_site || entry == "import site";
      if (entry.empty() || entry.starts_with('#')) continue;
      path.add(is_absolute(entry) ? entry : os::absolute_path(fmt::format("{}/{}", prefix, entry)));
    }
    if (imports_site) path.add_site(prefix + "/Lib/site-packages");
    return std::move(path.directories);
  }
  return std::nullopt;
}

// The Store's Python, in a folder named NAME_VERSION_x64__PUBLISHER, has a place of its own.
std::string windows_user_base(const std::string& base) {
  if (std::string chosen = os::path_variable("PYTHONUSERBASE"); !chosen.empty()) return chosen;
  const auto parts = split(file_name(base), '_');
  if (!parts.front().starts_with("PythonSoftwareFoundation."))
    return os::path_variable("APPDATA") + "/Python";
  return fmt::format("{}/Packages/{}_{}/LocalCache/local-packages",
                     os::path_variable("LOCALAPPDATA"), parts.front(), parts.back());
}

std::optional<Layout> windows_layout(const std::string& prefix,
                                     const std::optional<Version>& stated, Settings* settings) {
  const std::string base = settings != nullptr ? os::portable_path((*settings)["home"]) : prefix;
  const auto version = stated ? stated : version_of_python_dll(base);
  if (auto listed = embedded_search_path(prefix)) return Layout{version, std::move(*listed)};
  if (!version && !os::is_directory(prefix + "/Lib/site-packages")) return std::nullopt;
  SearchPath path;
  for (const std::string& entry : os::path_list("PYTHONPATH")) path.add(entry);
  if (settings != nullptr) path.add_site(prefix + "/Lib/site-packages");
  if (!sees_base(settings)) return Layout{version, std::move(path.directories)};
  if (version && !declines_user_site()) {
    path.add_site(fmt::format("{}/Python{}{}/site-packages", windows_user_base(base),
                              version->major(), version->minor()));
  }
  path.add_site(base + "/Lib/site-packages");
  return Layout{version, std::move(path.directories)};
}

// Each change is logged as "# cmd: /opt/conda/bin/mamba install numpy". The last names the tool.
Installer conda_manager(const std::string& prefix) {
  const std::string history = os::read_file(prefix + "/conda-meta/history").value_or("");
  const std::string last = history.substr(std::min(history.rfind("# cmd: "), history.size()));
  const auto command = words(last.substr(0, last.find('\n')));
  const std::string program = command.size() > 2 ? file_name(command[2]) : "";
  if (program.starts_with("micromamba")) return Installer::micromamba;
  return program.starts_with("mamba") ? Installer::mamba : Installer::conda;
}

}  // namespace

std::optional<PythonEnvironment> environment_at(const std::string& prefix,
                                                const std::optional<std::string>& executable) {
  const auto configuration = os::read_file(prefix + "/pyvenv.cfg");
  Settings settings = read_settings(configuration.value_or(""));
  const auto version = stated_version(settings, executable);
  auto layout = (os::on_windows ? windows_layout : unix_layout)(
      prefix, version, configuration ? &settings : nullptr);
  const bool is_conda = os::is_directory(prefix + "/conda-meta");
  if (!layout && is_conda) {
    return PythonEnvironment{.prefix = prefix,
                             .kind = to_name(EnvironmentKind::conda),
                             .manager = to_name(conda_manager(prefix))};
  }
  if (!layout) return std::nullopt;
  PythonEnvironment environment{.executable = executable,
                                .prefix = prefix,
                                .version = layout->version,
                                .kind = to_name(EnvironmentKind::system),
                                .site_directories = std::move(layout->directories)};
  if (configuration) {
    environment.kind =
        to_name(settings.contains("uv") ? EnvironmentKind::uv : EnvironmentKind::venv);
  } else if (is_conda) {
    environment.kind = to_name(EnvironmentKind::conda);
    environment.manager = to_name(conda_manager(prefix));
  }
  return environment;
}

}  // namespace gpucheck
