#include <cctype>
#include <map>
#include <tuple>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/coverage.hpp"
#include "knowledge/packages.hpp"
#include "knowledge/support.hpp"
#include "model/library_names.hpp"
#include "rules/packages/extension_check.hpp"
#include "rules/system/environment.hpp"

namespace gpucheck {
namespace {

std::string without_numbers(std::string path) {
  std::erase_if(path, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return path;
}

/// 12.8 for libbitsandbytes_cuda128.so.
std::optional<Version> cuda_in_name(const ExtensionFile& file) {
  const std::string name = file_name(file.binary.path);
  const auto digits = text_after(name, "cuda").value_or("");
  return cuda_of_tag(fmt::format("cu{}", digits.substr(0, digits.find('.'))));
}

/// Its framework's own CUDA comes first, then the older ones of that major, then the newer.
int distance_from_framework(const ExtensionCheck& check, const ExtensionFile& file) {
  const auto own = cuda_in_name(file);
  if (!check.hint.picks_file_by_cuda || !own || check.framework == nullptr) return 0;
  const Version wanted = check.framework->built_cuda.value_or(*own);
  constexpr int far = 100;
  if (own->major() != wanted.major()) return 2 * far;
  const int older_by = wanted.minor() - own->minor();
  return older_by >= 0 ? older_by : far - older_by;
}

const ExtensionFile* file_numbered(const Extension& extension, const std::string& number) {
  const auto found = std::ranges::find_if(extension.files, [&](const ExtensionFile& file) {
    const std::string& path = file.binary.path;
    return path.substr(0, path.rfind('.')).ends_with("cuda" + number);
  });
  return found == extension.files.end() ? nullptr : &*found;
}

/// The least is best.
auto drawbacks(const ExtensionCheck& check, const ExtensionFile& file, const Device* gpu) {
  const CudaTables& tables = check.tables.cuda;
  const Binary& binary = file.binary;
  const bool too_new = binary.cuda && driver_runs(check.facts, tables, *binary.cuda) == false;
  const Coverage coverage = gpu == nullptr
                                ? Coverage{}
                                : coverage_of(binary.device_code, *gpu->compute_capability,
                                              driver_cuda(check.facts, tables), tables);
  return std::tuple(distance_from_framework(check, file), binary.defect.has_value(),
                    !file.missing_symbols.empty(),
                    std::ranges::count_if(binary.dependencies, is_unmet), too_new, coverage.reach,
                    !coverage.refused_ptx_isa);
}

}  // namespace

bool is_unmet(const Dependency& dependency) {
  return !is_driver_library(dependency.soname) &&
         (!dependency.loads || dependency.loads->defect || !dependency.missing_symbols.empty());
}

bool is_for_one_release(const ExtensionCheck& check, const ExtensionFile& file) {
  if (check.kind == nullptr || file.named) return false;
  const std::string name = check.name_of(file);
  const auto rest = name.substr(std::min(name.rfind(check.kind->name), name.size()));
  const std::size_t digit = rest.find_first_of("0123456789");
  return digit != std::string::npos && digit <= check.kind->name.size() + 1;
}

std::optional<Diagnosis> check_file_variable(const ExtensionCheck& check) {
  const std::string name = check.hint.file_variable.value_or("");
  const auto value = variable(check.facts, name);
  if (!value) return std::nullopt;
  std::string why = "it has no file of that number";
  if (const ExtensionFile* file = file_numbered(check.extension, *value)) {
    const auto unmet = std::ranges::find_if(file->binary.dependencies, is_unmet);
    if (unmet == file->binary.dependencies.end()) return std::nullopt;
    why = fmt::format("{} cannot load {}", check.name_of(*file), unmet->soname);
  }
  return harmful_setting(name, *value,
                         fmt::format("stops {} from using the GPU", check.consumer.name), why);
}

ExtensionFiles choose_files(const ExtensionCheck& check, const Device* gpu) {
  std::map<std::string, ExtensionFiles> sets;
  for (const ExtensionFile& file : check.extension.files) {
    const std::string& path = file.binary.path;
    sets[file.named ? path : without_numbers(path)].push_back(&file);
  }
  const auto number = variable(check.facts, check.hint.file_variable.value_or(""));
  const ExtensionFile* selected = number ? file_numbered(check.extension, *number) : nullptr;
  const bool serves =
      selected != nullptr && std::ranges::none_of(selected->binary.dependencies, is_unmet);
  ExtensionFiles chosen;
  chosen.reserve(sets.size());
  for (const auto& [pattern, files] : sets) {
    const auto rank = [&](const ExtensionFile* file) { return drawbacks(check, *file, gpu); };
    chosen.push_back(serves && includes(files, selected) ? selected
                                                         : std::ranges::min(files, {}, rank));
  }
  std::ranges::stable_sort(chosen, std::greater{}, &ExtensionFile::size);
  return chosen;
}

}  // namespace gpucheck
