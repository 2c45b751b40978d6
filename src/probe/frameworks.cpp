#include "probe/frameworks.hpp"

#include <future>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "binary/fatbin.hpp"
#include "binary/identify.hpp"
#include "binary/owner.hpp"
#include "knowledge/packages.hpp"
#include "knowledge/tables.hpp"
#include "model/library_names.hpp"
#include "os/files.hpp"
#include "probe/distributions.hpp"
#include "probe/framework_loading.hpp"

namespace gpucheck {
namespace {

/// One framework's packages and files.
struct Installation {
  const Tables& tables;
  const FrameworkKind& kind;
  const PythonEnvironment& python;
  std::vector<Distribution> distributions;

  [[nodiscard]] std::optional<std::string> find(const std::string& pattern) const {
    const auto paths = find_in_sites(python, {pattern});
    return paths.empty() ? std::nullopt : std::optional(paths.front());
  }

  [[nodiscard]] std::optional<std::string> build_text() const {
    const auto path = kind.build_file ? find(*kind.build_file) : std::nullopt;
    return path ? os::read_file(*path) : std::nullopt;
  }
};

/// Of packages that write the same files, the one whose copy of the main binary is there now.
const Distribution* last_written(const Installation& installation, binary::Loader& loader) {
  const auto binaries = find_in_sites(installation.python, installation.kind.binaries);
  if (installation.distributions.size() < 2 || binaries.empty()) return nullptr;
  const std::string& path = binaries.front();
  const auto size = static_cast<std::int64_t>(loader.file(path).file.bytes().size());
  for (const Distribution& distribution : installation.distributions) {
    const auto relative = text_after(path, folder_of(distribution.record) + "/");
    if (relative && path.starts_with(folder_of(distribution.record)) &&
        binary::recorded_size(distribution.record, std::string(*relative)) == size) {
      return &distribution;
    }
  }
  return nullptr;
}

std::optional<Framework> from_packages(const Installation& installation, binary::Loader& loader) {
  std::vector<Package> packages;
  const Distribution* winner =
      installation.kind.cpu_by_default ? nullptr : last_written(installation, loader);
  for (const Distribution& distribution : installation.distributions) {
    if (winner == nullptr || winner == &distribution) packages.push_back(distribution.package);
  }
  auto found = frameworks_among(packages, installation.tables.frameworks);
  if (!found.empty()) return std::move(found.front());
  // A build in a source tree, or a folder on PYTHONPATH, has no record.
  if (!quoted_version(installation.build_text().value_or(""), "__version__")) return std::nullopt;
  return Framework{.name = installation.kind.name};
}

void read_metadata(const Installation& installation, Framework& framework) {
  for (const Distribution& distribution : installation.distributions) {
    if (distribution.package.name != framework.package) continue;
    const std::string file =
        distribution.record +
        (from_conda(distribution.package) && distribution.package.build ? "" : "/METADATA");
    if (!framework.built_cudnn)
      framework.built_cudnn = required_cudnn(os::read_file(file).value_or(""));
    // Uninstalling one of two packages that share a folder takes the other's files along.
    const std::string entry = installation.kind.module + "/__init__.py";
    if (!installation.find(entry) && binary::recorded_size(distribution.record, entry)) {
      framework.damaged_file = {.path = fmt::format("{}/{}", folder_of(distribution.record), entry),
                                .defect = "is gone"};
    }
  }
}

/// TensorFlow for Windows states versions as its DLLs' names do: "64_112" for 11.2.
std::optional<Version> stated_version(const std::optional<std::string>& text) {
  if (text && text->starts_with("64_")) return Version::parse(library_suffix("x" + *text + ".dll"));
  return Version::parse_prefix(text.value_or(""));
}

void read_build_file(const Installation& installation, Framework& framework) {
  const auto text = installation.build_text();
  if (!text) return;
  if (const auto version = quoted_version(*text, "__version__")) {
    framework.version = version;
    if (const auto tag = text_after(*version, "+")) framework.tag = *tag;
  }
  if (const auto cuda =
          stated_version(quoted_version(*text, installation.kind.cuda_key.value_or("cuda")))) {
    framework.built_cuda = cuda->first(2);
    framework.gpu_build = framework.gpu_build.value_or(true);
  }
  // A vendor's own build keeps the published one's metadata, but not always its cuDNN.
  const auto cudnn = stated_version(quoted_version(*text, "cudnn_version"));
  if (cudnn && !(framework.built_cudnn && framework.built_cudnn->agrees_with(*cudnn)))
    framework.built_cudnn = cudnn;
}

/// The names that a binary links outrank what any metadata says.
void read_kernels(const Installation& installation, Framework& framework, binary::Loader& loader) {
  for (const std::string& path : find_in_sites(installation.python, installation.kind.kernels)) {
    const binary::BinaryFile& file = loader.file(path);
    if (framework.device_code.empty()) framework.device_code = binary::list_device_code(file);
    for (const std::string& soname : file.image.needed) {
      const auto cuda = cuda_of_soname(soname);
      if (cuda && !(framework.built_cuda && framework.built_cuda->agrees_with(*cuda))) {
        framework.built_cuda = cuda;
      }
      const auto cudnn = Version::parse(library_suffix(soname));
      if (is_cudnn(soname) && cudnn &&
          !(framework.built_cudnn && framework.built_cudnn->agrees_with(*cudnn))) {
        framework.built_cudnn = cudnn;
      }
    }
  }
  if (!framework.built_cuda) framework.built_cuda = binary::cuda_of_ptx(framework.device_code);
  if (framework.built_cuda || !framework.device_code.empty()) framework.gpu_build = true;
}

void find_damage(const Installation& installation, Framework& framework, binary::Loader& loader) {
  for (const auto* patterns : {&installation.kind.kernels, &installation.kind.binaries}) {
    for (const std::string& path : find_in_sites(installation.python, *patterns)) {
      if (const auto defect = loader.file(path).image.library_defect()) {
        framework.damaged_file = {.path = path, .defect = defect};
      }
    }
  }
}

std::optional<Framework> read_framework(const Installation& installation, const Facts& facts) {
  binary::Loader loader(binary::search_environment_of(facts));
  const FrameworkKind& kind = installation.kind;
  auto framework = from_packages(installation, loader);
  if (!framework) return std::nullopt;
  framework->path = installation.find(kind.module);
  read_metadata(installation, *framework);
  if (framework->gpu_build == false) return framework;

  if (const auto cuda = cuda_of_tag(framework->tag.value_or(""))) framework->built_cuda = cuda;
  read_build_file(installation, *framework);
  read_kernels(installation, *framework, loader);
  find_damage(installation, *framework, loader);
  const bool has_kernels = !find_in_sites(installation.python, kind.kernels).empty();
  const bool would_say_so = kind.cpu_by_default || installation.build_text();
  if (!framework->gpu_build && !framework->damaged_file && would_say_so && !kind.kernels.empty()) {
    framework->gpu_build = false;
  }
  if (framework->gpu_build != false && (has_kernels || kind.kernels.empty())) {
    framework->dependencies = trace_loading(*framework, kind, facts, installation.tables, loader);
  }
  return framework;
}

}  // namespace

void probe_frameworks(Facts& facts, const Tables& all_tables) {
  if (!facts.python) return;
  const FrameworkTables& tables = all_tables.frameworks;
  const auto distributions = find_distributions(*facts.python, tables);
  std::vector<std::future<std::optional<Framework>>> results;
  results.reserve(tables.kinds.size());
  for (const FrameworkKind& kind : tables.kinds) {
    Installation installation{all_tables, kind, *facts.python};
    std::ranges::copy_if(distributions, std::back_inserter(installation.distributions),
                         [&](const Distribution& distribution) {
                           return tables.kind_of_package(distribution.package.name) == &kind;
                         });
    results.push_back(std::async(read_framework, std::move(installation), std::cref(facts)));
  }
  for (auto& result : results) {
    if (auto framework = result.get()) facts.frameworks.push_back(std::move(*framework));
  }
}

}  // namespace gpucheck
