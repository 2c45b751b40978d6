#include "probe/toolkits.hpp"

#include <set>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/cuda.hpp"
#include "os/files.hpp"
#include "os/system.hpp"
#include "probe/msvc.hpp"

namespace gpucheck {
namespace {

std::string read_header(const std::string& prefix, const std::string& name) {
  if (auto text = os::read_file(fmt::format("{}/include/{}", prefix, name))) return *text;
  for (const std::string& target : os::list_directory(prefix + "/targets")) {
    if (auto text = os::read_file(fmt::format("{}/targets/{}/include/{}", prefix, target, name))) {
      return *text;
    }
  }
  return {};
}

// Without a working nvcc, as in a runtime image, the files still tell.
std::optional<Version> version_from_files(const std::string& prefix) {
  const std::string manifest = os::read_file(prefix + "/version.json").value_or("");
  const auto value = text_after(text_after(manifest, "\"cuda\"").value_or(""), "\"version\"");
  if (auto version = version_after(value.value_or(""), "\"")) return version;
  const std::string note = os::read_file(prefix + "/version.txt").value_or("");
  if (auto version = version_after(note, "CUDA Version")) return version;
  const auto encoded =
      version_after(read_header(prefix, "cuda_runtime_api.h"), "#define CUDART_VERSION");
  if (encoded && is_cuda_version(encoded->major())) return decode_cuda_version(encoded->major());
  return std::nullopt;
}

// "#if _MSC_VER < 1920 || _MSC_VER >= 1950". Older releases compare with ">".
void read_msvc_limits(const std::string& config, Toolkit& toolkit) {
  const std::string_view rest = text_after(config, "#if _MSC_VER <").value_or("");
  const std::string_view line = rest.substr(0, rest.find('\n'));
  const auto oldest = Version::parse_prefix(trim(line));
  const auto refused = version_after(line, "_MSC_VER >=");
  const auto newest = refused ? refused : version_after(line, "_MSC_VER >");
  if (!oldest || !newest) return;
  toolkit.min_msc_ver = oldest->major();
  toolkit.max_msc_ver = newest->major() - (refused ? 1 : 0);
}

// The header's own #error text states the limit, whatever form its #if takes.
void read_compiler_limits(const std::string& prefix, Toolkit& toolkit) {
  const std::string config = read_header(prefix, "crt/host_config.h");
  if (os::on_windows) return read_msvc_limits(config, toolkit);
  if (const auto gcc = version_after(config, "gcc versions later than"))
    toolkit.max_gcc = gcc->major();
  const auto clang = text_after(config, "unsupported clang version!").value_or("");
  if (const auto above = version_after(clang.substr(0, clang.find('\n')), "must be less than")) {
    toolkit.max_clang = above->major() - 1;
  }
}

std::optional<Toolkit> read_toolkit(const std::string& prefix, const std::string& nvcc,
                                    ToolRunner& tools) {
  Toolkit toolkit{.path = prefix};
  std::optional<Version> version;
  if (os::is_executable(nvcc)) {
    const auto banner = tools.output_of({nvcc, "--version"});
    if (banner) toolkit.nvcc = nvcc;
    version = version_after(banner.value_or(""), ", V");
  }
  if (!version) version = version_from_files(prefix);
  if (!version) return std::nullopt;
  toolkit.version = *version;
  read_compiler_limits(prefix, toolkit);
  return toolkit;
}

std::vector<std::string> windows_prefixes() {
  std::vector<std::string> prefixes;
  for (const auto& [name, value] : os::environment()) {
    if (name.starts_with("CUDA_PATH_V")) prefixes.push_back(os::portable_path(value));
  }
  const std::string parent =
      os::path_variable("ProgramFiles") + "/NVIDIA GPU Computing Toolkit/CUDA";
  for (const std::string& name : os::list_directory(parent))
    prefixes.push_back(fmt::format("{}/{}", parent, name));
  if (os::get_env("CONDA_PREFIX"))
    prefixes.push_back(os::path_variable("CONDA_PREFIX") + "/Library");
  return prefixes;
}

std::vector<std::string> usual_prefixes() {
  std::vector<std::string> prefixes;
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"}) {
    if (const auto value = os::get_env(name)) prefixes.push_back(os::portable_path(*value));
  }
  if (os::on_windows) {
    append(prefixes, windows_prefixes());
    return prefixes;
  }
  for (const char* parent : {"/usr/local", "/opt"}) {
    for (const std::string& name : os::list_directory(parent)) {
      if (name.starts_with("cuda")) prefixes.push_back(fmt::format("{}/{}", parent, name));
    }
  }
  if (os::is_file("/usr/bin/nvcc")) prefixes.emplace_back("/usr");
  return prefixes;
}

std::optional<std::string> chosen_compiler() {
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    const std::string flags = os::get_env(name).value_or("");
    const auto rest =
        text_after(flags, "-ccbin").value_or(text_after(flags, "--compiler-bindir").value_or(""));
    const std::string_view value = trim(rest.substr(rest.starts_with('=') ? 1 : 0));
    if (value.starts_with('"')) return split(value, '"').at(1);
    if (!value.empty()) return words(value).front();
  }
  if (auto named = os::get_env("NVCC_CCBIN")) return named;
  return os::get_env("CUDAHOSTCXX");
}

}  // namespace

std::optional<Toolkit> read_toolkit(const std::string& prefix) {
  // Nothing runs this nvcc unasked, and the files tell the version without it.
  ToolRunner tools{std::chrono::seconds(3)};
  return read_toolkit(prefix, prefix + "/bin/nvcc" + os::program_ending, tools);
}

std::vector<Toolkit> find_toolkits(ToolRunner& tools) {
  std::vector<Toolkit> toolkits;
  std::set<std::string> seen;
  if (const auto nvcc = os::find_program("nvcc")) {
    std::string real = os::real_path(*nvcc).value_or(*nvcc);
    if (file_name(real) != std::string("nvcc") + os::program_ending)
      real = *nvcc;  // A link to ccache.
    if (auto toolkit = read_toolkit(folder_of(folder_of(real)), *nvcc, tools)) {
      toolkit->active = toolkit->nvcc.has_value();
      seen.insert(*toolkit->path);
      toolkits.push_back(std::move(*toolkit));
    }
  }
  for (const std::string& prefix : usual_prefixes()) {
    const auto real = os::real_path(prefix);
    if (!real || !seen.insert(*real).second) continue;
    if (auto toolkit = read_toolkit(*real)) toolkits.push_back(std::move(*toolkit));
  }
  return toolkits;
}

std::optional<Compiler> find_host_compiler(ToolRunner& tools) {
  if (os::on_windows) return find_msvc(chosen_compiler(), tools);
  // nvcc looks in its own folder before PATH, and people link an older gcc there.
  const std::string nvcc = os::real_path(os::find_program("nvcc").value_or("")).value_or("");
  const std::string beside = folder_of(nvcc) + "/gcc";
  std::string name =
      chosen_compiler().value_or(!nvcc.empty() && os::is_executable(beside) ? beside : "gcc");
  if (os::is_directory(name)) name += "/gcc";
  const auto path = contains(name, "/") ? name : os::find_program(name);
  if (!path) return std::nullopt;
  const std::string banner =
      split(tools.output_of({*path, "--version"}).value_or(""), '\n').front();
  if (const auto clang = version_after(banner, "clang version"))
    return Compiler{"clang", *clang, path};
  if (const auto gcc = version_after(banner, ") ")) return Compiler{"gcc", *gcc, path};
  return std::nullopt;
}

}  // namespace gpucheck
