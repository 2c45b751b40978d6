#include "binary/pe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/strings.hpp"
#include "binary/bytes.hpp"

namespace gpucheck::binary {
namespace {

struct PeFileHeader {
  std::uint32_t signature;
  std::uint16_t machine;
  std::uint16_t section_count;
  std::uint32_t unused[3];
  std::uint16_t optional_size;
  std::uint16_t flags;
};

struct PeSection {
  char name[8];
  std::uint32_t size;
  std::uint32_t address;
  std::uint32_t size_in_file;
  std::uint32_t offset;
  std::uint32_t unused[3];
  std::uint32_t flags;
};

struct PeImport {
  std::uint32_t names;
  std::uint32_t unused[2];
  std::uint32_t library;
  std::uint32_t addresses;
};

struct PeDelayImport {
  std::uint32_t flags;
  std::uint32_t library;
  std::uint32_t unused[6];
};

struct PeExports {
  std::uint32_t unused[6];
  std::uint32_t name_count;
  std::uint32_t addresses;
  std::uint32_t names;
  std::uint32_t ordinals;
};

enum class PeTable : std::uint32_t { exports = 0, imports = 1, resources = 2, delay_imports = 13 };

constexpr std::uint64_t pe_header_pointer = 0x3c;
constexpr std::uint32_t pe_signature = 0x4550;
constexpr std::uint16_t pe_x86 = 0x14c;
constexpr std::uint16_t pe_x86_64 = 0x8664;
constexpr std::uint16_t pe_arm64 = 0xaa64;
constexpr std::uint16_t pe_64_bit_header = 0x20b;
constexpr std::uint16_t pe_is_dll = 0x2000;
constexpr std::uint32_t pe_executable_section = 0x20000000;
constexpr std::uint64_t pe_table_count_offset = 108;
constexpr std::uint32_t pe_version_resource = 16;
constexpr std::size_t max_pe_sections = 1024;
constexpr std::size_t max_dlls = 4096;
constexpr std::size_t max_dll_name = 260;
constexpr std::size_t max_pe_symbols = std::size_t{1} << 18;

void read_pe_sections(std::string_view bytes, std::uint64_t start, std::size_t count,
                      Image& image) {
  for (std::uint64_t index = 0; index < count; ++index) {
    const std::uint64_t at = start + index * sizeof(PeSection);
    const auto section = read<PeSection>(bytes, at);
    if (!section) {
      image.defect = cut_short(bytes, start + count * sizeof(PeSection));
      return;
    }
    if (section->size_in_file == 0) continue;
    // The file pads each section, and memory may hold more of it than the file.
    const auto used = std::min(section->size_in_file, section->size == 0 ? ~0U : section->size);
    const std::string_view content = slice(bytes, section->offset, used);
    if (content.size() < used)
      image.defect = cut_short(bytes, std::uint64_t{section->offset} + used);
    image.segments.push_back({section->address, content});
    image.sections.push_back({text_at(bytes, at, sizeof section->name), content,
                              (section->flags & pe_executable_section) == 0});
  }
}

std::string_view pe_table(const Image& image, std::string_view header, PeTable table) {
  const auto index = static_cast<std::uint32_t>(table);
  if (index >= read<std::uint32_t>(header, pe_table_count_offset).value_or(0)) return {};
  const auto address = read<std::uint32_t>(header, pe_table_count_offset + 4 + index * 8ULL);
  return address.value_or(0) == 0 ? std::string_view() : image.at_address(*address);
}

template <class Record, class Visit>
void for_each_dll(const Image& image, std::string_view table, const Visit& visit) {
  for (std::uint64_t index = 0; index < max_dlls; ++index) {
    const auto record = read<Record>(table, index * sizeof(Record));
    if (!record || record->library == 0) return;
    const std::string_view name = text_at(image.at_address(record->library), 0, max_dll_name);
    if (!name.empty()) visit(name, *record);
  }
}

/// The exported names, which are sorted.
class ExportedNames {
 public:
  explicit ExportedNames(const Image& image)
      : image_(&image),
        table_(read<PeExports>(image.tables.exports, 0).value_or(PeExports{})),
        names_(image.at_address(table_.names)) {}

  [[nodiscard]] std::size_t size() const {
    return std::min<std::size_t>({table_.name_count, names_.size() / 4, max_pe_symbols});
  }
  [[nodiscard]] std::string_view name(std::size_t index) const {
    return text_at(image_->at_address(read<std::uint32_t>(names_, index * 4).value_or(0)), 0);
  }
  [[nodiscard]] std::uint64_t address(std::size_t index) const {
    const std::uint64_t ordinal =
        read<std::uint16_t>(image_->at_address(table_.ordinals), index * 2).value_or(0);
    return read<std::uint32_t>(image_->at_address(table_.addresses), ordinal * 4).value_or(0);
  }

