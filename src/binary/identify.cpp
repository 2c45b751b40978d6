#include "binary/identify.hpp"

#include <array>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "binary/bytes.hpp"
#include "binary/fatbin.hpp"
#include "binary/owner.hpp"
#include "binary/pe.hpp"
#include "binary/symbols.hpp"
#include "knowledge/cuda.hpp"
#include "model/library_names.hpp"
#include "os/files.hpp"

namespace gpucheck::binary {
namespace {

std::optional<Version> cudnn_version_symbol(const Image& image) {
  for (const Export& symbol : exports(image, "cudnn_")) {
    if (!symbol.name.ends_with("_version")) continue;
    const auto parts = read<std::array<std::uint8_t, 4>>(image.at_address(symbol.address), 0);
    if (parts && (*parts)[2] >= 8 && (*parts)[3] == 0) {
      return Version{(*parts)[2], (*parts)[1], (*parts)[0]};
    }
  }
  return std::nullopt;
}

std::optional<Version> nvjitlink_version(const Image& image) {
  constexpr std::string_view create = "__nvJitLinkCreate_";
  std::optional<Version> newest;
  for (const Export& symbol : exports(image, create)) {
    newest = std::max(newest, nvjitlink_release_of(symbol.name));
  }
  if (!newest) return std::nullopt;
  const auto rest = text_after(image.constants(), fmt::format(", V{}.", *newest));
  const auto patch = Version::parse_prefix(rest.value_or(""));
  return patch ? Version{newest->major(), newest->minor(), patch->major()} : newest;
}

// A sub-library of the same installation: the first of `stems` that lies beside the real file.
std::optional<std::string> sibling(const std::string& real_path,
                                   std::initializer_list<std::string_view> stems) {
  for (const std::string_view stem : stems) {
    const std::string soname = fmt::format("lib{}.so.{}", stem, library_suffix(real_path));
    const std::string path =
        fmt::format("{}/{}", folder_of(real_path), is_dll(real_path) ? dll_name(soname) : soname);
    if (os::is_file(path)) return path;
  }
  return std::nullopt;
}

std::optional<Version> cuda_of_needed(const Image& image) {
  for (const std::string& soname : image.needed) {
    if (auto cuda = cuda_of_soname(soname)) return cuda;
  }
  return std::nullopt;
}

std::optional<Version> dll_version(const std::string& path, const Image& image) {
  const auto resource = version_resource(image);
  if (!resource) return std::nullopt;
  const Version& number = resource->file_version;
  // NVIDIA's number for a driver is the last five digits of Windows': 32.0.15.6094 is 560.94.
  if (is_driver_library(path)) {
    const int digits = number.patch() % 10 * 10000 + number.part(3);
    if (digits < 10000) return std::nullopt;
    return Version::parse(fmt::format("{}.{:02}", digits / 100, digits % 100));
  }
  // The toolkit's DLLs are all numbered 6.14.11.N, and describe themselves truly.
  // cuDNN's were too until 8.9, but call themselves 6.5.0 whatever their release.
  if (number.first(2) == Version{6, 14})
    return is_cudnn(path) ? std::nullopt : version_after(resource->description, "Version");
  return number.major() == 0 ? std::nullopt : std::optional(number.first(3));
}

void identify_cudnn(const std::string& real_path, const Image& image, LibraryFile& library) {
  library.version = own_cudnn_version(real_path, image);
  if (!library.version && image.is_pe) {
    if (const auto path = sibling(real_path, {"cudnn_ops", "cudnn_ops_infer", "cudnn"}))
      library.version = dll_version(*path, BinaryFile(*path).image);
  } else if (!library.version) {
    if (const auto path = sibling(real_path, {"cudnn_graph", "cudnn_ops_infer"})) {
      library.version = cudnn_version_symbol(BinaryFile(*path).image);
    }
  }
  if (const auto number = Version::parse(library_suffix(real_path));
      !library.version && image.is_pe && number)
    library.version = number->first(1);
  // Only the PTX tells one CUDA's build from another's, and the ops library has the least of it.
  const BinaryFile ops(sibling(real_path, {"cudnn_ops", "cudnn_ops_infer"}).value_or(real_path));
  library.cuda = cuda_of_needed(ops.image);
  if (!library.cuda) library.cuda = cuda_of_ptx(parse_device_code(ops.image.own_fatbin()));
  // Some builds for Windows have no PTX at all.
  const auto compiled =
      library.cuda || !image.is_pe ? std::nullopt : cuda_of_cubin(ops.image.own_fatbin());
  if (compiled) library.cuda = cuda_series(*compiled);
}

void add_owner(const Owner& owner, LibraryFile& library) {
  library.package = owner.package;
  library.installer = owner.installer;
  if (!library.cuda && owner.cuda) library.cuda = cuda_series(*owner.cuda);
  if (library.version || !owner.version || library.defect) return;
  library.version = is_cudnn(library.path) ? owner.version->first(3) : owner.version;
}

}  // namespace

std::optional<Version> cuda_of_binary(const Image& image, const std::vector<DeviceCode>& code) {
  auto linked = cuda_of_soname(image.soname);
  if (!linked) linked = cuda_of_needed(image);
  auto compiled = cuda_of_cubin(image.own_fatbin());
  // PTX in other sections may have an old version on purpose, as in cuFFT.
  if (!compiled && !linked && !code.empty())
    compiled = cuda_of_ptx(parse_device_code(image.own_fatbin()));
  if (!linked) return compiled;
  return compiled && compiled->agrees_with(*linked) ? compiled : linked;
}

// A soname has one or two parts, and libcudart.so.11.0 serves every CUDA 11.
std::optional<Version> version_in_name(const std::string& path) {
  const std::string real_path = os::real_path(path).value_or(path);
  const auto version = Version::parse(library_suffix(real_path));
  constexpr int oldest_branch = 100;  // Jetson's driver is libcuda.so.1.1.
  if (version && is_driver_library(path) && version->major() < oldest_branch) return std::nullopt;
  return version && version->size() >= (is_driver_library(path) ? 2U : 3U) ? version : std::nullopt;
}

std::optional<Version> own_cudnn_version(const std::string& path, const Image& image) {
  if (image.is_pe) return dll_version(path, image);
  if (auto version = cudnn_version_symbol(image)) return version;
  return version_in_name(path);
}

LibraryFile identify_library(const std::string& path) {
  const BinaryFile file(path);
  const Image& image = file.image;
  const std::string real_path = os::real_path(path).value_or(path);
  const std::string soname = image.soname.empty() ? file_name(real_path) : image.soname;
  LibraryFile library{.path = path, .defect = image.library_defect()};
  if (!library.defect && is_cudnn(path)) {
    identify_cudnn(real_path, image, library);
  } else if (!library.defect) {
    library.version = image.is_pe ? dll_version(path, image) : version_in_name(real_path);
    if (!library.version && library_stem(path) == "nvJitLink") {
      library.version = nvjitlink_version(image);
    }
    library.cuda = cuda_of_soname(soname);
    if (!library.cuda) library.cuda = cuda_of_needed(image);
  }
  if (const auto owner = find_owner(real_path, file.file.bytes().size()))
    add_owner(*owner, library);
  if (!library.version && !library.defect && is_cuda_library(path) && !is_driver_library(path)) {
    const auto number = Version::parse(library_suffix(soname));
    if (number) library.version = number->first(1);
  }
  return library;
}

}  // namespace gpucheck::binary
