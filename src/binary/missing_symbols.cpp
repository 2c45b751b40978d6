#include "binary/missing_symbols.hpp"

#include <algorithm>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "binary/symbols.hpp"
#include "model/library_names.hpp"

namespace gpucheck::binary {
namespace {

constexpr std::string_view version_marker = "version ";

// The loader accepts a library that was built with no versions at all.
bool has_version(const Image& image, std::string_view name) {
  const auto defined = version_definitions(image);
  return defined.empty() || includes(defined, name);
}

bool named_like(std::string_view symbol, std::string_view prefix) {
  if (symbol.starts_with("__")) symbol.remove_prefix(2);
  if (!symbol.starts_with(prefix) || symbol.size() == prefix.size()) return false;
  const char next = symbol[prefix.size()];
  return next >= 'A' && next <= 'Z';
}

// A symbol with no version names no library, but NVIDIA's start with their library's prefix.
std::string_view supplier_of(std::string_view symbol, const std::vector<std::string>& needed) {
  const CudaLibrary* best = nullptr;
  for (const CudaLibrary& library : cuda_libraries()) {
    if (named_like(symbol, library.symbol_prefix) &&
        (best == nullptr || library.symbol_prefix.size() > best->symbol_prefix.size())) {
      best = &library;
    }
  }
  if (best == nullptr) return {};
  const auto found = std::ranges::find_if(
      needed, [&](const std::string& name) { return cuda_library(library_stem(name)) == best; });
  return found == needed.end() ? std::string_view() : *found;
}

const LoadSimulation::Object* intact(const LoadSimulation& process, std::string_view soname) {
  const LoadSimulation::Object* object = process.loaded(std::string(soname));
  return object != nullptr && !object->file->image.defect ? object : nullptr;
}

std::map<std::string, std::vector<std::string>> missing_from_dlls(const LoadSimulation& process,
                                                                  const Image& image) {
  std::map<std::string, std::vector<std::string>> missing;
  std::string_view name;
  const LoadSimulation::Object* dll = nullptr;
  for (const Import& symbol : imports(image)) {
    if (symbol.library != name) {
      name = symbol.library;
      dll = intact(process, name);
      const bool of_windows = dll != nullptr && dll->rule == FoundBy::system_folder &&
                              !is_cuda_library(name) && !is_visual_cpp_runtime(name);
      if (of_windows) dll = nullptr;
    }
    if (dll != nullptr && !process.loader().defines(*dll->file, symbol.name))
      missing[dll_spelling(name)].emplace_back(symbol.name);
  }
  return missing;
}

}  // namespace

// Since Visual C++ 14.40 a std::mutex is constructed without a call, and an older runtime crashes
// when it locks one.
std::optional<Version> unmet_minimum(Loader& loader, const LoadSimulation::Object& user,
                                     const LoadSimulation::Object& library) {
  const Version minimum{14, 40};
  const Image& image = user.file->image;
  if (image.linker < minimum || lower(file_name(library.path)) != "msvcp140.dll")
    return std::nullopt;
  if (loader.identify(library.path).version.value_or(minimum) >= minimum) return std::nullopt;
  const auto symbols = imports(image);
  const bool at_risk = includes_by(symbols, "_Mtx_lock", &Import::name) &&
                       !includes_by(symbols, "_Mtx_init_in_situ", &Import::name);
  return at_risk ? std::optional(minimum) : std::nullopt;
}

std::map<std::string, std::vector<std::string>> missing_symbols(
    const LoadSimulation& process, const LoadSimulation::Object& object) {
  const Image& image = object.file->image;
  if (image.is_pe && object.rule == FoundBy::system_folder && !is_cuda_library(object.path))
    return {};
  if (image.is_pe) return missing_from_dlls(process, image);
  std::map<std::string, std::vector<std::string>> missing;
  for (const VersionNeed& need : version_needs(image)) {
    const LoadSimulation::Object* library = intact(process, need.library);
    if (library != nullptr && !need.weak && !has_version(library->file->image, need.name)) {
      missing[std::string(need.library)].push_back(std::string(version_marker).append(need.name));
    }
  }
  if (!std::ranges::any_of(image.needed, is_cuda_library)) return missing;
  for (const Import& symbol : imports(image)) {
    const auto soname =
        symbol.library.empty() ? supplier_of(symbol.name, image.needed) : symbol.library;
    if (soname.empty()) continue;
    const LoadSimulation::Object* library =
        is_cuda_library(soname) ? intact(process, soname) : nullptr;
    if (library == nullptr || process.loader().defines(*library->file, symbol.name)) continue;
    if (!process.defines(symbol.name)) {
      missing[std::string(soname)].emplace_back(symbol.name);
    }
  }
  return missing;
}

bool provides(Loader& loader, const std::string& path, const std::vector<std::string>& symbols) {
  return std::ranges::all_of(symbols, [&](std::string_view symbol) {
    if (!symbol.starts_with(version_marker)) return loader.defines(path, symbol);
    return has_version(loader.file(path).image, symbol.substr(version_marker.size()));
  });
}

}  // namespace gpucheck::binary
