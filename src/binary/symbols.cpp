#include "binary/symbols.hpp"

#include <map>

#include "binary/bytes.hpp"
#include "binary/elf_format.hpp"
#include "binary/pe.hpp"

namespace gpucheck::binary {
namespace {

// A version's index has 15 bits; the 16th hides the symbol.
constexpr std::uint16_t index_mask = 0x7fff;

// Visits the records of a list in which each holds the distance to the next.
template <class Record, class Visit>
void walk(std::string_view bytes, std::uint32_t Record::*next, const Visit& visit) {
  while (const auto record = read<Record>(bytes, 0)) {
    if (!visit(*record, bytes) || (*record).*next < sizeof(Record)) return;
    bytes = slice(bytes, (*record).*next);
  }
}

}  // namespace

std::vector<VersionNeed> version_needs(const Image& image) {
  const std::string_view strings = image.tables.strings;
  std::vector<VersionNeed> needs;
  walk(image.tables.version_needs, &elf_format::Verneed::vn_next,
       [&](const elf_format::Verneed& library, std::string_view rest) {
         walk(slice(rest, library.vn_aux), &elf_format::Vernaux::vna_next,
              [&](const elf_format::Vernaux& version, std::string_view) {
                needs.push_back({text_at(strings, library.vn_file),
                                 text_at(strings, version.vna_name),
                                 static_cast<std::uint16_t>(version.vna_other & index_mask),
                                 (version.vna_flags & elf_format::ver_flg_weak) != 0});
                return needs.size() < index_mask;
              });
         return needs.size() < index_mask;
       });
  return needs;
}

std::vector<std::string_view> version_definitions(const Image& image) {
  std::vector<std::string_view> names;
  walk(image.tables.version_definitions, &elf_format::Verdef::vd_next,
       [&](const elf_format::Verdef& definition, std::string_view rest) {
         if (const auto name = read<elf_format::Verdaux>(rest, definition.vd_aux)) {
           names.push_back(text_at(image.tables.strings, name->vda_name));
         }
         return names.size() < index_mask;
       });
  return names;
}

std::vector<Import> imports(const Image& image) {
  if (image.is_pe) return pe_imports(image);
  std::map<int, std::string_view> libraries;
  for (const VersionNeed& need : version_needs(image)) libraries[need.index] = need.library;
  std::vector<Import> found;
  for (std::uint64_t index = 1; const auto symbol = read<elf_format::Symbol>(
                                    image.tables.symbols, index * sizeof(elf_format::Symbol));
       ++index) {
    if (symbol->is_defined() || !symbol->is_global()) continue;
    const auto version = read<std::uint16_t>(image.tables.symbol_versions, index * 2).value_or(0);
    found.push_back(
        {text_at(image.tables.strings, symbol->st_name), libraries[version & index_mask]});
  }
  return found;
}

std::vector<Export> exports(const Image& image, std::string_view prefix) {
  if (image.is_pe) return pe_exports(image, prefix);
  std::vector<Export> found;
  for (std::uint64_t offset = 0;
       const auto symbol = read<elf_format::Symbol>(image.tables.symbols, offset);
       offset += sizeof(elf_format::Symbol)) {
    if (!symbol->is_defined() || symbol->is_local()) continue;
    if (!slice(image.tables.strings, symbol->st_name).starts_with(prefix)) continue;
    found.push_back({text_at(image.tables.strings, symbol->st_name), symbol->st_value});
  }
  return found;
}

std::optional<bool> look_up_export(const Image& image, std::string_view name) {
  if (image.is_pe) return pe_exports_name(image, name);
  const auto word = [&](std::uint64_t index) {
    return read<std::uint32_t>(image.tables.gnu_hash, index * 4);
  };
  const std::uint32_t bucket_count = word(0).value_or(0);
  if (bucket_count == 0) return std::nullopt;
  std::uint32_t hash = 5381;
  for (const char letter : name) hash = hash * 33 + static_cast<unsigned char>(letter);
  const std::uint64_t first_hashed = word(1).value_or(0);
  const std::uint64_t buckets = 4 + std::uint64_t{word(2).value_or(0)} * 2;
  std::uint64_t index = word(buckets + hash % bucket_count).value_or(0);
  for (bool more = index != 0 && index >= first_hashed; more; ++index) {
    const auto link = word(buckets + bucket_count + index - first_hashed);
    if (!link) break;
    more = (*link & 1U) == 0;
    if ((*link | 1U) != (hash | 1U)) continue;
    const auto symbol =
        read<elf_format::Symbol>(image.tables.symbols, index * sizeof(elf_format::Symbol));
    if (symbol && symbol->is_defined() && text_at(image.tables.strings, symbol->st_name) == name) {
      return true;
    }
  }
  return false;
}

}  // namespace gpucheck::binary
