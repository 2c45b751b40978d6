#include "knowledge/packages.hpp"

#include <array>

#include "base/strings.hpp"
#include "model/vocabulary.hpp"

namespace gpucheck {
namespace {

constexpr int first_cuda_with_unsuffixed_wheels = 13;

/// NVIDIA's wheels that hold the compiler. The rest that matter hold a library.
constexpr std::array<std::string_view, 3> compiler_components{"cuda-nvcc", "nvvm", "cuda-crt"};
constexpr std::array<std::string_view, 17> conda_packages{
    "cudatoolkit", "cuda-toolkit", "cuda-version",  "cuda-cudart", "cuda-nvrtc",  "cuda-nvcc",
    "cudnn",       "libcudnn",     "libcublas",     "libcufft",    "libcusparse", "libnvjitlink",
    "cpuonly",     "pytorch-cuda", "pytorch-mutex", "libtorch",    "nccl"};

std::optional<Wheel> as_wheel(std::string_view name) {
  if (!name.starts_with("nvidia-")) return std::nullopt;
  Wheel wheel{.component = std::string(*text_after(name, "nvidia-")),
              .cuda_major = first_cuda_with_unsuffixed_wheels};
  const auto tag = tag_in_name(name);
  if (tag && name.ends_with(*tag)) {
    wheel.component.resize(wheel.component.size() -
                           std::min(wheel.component.size(), tag->size() + 1));
    wheel.cuda_major = cuda_of_tag(*tag)->major();
  }
  const bool holds_library =
      includes_by(cuda_libraries(), "nvidia-" + wheel.component, &CudaLibrary::wheel);
  if (!holds_library && !includes(compiler_components, wheel.component)) return std::nullopt;
  return wheel;
}

/// conda writes "py3.11_cuda12.1_cudnn9.1.0_0", "cuda126_generic_py311_h1_213" or "cpu_mkl_h2_100".
void read_conda_build(Framework& framework, std::string_view build) {
  for (const std::string& part : split(build, '_')) {
    if (part.starts_with("cudnn")) {
      const auto cudnn = version_after(part, "cudnn");
      framework.built_cudnn = cudnn && cudnn->major() < 20 ? cudnn : std::nullopt;
    } else if (part.starts_with("cuda") || part.starts_with("gpu")) {
      framework.gpu_build = true;
      framework.built_cuda = cuda_of_tag(part.substr(0, part.find("py")));
    } else if (part.starts_with("cpu")) {
      framework.gpu_build = false;
    }
  }
}

void read_local_tag(Framework& framework, std::string_view tag) {
  framework.tag = lower(tag);
  if (framework.tag->starts_with("cpu")) framework.gpu_build = false;
  if (const auto cudnn = version_after(tag, ".cudnn"); cudnn && cudnn->major() >= 70) {
    framework.built_cudnn = Version{cudnn->major() / 10, cudnn->major() % 10};
  }
}

Framework framework_of(const Package& package, const FrameworkKind& kind) {
  Framework framework{.name = kind.name,
                      .package = package.name,
                      .tag = tag_in_name(package.name),
                      .installer = package.installer};
  if (!package.version.empty()) framework.version = package.version;
  if (const auto local = text_after(package.version, "+")) read_local_tag(framework, *local);
  if (framework.tag && cuda_of_tag(*framework.tag)) framework.gpu_build = true;
  if (from_conda(package)) {
    framework.installer = to_name(Installer::conda);
    read_conda_build(framework, package.build.value_or(""));
  } else if (includes(kind.cpu_packages, package.name)) {
    framework.gpu_build = false;
  }
  return framework;
}

/// conda's record of a package says more than the one that pip sees.
const Package* most_telling(const std::vector<Package>& packages, const FrameworkKind& kind) {
  auto patterns = kind.packages;
  patterns.insert(patterns.end(), kind.cpu_packages.begin(), kind.cpu_packages.end());
  const Package* best = nullptr;
  for (const std::string& pattern : patterns) {
    for (const Package& package : packages) {
      if (!matches_pattern(pattern, package.name) || matches_any(kind.companions, package.name)) {
        continue;
      }
      const bool same_install = best != nullptr && best->version == package.version &&
                                !best->installer && !best->build && !tag_in_name(best->name) &&
                                from_conda(package);
      if (best == nullptr || same_install) best = &package;
    }
  }
  return best;
}

}  // namespace

std::string normalise_package_name(std::string_view name) {
  std::string result = lower(name);
  std::ranges::replace_if(
      result, [](char letter) { return letter == '_' || letter == '.'; }, '-');
  return result;
}

bool bears_on_cuda(std::string_view name, const FrameworkTables& tables) {
  return as_wheel(name) || includes(conda_packages, name) ||
         tables.kind_of_package(name) != nullptr ||
         std::ranges::any_of(tables.kinds, [&](const FrameworkKind& kind) {
           return matches_any(kind.companions, name);
         });
}

bool brings_nvidia_libraries(std::string_view name) {
  return as_wheel(name) || name == "cuda-toolkit" || name == "cudatoolkit" ||
         name == "cuda-pathfinder";
}

bool from_conda(const Package& package) {
  return package.build ? !package.build->starts_with("pypi")
                       : package.installer == Installer::conda;
}

const Package* find_package(const std::vector<Package>& packages, std::string_view name) {
  const auto found = std::ranges::find(packages, name, &Package::name);
  return found == packages.end() ? nullptr : &*found;
}

std::optional<Version> cuda_of_tag(std::string_view tag) {
  if (!tag.starts_with("cu")) return std::nullopt;
  const auto written = Version::parse_prefix(tag.substr(tag.starts_with("cuda") ? 4 : 2));
  if (!written) return std::nullopt;
  if (written->size() > 1) return written->first(2);
  // Without a dot, 92 is 9.2 and 128 is 12.8, but 12 is a major.
  const int number = written->major();
  return number < 50 ? Version{number} : Version{number / 10, number % 10};
}

std::optional<std::string> tag_in_name(std::string_view name) {
  for (const std::string& part : split(name, '-')) {
    if (!cuda_of_tag(part)) continue;
    const std::size_t end = part.find_last_of("0123456789") + 1;
    return part.ends_with('x') ? part : part.substr(0, end);
  }
  return std::nullopt;
}

std::optional<std::string> package_in_path(std::string_view path) {
  const auto rest = text_after(path, "-packages");
  if (!rest || rest->find_first_of("/\\") != 0) return std::nullopt;
  const std::string_view name = rest->substr(1, rest->find_first_of("/\\. \"'\n", 1) - 1);
  return name.empty() ? std::nullopt : std::optional(std::string(name));
}

std::string wheel_name(const CudaLibrary& library, int cuda_major) {
  const bool plain = library.of_toolkit() && cuda_major >= first_cuda_with_unsuffixed_wheels;
  return plain ? std::string(library.wheel) : fmt::format("{}-cu{}", library.wheel, cuda_major);
}

std::string wheel_folder(const CudaLibrary& library, int cuda_major, bool windows) {
  if (wheel_name(library, cuda_major) == library.wheel)
    return fmt::format("nvidia/cu{}/{}", cuda_major, windows ? "bin/x86_64" : "lib");
  if (library.wheel == "tensorrt") return "tensorrt_libs";
  std::string folder(library.wheel);
  std::ranges::replace(folder, '-', '_');
  if (folder.starts_with("nvidia_")) folder[folder.find('_')] = '/';
  return folder + (windows ? "/bin" : "/lib");
}

std::vector<Wheel> wheels_among(const std::vector<Package>& packages) {
  std::vector<Wheel> wheels;
  for (const Package& package : packages) {
    auto wheel = as_wheel(package.name);
    const auto version = Version::parse_prefix(package.version);
    // Before CUDA 13 the names without a suffix were empty placeholders, numbered 0.0.1.
    if (!wheel || (version && version->first(2) == Version{0, 0})) continue;
    wheel->package = &package;
    wheel->version = version.value_or(Version{});
    wheels.push_back(std::move(*wheel));
  }
  return wheels;
}

std::vector<Framework> frameworks_among(const std::vector<Package>& packages,
                                        const FrameworkTables& tables) {
  std::vector<Framework> frameworks;
  for (const FrameworkKind& kind : tables.kinds) {
    if (const Package* package = most_telling(packages, kind)) {
      frameworks.push_back(framework_of(*package, kind));
    }
  }
  return frameworks;
}

void apply_extras(Framework& framework, const FrameworkKind& kind, std::string_view extras) {
  if (framework.version && framework.version->starts_with('+')) framework.version.reset();
  std::string extra;
  for (const std::string& name : split(extras, ',')) {
    if (contains(name, "cuda") || name == "ctk") extra = name;
  }
  if (kind.cpu_by_default) {
    // JAX names its builds by extras, and "-local" or "_local" leaves the libraries to the system.
    if (extra.starts_with("cuda")) {
      framework.tag = extra == "cuda" ? "cuda12" : extra;
      framework.gpu_build = true;
    }
    if (!framework.tag) framework.gpu_build = false;
    if (framework.tag && (framework.package == kind.name || !extra.empty()))
      framework.with_wheels = !framework.tag->ends_with("local");
  }
  if (!extra.empty() && !extra.ends_with("local")) framework.with_wheels = true;
}

}  // namespace gpucheck
