#include "binary/elf.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "binary/bytes.hpp"
#include "binary/elf_format.hpp"

namespace gpucheck::binary {
namespace {

#if defined(__aarch64__)
constexpr int own_machine = elf_format::em_aarch64;
#else
constexpr int own_machine = elf_format::em_x86_64;
#endif
constexpr std::size_t max_needed = 4096;
constexpr std::size_t max_segments = 1024;
constexpr std::size_t max_search_path = std::size_t{1} << 20;

std::string processor_name(int machine) {
  if (machine == elf_format::em_x86_64) return "x86-64";
  if (machine == elf_format::em_aarch64) return "aarch64";
  if (machine == elf_format::em_ppc64) return "ppc64";
  return machine == elf_format::em_cuda ? "an NVIDIA GPU" : fmt::format("ELF machine {}", machine);
}

// Returns the dynamic segment.
std::string_view read_segments(std::string_view bytes, const elf_format::Header& header,
                               Image& image) {
  const std::uint64_t table_size =
      std::uint64_t{header.e_phnum} * sizeof(elf_format::SegmentHeader);
  if (header.e_phnum > max_segments ||
      (header.e_phnum > 0 && header.e_phentsize != sizeof(elf_format::SegmentHeader))) {
    image.defect = "has a damaged ELF header";
    return {};
  }
  if (!holds(bytes, header.e_phoff, table_size)) {
    image.defect = cut_short(bytes, header.e_phoff + table_size);
    return {};
  }
  std::string_view dynamic;
  for (std::uint64_t offset = 0; offset < table_size; offset += sizeof(elf_format::SegmentHeader)) {
    const auto segment = *read<elf_format::SegmentHeader>(bytes, header.e_phoff + offset);
    const std::string_view content = slice(bytes, segment.p_offset, segment.p_filesz);
    if (segment.p_type == elf_format::pt_dynamic) dynamic = content;
    if (segment.p_type != elf_format::pt_load) continue;
    image.segments.push_back({segment.p_vaddr, content});
    if (content.size() < segment.p_filesz) {
      image.defect = cut_short(bytes, segment.p_offset + segment.p_filesz);
    }
  }
  return dynamic;
}

// The loader does without sections, so damage here is no defect.
void read_sections(std::string_view bytes, const elf_format::Header& header, Image& image) {
  const std::string_view table = header.e_shoff == 0 ? "" : slice(bytes, header.e_shoff);
  const auto entry = [&](std::uint64_t index) {
    return read<elf_format::SectionHeader>(table, index * sizeof(elf_format::SectionHeader));
  };
  const auto names = entry(header.e_shstrndx);
  if (!names || header.e_shnum == 0 || !entry(header.e_shnum - 1U)) return;
  image.sections.reserve(header.e_shnum);
  for (std::uint64_t index = 1; index < header.e_shnum; ++index) {
    const elf_format::SectionHeader section = *entry(index);
    if (section.sh_type == elf_format::sht_nobits || section.sh_type == elf_format::sht_null)
      continue;
    image.sections.push_back(
        {text_at(slice(bytes, names->sh_offset, names->sh_size), section.sh_name, 256),
         slice(bytes, section.sh_offset, section.sh_size),
         section.sh_type == elf_format::sht_progbits &&
             (section.sh_flags & (elf_format::shf_alloc | elf_format::shf_execinstr)) ==
                 elf_format::shf_alloc});
  }
}

// The GNU hash table gives the count only as the end of its last chain.
std::uint64_t count_from_gnu_hash(std::string_view table) {
  const auto word = [&](std::uint64_t index) { return read<std::uint32_t>(table, index * 4); };
  const std::uint64_t first_hashed = word(1).value_or(0);
  const std::uint64_t buckets = 4 + std::uint64_t{word(2).value_or(0)} * 2;
  const std::uint64_t chains = buckets + word(0).value_or(0);
  std::uint64_t last = 0;
  for (std::uint64_t index = buckets; index < chains && word(index); ++index) {
    last = std::max<std::uint64_t>(last, *word(index));
  }
  if (last < first_hashed) return first_hashed;
  while ((word(chains + last - first_hashed).value_or(1) & 1U) == 0) ++last;
  return last + 1;
}

using Tags = std::map<std::int64_t, std::uint64_t>;

SymbolTables locate_tables(const Tags& tags, const Image& image) {
  const auto table = [&](std::int64_t tag) {
    return tags.contains(tag) ? image.at_address(tags.at(tag)) : std::string_view();
  };
  std::uint64_t count = image.section(".dynsym").size() / sizeof(elf_format::Symbol);
  if (count == 0) count = read<std::uint32_t>(table(elf_format::dt_hash), 4).value_or(0);
  if (count == 0) count = count_from_gnu_hash(table(elf_format::dt_gnu_hash));
  return {.strings = table(elf_format::dt_strtab),
          .symbols = slice(table(elf_format::dt_symtab), 0, count * sizeof(elf_format::Symbol)),
          .symbol_versions = table(elf_format::dt_versym),
          .version_definitions = table(elf_format::dt_verdef),
          .version_needs = table(elf_format::dt_verneed),
          .gnu_hash = table(elf_format::dt_gnu_hash)};
}

void read_dynamic(std::string_view dynamic, Image& image) {
  Tags tags;
  std::vector<std::uint64_t> needed;
  for (std::uint64_t offset = 0; const auto entry = read<elf_format::Dynamic>(dynamic, offset);
       offset += sizeof(elf_format::Dynamic)) {
    if (entry->d_tag == elf_format::dt_null || needed.size() == max_needed) break;
    if (entry->d_tag == elf_format::dt_needed) needed.push_back(entry->d_val);
    tags[entry->d_tag] = entry->d_val;
  }
  image.tables = locate_tables(tags, image);
  const std::string_view strings = image.tables.strings;
  if (strings.empty() && image.kind == ImageKind::library)
    image.defect = "has no usable dynamic section";
  for (const std::uint64_t offset : needed) {
    const std::string_view name = text_at(strings, offset);
    if (!name.empty()) image.needed.emplace_back(name);
  }
  if (tags.contains(elf_format::dt_soname))
    image.soname = text_at(strings, tags[elf_format::dt_soname]);
  if (tags.contains(elf_format::dt_runpath)) {
    image.runpath = text_at(strings, tags[elf_format::dt_runpath], max_search_path);
  } else if (tags.contains(elf_format::dt_rpath)) {
    image.rpath = text_at(strings, tags[elf_format::dt_rpath], max_search_path);
  }
  image.no_default_directories = (tags[elf_format::dt_flags_1] & elf_format::df_1_nodeflib) != 0;
  if ((tags[elf_format::dt_flags_1] & elf_format::df_1_pie) != 0)
    image.kind = ImageKind::executable;
}

ImageKind kind_of(const elf_format::Header& header) {
  if (header.e_type == elf_format::et_exec) return ImageKind::executable;
  if (header.e_type == elf_format::et_dyn) return ImageKind::library;
  return header.e_type == elf_format::et_rel ? ImageKind::object : ImageKind::unknown;
}

}  // namespace

Image parse_elf(std::string_view bytes) {
  Image image;
  image.has_magic = bytes.starts_with(elf_format::magic);
  const auto header = read<elf_format::Header>(bytes, 0);
  if (!image.has_magic) {
    image.defect = bytes.empty() ? "is empty" : "is not an ELF file";
  } else if (!header) {
    image.defect = cut_short(bytes, sizeof(elf_format::Header));
  } else if (header->e_ident[elf_format::ei_class] != elf_format::class_64) {
    image.foreign = "a 32-bit processor";
    image.is_32_bit = true;
  } else if (header->e_ident[elf_format::ei_data] != elf_format::little_endian) {
    image.foreign = "a big-endian processor";
  }
  if (image.defect || image.foreign) return image;

  if (header->e_machine != own_machine) image.foreign = processor_name(header->e_machine);
  image.kind = kind_of(*header);
  const std::string_view dynamic = read_segments(bytes, *header, image);
  if (image.defect) return image;
  read_sections(bytes, *header, image);
  read_dynamic(dynamic, image);
  return image;
}

}  // namespace gpucheck::binary
