#include "probe/packages/extension_files.hpp"

#include <map>

#include "base/strings.hpp"
#include "binary/bytes.hpp"
#include "binary/fatbin.hpp"
#include "binary/identify.hpp"
#include "binary/symbols.hpp"
#include "model/device_code.hpp"
#include "model/library_names.hpp"
#include "os/files.hpp"
#include "probe/python_dlls.hpp"

namespace gpucheck {
namespace {

using binary::LoadSimulation;

constexpr std::size_t missing_symbols_kept = 5;
constexpr std::size_t largest_text_searched = 16 * os::mebibyte;

/// _ZNK3c106SymInt6sym_neERKS0_ is in c10: after "_Z" come capitals, then a length and a name.
bool in_namespace(std::string_view symbol, const std::vector<std::string>& namespaces) {
  if (!symbol.starts_with("_Z")) return false;
  symbol = binary::slice(symbol, symbol.find_first_not_of("ZNKROTVISHW", 1));
  return std::ranges::any_of(namespaces, [&](const std::string& name) {
    return symbol.starts_with(std::to_string(name.size()) + name);
  });
}

bool is_defined(std::string_view symbol, const ExtensionHost& host) {
  binary::Loader& loader = host.process.loader();
  const auto in_file = [&](const std::string& path) { return loader.defines(path, symbol); };
  return host.process.defines(symbol) || std::ranges::any_of(host.own_libraries, in_file);
}

void read_framework_symbols(const binary::Image& image, const ExtensionHost& host,
                            ExtensionFile& file) {
  bool old_strings = false;
  bool new_strings = false;
  for (const binary::Import& symbol : binary::imports(image)) {
    const bool cpp = image.is_pe ? symbol.name.starts_with('?') &&
                                       includes(host.framework->libraries, lower(symbol.library))
                                 : in_namespace(symbol.name, host.framework->namespaces);
    if (!cpp && !matches_any(host.framework->functions, symbol.name)) continue;
    file.uses = std::max(file.uses, cpp ? FrameworkInterface::cpp : FrameworkInterface::c);
    old_strings = old_strings || (cpp && contains(symbol.name, "RKSs"));
    new_strings = new_strings || contains(symbol.name, "cxx11");
    if (file.missing_symbols.size() < missing_symbols_kept && !is_defined(symbol.name, host))
      file.missing_symbols.emplace_back(symbol.name);
  }
  if (old_strings && !new_strings) file.uses = FrameworkInterface::cpp_old_abi;
}

/// The numbered CUDA libraries that a file's text names, by stem. Those of one stem are tried in
/// turn.
std::map<std::string, std::vector<std::string>> libraries_named_in(const binary::Image& image) {
  std::map<std::string, std::vector<std::string>> named;
  const std::string_view text = image.constants();
  if (text.size() > largest_text_searched) return named;
  const std::string_view marker = image.is_pe ? ".dll" : ".so.";
  for (auto at = text.find(marker); at != std::string_view::npos; at = text.find(marker, at + 1)) {
    constexpr std::size_t longest_stem = 20;
    const std::size_t from = at - std::min(at, longest_stem);
    const std::size_t zero = text.substr(from, at - from).rfind('\0');
    if (zero == std::string_view::npos) continue;
    const std::string name(binary::text_at(text, from + zero + 1, 2 * longest_stem));
    if (is_cuda_library(name) && !is_driver_library(name) && cuda_of_soname(name))
      add_once(named[library_stem(name)], name);
  }
  return named;
}

void open_at_run_time(const std::string& path, const binary::Image& image,
                      const ExtensionHost& host) {
  auto wanted = libraries_named_in(image);
  for (const std::string& soname : host.opens) wanted.try_emplace(library_stem(soname), 1, soname);
  for (const auto& [stem, sonames] : wanted) {
    const auto opens = [&](const std::string& name) { return host.process.try_open(name, path); };
    if (std::ranges::none_of(sonames, opens)) host.process.open(sonames.front(), path);
  }
}

/// Python's rules are known only for a module whose package leaves them alone. Any other file is
/// given every folder that packages commonly use: its own, CUDA_PATH's and PATH.
void allow_for_own_search(const std::string& path, const ExtensionHost& host) {
  if (!is_dll(path) || (path.ends_with(".pyd") && !host.adds_dll_folders)) return;
  binary::DllSettings& settings = host.process.dll_settings();
  settings.call = binary::DllCall::beside_file;
  append(settings.ahead, cuda_path_folders());
  append(settings.ahead, settings.added);
}

}  // namespace

const FrameworkKind* linked_framework(const binary::Image& image, const FrameworkTables& tables) {
  const auto found = std::ranges::find_if(tables.kinds, [&](const FrameworkKind& kind) {
    return std::ranges::find_first_of(image.needed, kind.libraries) != image.needed.end();
  });
  return found == tables.kinds.end() ? nullptr : &*found;
}

bool carries_or_needs_cuda(const binary::Image& image) {
  return !image.own_fatbin().empty() || std::ranges::any_of(image.needed, is_cuda_library);
}

ExtensionFile read_extension_file(const std::string& path, const ExtensionHost& host) {
  LoadSimulation& process = host.process;
  const binary::BinaryFile& opened = process.loader().file(path);
  const binary::Image& image = opened.image;
  ExtensionFile file{.binary = {.path = path, .defect = image.defect},
                     .size = static_cast<std::int64_t>(opened.file.bytes().size())};
  if (image.defect) return file;
  file.binary.device_code = binary::list_own_device_code(opened);
  file.binary.cuda = binary::cuda_of_binary(image, file.binary.device_code);

  const bool had_cudnn = std::ranges::any_of(
      process.objects(),
      [](const LoadSimulation::Object& object) { return is_cudnn(object.path); });
  const LoadSimulation::Mark start = process.mark();
  const binary::DllSettings pythons = process.dll_settings();
  allow_for_own_search(path, host);
  process.open(path);
  process.dll_settings().call = binary::DllCall::plain;
  if (!with_kernels(file.binary.device_code).empty() &&
      std::ranges::none_of(image.needed,
                           [](const auto& name) { return cuda_of_soname(name).has_value(); })) {
    open_at_run_time(path, image, host);
  }
  process.open_late_libraries(start);
  if (host.framework != nullptr) read_framework_symbols(image, host, file);
  file.binary.dependencies = process.dependencies(host.directories, start);
  // The cuDNN that the framework loaded is judged with the framework.
  std::erase_if(file.binary.dependencies, [&](const Dependency& item) {
    return had_cudnn && is_cudnn(item.soname) && item.loads && item.missing_symbols.empty();
  });
  process.return_to(start);
  process.dll_settings() = pythons;
  opened.file.release_pages();
  return file;
}

}  // namespace gpucheck
