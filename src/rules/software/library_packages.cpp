#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/packages.hpp"
#include "knowledge/support.hpp"
#include "rules/fixes.hpp"
#include "rules/software/library_fixes.hpp"

namespace gpucheck {
namespace {

std::optional<Version> cuda_for(const std::vector<std::string>& sonames, const Consumer& consumer,
                                const CudaTables& tables) {
  for (const std::string& soname : sonames) {
    if (auto cuda = cuda_of_soname(soname)) return cuda;
  }
  if (consumer.cuda) return consumer.cuda;
  for (const std::string& soname : sonames) {
    if (const auto cuda = tables.cuda_of_library(soname)) return cuda->first(1);
  }
  return std::nullopt;
}

struct Packages {
  Install wheels;
  Install conda{.from = Repository::conda};
  std::vector<std::string> apt;
  std::vector<std::string> wheel_folders;
  std::vector<std::string> installers;  ///< What NVIDIA offers for Windows.
};

void add_spec(Install& install, PackageSpec spec) {
  if (!includes_by(install.packages, spec.name, &PackageSpec::name))
    install.packages.push_back(std::move(spec));
}

std::string apt_package(const CudaLibrary& library, int major, const Version& cuda) {
  if (library.of_toolkit()) return fmt::format("{}-{}-{}", library.apt, cuda.major(), cuda.minor());
  if (library.stem == "cudnn" && major >= 9)
    return fmt::format("libcudnn{}-cuda-{}", major, cuda.major());
  if (library.stem == "nvshmem_host")
    return fmt::format("libnvshmem{}-cuda-{}", major, cuda.major());
  if (library.stem == "nvinfer_plugin") return fmt::format("libnvinfer-plugin{}", major);
  if (library.stem == "nvonnxparser") return fmt::format("libnvonnxparsers{}", major);
  return fmt::format("lib{}{}", lower(library.stem), major);
}

std::string installer_of(const CudaLibrary& library, int major, const Version& cuda) {
  const Version series = cuda.major() < 11 ? cuda : cuda.first(1);
  if (library.of_toolkit()) return fmt::format("the CUDA Toolkit {}", series);
  const std::string_view name = library.stem == "cudnn" ? "cuDNN" : library.wheel;
  return fmt::format("{}{} for CUDA {}", name, major == 0 ? "" : fmt::format(" {}", major), series);
}

void add_packages(const std::string& soname, const Version& cuda, Packages& packages) {
  const CudaLibrary& library = *cuda_library(library_stem(soname));
  const int major = Version::parse(library_suffix(soname)).value_or(Version()).major();
  const auto pin = major == 0 ? std::nullopt : std::optional(fmt::format("{}.*", major));
  const std::string wheel = wheel_name(library, cuda.major());
  // The tag of a toolkit's wheel settles its major.
  add_spec(packages.wheels,
           {wheel, library.of_toolkit() && wheel != library.wheel ? std::nullopt : pin});
  if (library.of_toolkit()) {
    add_spec(packages.conda, {std::string(cuda.major() < 12 ? "cudatoolkit" : library.conda)});
  } else if (!library.conda.empty()) {
    add_spec(packages.conda, {std::string(library.conda), pin});
  }
  add_once(packages.wheel_folders, wheel_folder(library, cuda.major(), is_dll(soname)));
  if (is_dll(soname)) add_once(packages.installers, installer_of(library, major, cuda));
  add_once(packages.apt, apt_package(library, major, cuda));
}

// A bare major stands for its newest release that the driver supports in full.
Version release_of(const Version& cuda, const Facts& facts, const CudaTables& tables) {
  if (cuda.size() > 1) return cuda.first(2);
  const auto level = driver_cuda(facts, tables);
  if (level && level->major() == cuda.major()) return tables.release_within(*level);
  Version newest{cuda.major(), 0};
  for (const CudaRelease& row : tables.releases) {
    if (row.cuda.major() == cuda.major() && row.linux_driver) newest = row.cuda;
  }
  return newest;
}

Steps install_packages(Packages packages, const Version& cuda, const Consumer& consumer,
                       const Facts& facts) {
  const bool conda =
      facts.python && facts.python->kind == EnvironmentKind::conda &&
      std::ranges::none_of(facts.python->packages, [](const Package& package) {
        return package.name.starts_with("nvidia-") && package.installer != Installer::conda;
      });
  if (consumer.python && conda && !packages.conda.packages.empty()) {
    // Within a major, the minor that the environment has will do.
    add_spec(packages.conda,
             {"cuda-version", cuda.major() < 11 ? cuda.str() : fmt::format("{}.*", cuda.major())});
    return {packages.conda};
  }
  if (consumer.python && cuda.major() >= first_cuda_with_wheels) {
    if (!consumer.unsearched_site) return {packages.wheels};
    for (std::string& folder : packages.wheel_folders)
      folder = fmt::format("{}/{}", *consumer.unsearched_site, folder);
    return {packages.wheels, search_first(packages.wheel_folders)};
  }
  if (!packages.installers.empty()) {
    return {Advice{fmt::format("install {}, and put the folders with the DLLs on PATH",
                               join(packages.installers, " and "))}};
  }
  const std::string distribution = facts.host.distribution.value_or("");
  if (!distribution.starts_with("Ubuntu") && !distribution.starts_with("Debian")) {
    return {Advice{"install from NVIDIA's CUDA repository: " + join(packages.apt, " ")}};
  }
  packages.apt.insert(packages.apt.begin(), {"apt", "install"});
  return {Advice{"from NVIDIA's CUDA repository:"}, Run{packages.apt, true}};
}

bool comes_in_packages(const std::string& soname) {
  return is_cuda_library(soname) && !is_driver_library(soname);
}

Repository repository_of(const LibraryFile& file) {
  return file.installer == Installer::conda ? Repository::conda : Repository::pypi;
}

}  // namespace

Action reinstall(const LibraryFile& file, const Facts& facts) {
  if (!file.package) {
    return Advice{fmt::format("reinstall or remove what put {} in {}", file_name(file.path),
                              folder_of(file.path))};
  }
  Install install{.packages = {{*file.package}}, .from = repository_of(file), .reinstall = true};
  if (install.from == Repository::conda) return install;
  install.without_dependencies = true;
  // Unpinned, pip would fetch the newest release, which the framework may not accept.
  if (const Package* package = find_package(packages_of(facts), *file.package))
    install.packages.front().exactly = package->version;
  return install;
}

Diagnosis damaged_library(const LibraryFile& file, const Facts& facts) {
  return {.code = Code::library_corrupt,
          .subject = the_file(file.path),
          .title = fmt::format("{} {}", file.path, file.defect.value_or("is damaged")),
          .fix = {reinstall(file, facts)}};
}

Steps install_libraries(const std::vector<std::string>& sonames, const Consumer& consumer,
                        const Facts& facts, const CudaTables& tables) {
  const auto cuda = cuda_for(sonames, consumer, tables);
  const Version release = release_of(cuda.value_or(Version()), facts, tables);
  Packages packages;
  std::vector<std::string> others;
  for (const std::string& soname : sonames) {
    if (cuda && comes_in_packages(soname)) {
      add_packages(soname, release, packages);
    } else {
      others.push_back(soname);
    }
  }
  Steps fix;
  if (!packages.apt.empty()) fix = install_packages(std::move(packages), release, consumer, facts);
  if (!others.empty() && is_dll(others.front())) {
    append(fix, install_other_dlls(others, facts));
  } else if (!others.empty()) {
    fix.emplace_back(Advice{fmt::format("install what provides {}, or put its folder on {}",
                                        join(others, ", "), search_path_name(facts))});
  }
  return fix;
}

Steps restore_libraries(const std::vector<std::string>& sonames, const Consumer& consumer,
                        const Facts& facts, const CudaTables& tables) {
  if (consumer.pinned_libraries.empty() || !std::ranges::all_of(sonames, comes_in_packages)) {
    return install_libraries(sonames, consumer, facts, tables);
  }
  // pip would call a package whose files were deleted already installed.
  Install emptied{.reinstall = true, .without_dependencies = true};
  for (const Wheel& wheel : wheels_among(packages_of(facts))) {
    const bool holds_one = std::ranges::any_of(sonames, [&](const std::string& soname) {
      return cuda_library(library_stem(soname))->wheel == "nvidia-" + wheel.component &&
             !(is_cudnn(soname) && library_suffix(soname) != std::to_string(wheel.version.major()));
    });
    if (holds_one && wheel.cuda_major == consumer.cuda->major())
      add_spec(emptied, {wheel.package->name, wheel.package->version});
  }
  Steps fix = consumer.pinned_libraries;
  if (!emptied.packages.empty()) fix.emplace(fix.begin(), emptied);
  return fix;
}

Action upgrade_library(const LibraryFile& file, const std::optional<Version>& minimum) {
  if (!file.package) {
    return Advice{fmt::format("replace {} with {}", file.path,
                              minimum ? minimum->str() + " or newer" : "a newer release")};
  }
  PackageSpec spec{.name = *file.package, .at_least = minimum};
  if (minimum) spec.below = Version{minimum->major() + 1};
  return Install{.packages = {spec}, .from = repository_of(file), .upgrade = true};
}

}  // namespace gpucheck
