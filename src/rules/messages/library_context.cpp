#include <array>
#include <cctype>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/packages.hpp"
#include "rules/messages/message_context.hpp"

namespace gpucheck {
namespace {

struct SymbolStart {
  std::string_view start;
  std::string_view owner;
};

// A C++ name starts with the length of its namespace, once _ZN and the like are taken off.
constexpr auto symbol_starts = std::to_array<SymbolStart>({
    {"3c10", "torch"},
    {"2at", "torch"},
    {"5torch", "torch"},
    {"6caffe2", "torch"},
    {"4c10d", "torch"},
    {"THP", "torch"},
    {"aoti_torch", "torch"},
    {"torch_", "torch"},
    {"8pybind116detail11type_casterIN2at", "torch"},
    {"10tensorflow", "tensorflow"},
    {"3tsl", "tensorflow"},
    {"TF_", "tensorflow"},
    {"Py", "python"},
    {"_Py", "python"},
    {"St", "c++"},
    {"__cxa", "c++"},
    {"__nvJitLink", "cuda"},
    {"__cuda", "cuda"},
    {"5cudnn", "cuda"},
});

/// "torch", "tensorflow", "python", "c++", "driver" or "cuda".
std::optional<std::string_view> owner_of(std::string_view symbol) {
  if (symbol.starts_with("_Z")) {
    symbol.remove_prefix(std::min(symbol.find_first_not_of("_ZNKTVI"), symbol.size()));
  }
  for (const auto& [start, owner] : symbol_starts) {
    if (symbol.starts_with(start)) return owner;
  }
  for (const CudaLibrary& library : cuda_libraries()) {
    const std::size_t length = library.symbol_prefix.size();
    if (symbol.size() > length && symbol.starts_with(library.symbol_prefix) &&
        std::isupper(static_cast<unsigned char>(symbol[length])) != 0)
      return library.wheel.empty() ? "driver" : "cuda";
  }
  if (contains(symbol, "cudnn") || contains(symbol, "cublas")) return "cuda";
  return std::nullopt;
}

void add_wheel(const CudaLibrary& library, const std::optional<Version>& cuda, Terms& context) {
  const auto component = text_after(library.wheel, "nvidia-");
  if (!component) return;
  context.set(Term::component, std::string(*component));
  const bool dll = is_dll(context.text(Term::file));
  const std::string folder = wheel_folder(library, first_cuda_with_wheels, dll);
  if (!library.of_toolkit()) context.set(Term::wheel_directory, folder);
  if (!cuda || cuda->major() < first_cuda_with_wheels) return;
  const std::string wheel = wheel_name(library, cuda->major());
  context.set(Term::wheel, wheel);
  context.set(Term::wheel_directory, wheel_folder(library, cuda->major(), dll));
}

void add_file(const CudaTables& tables, Terms& context) {
  const std::string path = context.text(Term::file);
  const std::string file = path.substr(path.find_last_of("/\\") + 1);
  const bool dll = lower(file).ends_with(".dll");
  context.set(Term::file, file);
  context.flag(Term::windows, dll);
  if (!dll && contains(path, "/")) context.set(Term::folder, folder_of(path));
  const std::string stem = library_stem(file);
  context.set(Term::library, stem);
  context.flag(Term::torch_library, stem == "torch_cuda" || stem == "c10_cuda");
  // An extension module belongs to the package that it lies in, or is named after it.
  if (const auto package = package_in_path(path)) {
    context.set(Term::package, *package);
  } else if (stem.empty() && !file.starts_with('_')) {
    context.set(Term::package, file.substr(0, file.find('.')));
  }
  const CudaLibrary* library = cuda_library(stem);
  if (library == nullptr) return;
  context.flag(Term::cuda_library, true);
  context.flag(Term::driver_library, library->wheel.empty());
  context.flag(Term::tensorrt_library, library->wheel == "tensorrt");
  context.set(Term::suffix, library_suffix(file));
  context.state(Term::needs_cuda, tables.cuda_of_library(file));
  add_wheel(*library, context.version(Term::needs_cuda), context);
  if (const auto number = context.version(Term::suffix); number && is_cudnn(file)) {
    context.state(Term::needs_cudnn, number->first(1));
    // cuDNN tries its full version first, but the soname is what it can accept.
    if (!dll) context.set(Term::file, fmt::format("lib{}.so.{}", stem, number->major()));
  }
}

void add_symbol(Terms& context) {
  const std::string symbol = context.text(Term::symbol);
  if (const auto owner = owner_of(symbol)) context.set(Term::symbol_of, std::string(*owner));
  context.flag(Term::cuda_symbol, contains(symbol, "cudnn") || contains(symbol, "cublas") ||
                                      symbol.starts_with("nccl"));
  if (const auto release = nvjitlink_release_of(symbol)) context.set(Term::jitlink, release->str());
}

void add_supplier(const MessageTables& tables, Terms& context) {
  const std::string module = context.text(Term::module);
  const Supplier* row =
      tables.supplier(module.empty() ? context.text(Term::library) : split(module, '.').front());
  const auto give = [&](Term term, const std::optional<std::string>& value) {
    if (value) context.set(term, *value);
  };
  if (row != nullptr) {
    give(Term::apt, row->apt);
    give(Term::dnf, row->dnf);
    give(Term::pypi, row->pypi);
    give(Term::note, row->note);
  }
  const std::string package = context.text(Term::package);
  context.values.erase(to_name(Term::package));
  // It goes into commands, where it must not be an option.
  if (package.empty() || std::isalpha(static_cast<unsigned char>(package.front())) == 0) return;
  const Supplier* owner = tables.supplier(package);
  const bool listed = owner != nullptr && owner->pypi;
  context.set(Term::package, listed ? *owner->pypi : normalise_package_name(package));
  context.flag(Term::known_package, listed);
}

}  // namespace

void add_library_context(const Tables& tables, Terms& context) {
  if (context.has(Term::file)) add_file(tables.cuda, context);
  add_symbol(context);
  add_supplier(tables.messages, context);
}

}  // namespace gpucheck
