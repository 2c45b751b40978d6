#include "model/library_names.hpp"

#include <algorithm>
#include <array>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "model/vocabulary.hpp"

namespace gpucheck {
namespace {

constexpr auto libraries = std::to_array<CudaLibrary>({
    {"cuda", "cu", "", "", ""},
    {"nvidia-ml", "nvml", "", "", ""},
    {"nvcuvid", "cuvid", "", "", ""},
    {"cudart", "cuda", "nvidia-cuda-runtime", "cuda-cudart", "cuda-cudart"},
    {"cublas", "cublas", "nvidia-cublas", "libcublas", "libcublas"},
    {"cublasLt", "cublasLt", "nvidia-cublas", "libcublas", "libcublas"},
    {"nvblas", "nvblas", "nvidia-cublas", "libcublas", "libcublas"},
    {"cufft", "cufft", "nvidia-cufft", "libcufft", "libcufft"},
    {"cufftw", "fftw", "nvidia-cufft", "libcufft", "libcufft"},
    {"curand", "curand", "nvidia-curand", "libcurand", "libcurand"},
    {"cusolver", "cusolver", "nvidia-cusolver", "libcusolver", "libcusolver"},
    {"cusolverMg", "cusolverMg", "nvidia-cusolver", "libcusolver", "libcusolver"},
    {"cusparse", "cusparse", "nvidia-cusparse", "libcusparse", "libcusparse"},
    {"nvrtc", "nvrtc", "nvidia-cuda-nvrtc", "cuda-nvrtc", "cuda-nvrtc"},
    {"nvrtc-builtins", "nvrtcBuiltins", "nvidia-cuda-nvrtc", "cuda-nvrtc", "cuda-nvrtc"},
    {"nvJitLink", "nvJitLink", "nvidia-nvjitlink", "libnvjitlink", "libnvjitlink"},
    {"nvfatbin", "nvFatbin", "nvidia-nvfatbin", "libnvfatbin", "libnvfatbin"},
    {"cupti", "cupti", "nvidia-cuda-cupti", "cuda-cupti", "cuda-cupti"},
    {"nvToolsExt", "nvtx", "nvidia-nvtx", "cuda-nvtx", "cuda-nvtx"},
    {"cufile", "cuFile", "nvidia-cufile", "libcufile", "libcufile"},
    {"nvjpeg", "nvjpeg", "nvidia-nvjpeg", "libnvjpeg", "libnvjpeg"},
    {"npp", "npp", "nvidia-npp", "libnpp", "libnpp"},
    {"cudnn", "cudnn", "nvidia-cudnn", "cudnn", ""},
    {"nccl", "nccl", "nvidia-nccl", "nccl", ""},
    {"cusparseLt", "cusparseLt", "nvidia-cusparselt", "cusparselt", ""},
    {"nvshmem_host", "nvshmem", "nvidia-nvshmem", "libnvshmem3", ""},
    {"cutensor", "cutensor", "cutensor", "cutensor", ""},
    {"nvinfer", "createInfer", "tensorrt", "", ""},
    {"nvinfer_plugin", "initLibNvInfer", "tensorrt", "", ""},
    {"nvonnxparser", "createNvOnnx", "tensorrt", "", ""},
});

constexpr std::array cudnn_parts{"graph", "ops", "cnn", "adv", "heuristic", "engines", "ext"};
constexpr std::size_t auditwheel_hash_size = 8;

std::string_view family_of(std::string_view stem) {
  if (stem == "nppc" || stem == "npps" || stem.starts_with("nppi")) return "npp";
  if (stem == "cutensorMg") return "cutensor";
  if (!stem.starts_with("cudnn_")) return stem;
  const std::string_view part = stem.substr(stem.find('_') + 1);
  return includes(cudnn_parts, part.substr(0, part.find('_'))) ? "cudnn" : stem;
}

// Other libraries, such as cuFFT and cuRAND, number their sonames on their own.
constexpr std::array numbered_like_cuda{"cudart",   "cublas",    "nvrtc", "nvrtc-builtins",
                                        "cublasLt", "nvJitLink", "cupti", "npp"};

constexpr std::array visual_cpp_runtime{"msvcp1", "vcruntime1", "concrt1", "vcomp1", "msvcr1"};

// Windows ignores case, and import tables spell one DLL in several ways.
std::string as_nvidia_spells(const std::string& stem) {
  const auto* known = std::ranges::find_if(
      libraries, [&](const CudaLibrary& library) { return lower(library.stem) == stem; });
  return known == libraries.end() ? stem : std::string(known->stem);
}

/// cublasLt64_12.dll is libcublasLt.so.12, and cudart64_110.dll is libcudart.so.11.0.
std::string in_elf_style(std::string_view path) {
  std::string name = file_name(path);
  if (!is_dll(name) || name.ends_with(".pyd")) return name;
  name = lower(name.substr(0, name.size() - 4));
  if (name == "nvcuda") return "libcuda.so";
  if (name == "nvml") return "libnvidia-ml.so";
  if (name == "cuda") return {};
  const auto bits = name.find("64_");
  const auto end = bits != std::string::npos ? bits : name.find_last_not_of("0123456789_") + 1;
  const std::string stem = as_nvidia_spells(name.substr(0, end));
  const auto numbers = text_after(std::string_view(name).substr(end), "_");
  if (!numbers) return fmt::format("lib{}.so", stem);
  std::string digits = split(*numbers, '_').front();
  const bool has_minor = digits.size() == 3 || (digits.size() == 2 && digits.front() >= '6');
  if (has_minor) digits.insert(digits.size() - 1, ".");
  return fmt::format("lib{}.so.{}", stem, digits);
}

std::string how_found(const std::string& rule) {
  if (rule == FoundBy::search_path || rule == FoundBy::path_variable) return "on " + rule;
  if (rule == FoundBy::cache) return "in the loader's cache";
  if (rule == FoundBy::default_folder) return "in a default folder";
  if (rule == FoundBy::path) return "by its path";
  if (rule == FoundBy::own_folder) return "beside the file that is opened";
  if (rule == FoundBy::program_folder) return "beside the program";
  if (rule == FoundBy::added_folder) return "in a folder that the program adds";
  if (rule == FoundBy::system_folder) return "in a folder of Windows";
  if (rule == FoundBy::current_folder) return "in the current folder";
  return rule == FoundBy::preloaded ? rule : "by " + rule;
}

}  // namespace

std::string library_stem(std::string_view path) {
  const std::string file = in_elf_style(path);
  const std::string_view name = file;
  const auto end = name.ends_with(".so") ? name.size() - 3 : name.find(".so.");
  if (!name.starts_with("lib") || end == std::string_view::npos) return {};
  const std::string_view stem = name.substr(3, end - 3);
  const auto dash = stem.find_last_of("-.");
  const bool hashed =
      dash != std::string_view::npos && stem.size() - dash - 1 == auditwheel_hash_size &&
      stem.find_first_not_of("0123456789abcdef", dash + 1) == std::string_view::npos;
  return std::string(hashed ? stem.substr(0, dash) : stem);
}

std::string library_suffix(std::string_view path) {
  return std::string(text_after(in_elf_style(path), ".so.").value_or(""));
}

std::optional<Version> cuda_of_soname(std::string_view soname) {
  const std::string stem = library_stem(soname);
  const auto number = Version::parse(library_suffix(soname));
  // CUPTI's files are named after years, and libcublas.so.10 serves both 10.1 and 10.2.
  if (!number || number->major() > 99 || !includes(numbered_like_cuda, family_of(stem)))
    return std::nullopt;
  return number->first(number->major() < 10 || (number->major() == 10 && stem == "cudart") ? 2 : 1);
}

const CudaLibrary* cuda_library(std::string_view stem) {
  const auto* found = std::ranges::find(libraries, family_of(stem), &CudaLibrary::stem);
  return found == libraries.end() ? nullptr : found;
}

std::span<const CudaLibrary> cuda_libraries() { return libraries; }

std::optional<Version> nvjitlink_release_of(std::string_view symbol) {
  const auto parts = split(symbol, '_');
  if (!symbol.starts_with("__nvJitLink") || parts.size() < 5) return std::nullopt;
  return Version::parse(parts[3] + "." + parts[4]);
}

bool is_cuda_library(std::string_view name) { return cuda_library(library_stem(name)) != nullptr; }

bool is_cudnn(std::string_view name) { return family_of(library_stem(name)) == "cudnn"; }

bool is_driver_library(std::string_view name) {
  const std::string stem = library_stem(name);
  const CudaLibrary* library = cuda_library(stem);
  return stem.starts_with("nvidia-") || (library != nullptr && library->wheel.empty());
}

bool is_dll(std::string_view name) {
  const std::string ending =
      lower(name.substr(name.size() - std::min<std::size_t>(name.size(), 4)));
  return ending == ".dll" || ending == ".pyd";
}

std::string dll_name(std::string_view soname) {
  const std::string stem = library_stem(soname);
  if (stem == "cuda") return "nvcuda.dll";
  if (stem == "nvidia-ml") return "nvml.dll";
  const Version number = Version::parse(library_suffix(soname)).value_or(Version());
  const std::string release = fmt::format("{}{}", number.major(), number.minor());
  if (stem == "nvJitLink") return fmt::format("nvJitLink_{}_0.dll", release);
  if (stem == "nvrtc")
    return fmt::format("nvrtc64_{}{}.dll", release, number.major() < 10 ? "" : "_0");
  return fmt::format("{}64_{}.dll", stem, number.size() > 1 ? release : number.str());
}

std::string dll_spelling(std::string_view name) {
  const std::string nvidias = is_cuda_library(name) ? dll_name(name) : "";
  return lower(nvidias) == lower(name) ? nvidias : lower(name);
}

bool is_visual_cpp_runtime(std::string_view name) {
  const std::string file = lower(file_name(name));
  return is_dll(file) && std::ranges::any_of(visual_cpp_runtime, [&](const char* start) {
           return file.starts_with(start);
         });
}

bool found_on_search_path(const LibraryFile& file) {
  return file.found_by == FoundBy::search_path || file.found_by == FoundBy::path_variable;
}

std::string describe_copy(const LibraryFile& file) {
  std::string text = file.path;
  if (file.version) text += " " + file.version->str();
  if (file.cuda && is_cudnn(file.path)) text += fmt::format(" for CUDA {}", *file.cuda);
  if (file.package) text += ", from " + *file.package;
  if (file.found_by) text += ", " + how_found(*file.found_by);
  return text;
}

}  // namespace gpucheck