 private:
  const Image* image_;
  PeExports table_;
  std::string_view names_;
};

/// Resources are a tree of three levels: type, name and language. Returns an offset in that tree.
std::optional<std::uint32_t> resource_entry(std::string_view tree, std::uint64_t folder,
                                            std::optional<std::uint32_t> id) {
  constexpr std::uint32_t offset_bits = 0x7fffffff;
  const std::uint64_t count = std::uint64_t{read<std::uint16_t>(tree, folder + 12).value_or(0)} +
                              read<std::uint16_t>(tree, folder + 14).value_or(0);
  for (std::uint64_t index = 0; index < count; ++index) {
    const std::uint64_t entry = folder + 16 + index * 8;
    const auto target = read<std::uint32_t>(tree, entry + 4);
    if (!target) break;
    if (!id || read<std::uint32_t>(tree, entry) == id) return *target & offset_bits;
  }
  return std::nullopt;
}

/// The UTF-16 text that follows `key`, with ? for what is not ASCII.
std::string resource_text(std::string_view resource, std::string_view key) {
  std::string wide;
  for (const char letter : key) wide += {letter, '\0'};
  // A block starts with its length, six bytes before its key.
  const std::string_view block = slice(resource, resource.find(wide) - 6);
  const std::string_view rest =
      slice(block.substr(0, read<std::uint16_t>(block, 0).value_or(0)), 6 + wide.size());
  std::string text;
  // The key's final zero and a padding word come first.
  for (std::uint64_t at = 2; const auto unit = read<std::uint16_t>(rest, at); at += 2) {
    if (*unit == 0 && at > 2) break;
    if (*unit != 0) text += *unit < 0x80 ? static_cast<char>(*unit) : '?';
  }
  return text;
}

}  // namespace

Image parse_pe(std::string_view bytes) {
  Image image{.is_pe = true, .has_magic = bytes.starts_with("MZ")};
  const std::uint64_t start = read<std::uint32_t>(bytes, pe_header_pointer).value_or(0);
  const auto header = read<PeFileHeader>(bytes, start);
  if (!image.has_magic) {
    image.defect = bytes.empty() ? "is empty" : "is not a Windows binary";
  } else if (!header || bytes.size() < pe_header_pointer + 4) {
    image.defect = cut_short(bytes, std::max(start + sizeof(PeFileHeader), pe_header_pointer + 4));
  } else if (header->signature != pe_signature || header->section_count > max_pe_sections) {
    image.defect = "has a damaged PE header";
  }
  if (image.defect) return image;

  image.kind = (header->flags & pe_is_dll) != 0 ? ImageKind::library : ImageKind::executable;
  if (header->machine != pe_x86_64) {
    image.is_32_bit = header->machine == pe_x86;
    image.foreign = image.is_32_bit ? "a 32-bit processor"
                    : header->machine == pe_arm64
                        ? "Windows on Arm"
                        : fmt::format("PE machine {:#x}", header->machine);
  }
  const std::uint64_t optional_start = start + sizeof(PeFileHeader);
  read_pe_sections(bytes, optional_start + header->optional_size, header->section_count, image);
  const std::string_view optional = slice(bytes, optional_start, header->optional_size);
  if (read<std::uint16_t>(optional, 0) != pe_64_bit_header) {
    if (!image.foreign && !image.defect) image.defect = "has a damaged PE header";
    return image;
  }
  if (image.defect) return image;

  image.linker = Version{read<std::uint8_t>(optional, 2).value_or(0),
                         read<std::uint8_t>(optional, 3).value_or(0)};
  image.tables.imports = pe_table(image, optional, PeTable::imports);
  image.tables.exports = pe_table(image, optional, PeTable::exports);
  image.tables.resources = pe_table(image, optional, PeTable::resources);
  for_each_dll<PeImport>(image, image.tables.imports, [&](std::string_view name, const auto&) {
    image.needed.emplace_back(name);
  });
  for_each_dll<PeDelayImport>(
      image, pe_table(image, optional, PeTable::delay_imports),
      [&](std::string_view name, const auto&) { image.delay_loaded.emplace_back(name); });
  return image;
}

std::vector<Import> pe_imports(const Image& image) {
  constexpr std::uint64_t by_ordinal = std::uint64_t{1} << 63U;
  constexpr std::uint64_t hint_size = 2;
  std::vector<Import> found;
  std::size_t budget = max_pe_symbols;
  for_each_dll<PeImport>(
      image, image.tables.imports, [&](std::string_view dll, const auto& record) {
        const auto list = image.at_address(record.names != 0 ? record.names : record.addresses);
        for (std::uint64_t at = 0; budget > 0; at += 8, --budget) {
          const std::uint64_t entry = read<std::uint64_t>(list, at).value_or(0);
          if (entry == 0) break;
          if ((entry & by_ordinal) == 0)
            found.push_back({text_at(image.at_address(entry), hint_size), dll});
        }
      });
  return found;
}

std::vector<Export> pe_exports(const Image& image, std::string_view prefix) {
  const ExportedNames names(image);
  std::vector<Export> found;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string_view name = names.name(index);
    if (name.starts_with(prefix)) found.push_back({name, names.address(index)});
  }
  return found;
}

bool pe_exports_name(const Image& image, std::string_view name) {
  const ExportedNames names(image);
  for (std::size_t low = 0, high = names.size(); low < high;) {
    const std::size_t middle = low + (high - low) / 2;
    const int order = names.name(middle).compare(name);
    if (order == 0) return true;
    if (order < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return false;
}

std::optional<VersionResource> version_resource(const Image& image) {
  const std::string_view tree = image.tables.resources;
  auto entry = resource_entry(tree, 0, pe_version_resource);
  for (int level = 0; entry && level < 2; ++level)
    entry = resource_entry(tree, *entry, std::nullopt);
  if (!entry) return std::nullopt;
  const std::string_view resource =
      slice(image.at_address(read<std::uint32_t>(tree, *entry).value_or(0)), 0,
            read<std::uint16_t>(tree, *entry + 4ULL).value_or(0));
  // After this signature and the record's own version come minor, major, revision and build.
  const auto parts =
      read<std::array<std::uint16_t, 4>>(text_after(resource, "\xbd\x04\xef\xfe").value_or(""), 4);
  if (!parts) return std::nullopt;
  return VersionResource{{(*parts)[1], (*parts)[0], (*parts)[3], (*parts)[2]},
                         resource_text(resource, "FileDescription")};
}

}  // namespace gpucheck::binary
