#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// The parts of the 64-bit ELF format that are read, as not every system has <elf.h>. The fields
// have the specification's names.
namespace gpucheck::binary::elf_format {

struct Header {
  std::array<std::uint8_t, 16> e_ident;
  std::uint16_t e_type, e_machine;
  std::uint32_t e_version;
  std::uint64_t e_entry, e_phoff, e_shoff;
  std::uint32_t e_flags;
  std::uint16_t e_ehsize, e_phentsize, e_phnum, e_shentsize, e_shnum, e_shstrndx;
};

struct SegmentHeader {
  std::uint32_t p_type, p_flags;
  std::uint64_t p_offset, p_vaddr, p_paddr, p_filesz, p_memsz, p_align;
};

struct SectionHeader {
  std::uint32_t sh_name, sh_type;
  std::uint64_t sh_flags, sh_addr, sh_offset, sh_size;
  std::uint32_t sh_link, sh_info;
  std::uint64_t sh_addralign, sh_entsize;
};

struct Dynamic {
  std::int64_t d_tag;
  std::uint64_t d_val;
};

struct Symbol {
  std::uint32_t st_name;
  std::uint8_t st_info, st_other;
  std::uint16_t st_shndx;
  std::uint64_t st_value, st_size;

  [[nodiscard]] bool is_defined() const { return st_shndx != 0; }
  [[nodiscard]] bool is_local() const { return st_info >> 4U == 0; }
  [[nodiscard]] bool is_global() const { return st_info >> 4U == 1; }
};

struct Verneed {
  std::uint16_t vn_version, vn_cnt;
  std::uint32_t vn_file, vn_aux, vn_next;
};

struct Vernaux {
  std::uint32_t vna_hash;
  std::uint16_t vna_flags, vna_other;
  std::uint32_t vna_name, vna_next;
};

struct Verdef {
  std::uint16_t vd_version, vd_flags, vd_ndx, vd_cnt;
  std::uint32_t vd_hash, vd_aux, vd_next;
};

struct Verdaux {
  std::uint32_t vda_name, vda_next;
};

inline constexpr std::string_view magic = "\177ELF";
inline constexpr unsigned ei_class = 4, ei_data = 5, ei_abiversion = 8;
inline constexpr unsigned class_64 = 2, little_endian = 1;
inline constexpr int et_rel = 1, et_exec = 2, et_dyn = 3;
inline constexpr int em_ppc64 = 21, em_x86_64 = 62, em_aarch64 = 183, em_cuda = 190;
inline constexpr unsigned pt_load = 1, pt_dynamic = 2;
inline constexpr unsigned sht_null = 0, sht_progbits = 1, sht_nobits = 8;
inline constexpr unsigned shf_alloc = 2, shf_execinstr = 4;
inline constexpr int dt_null = 0, dt_needed = 1, dt_hash = 4, dt_strtab = 5, dt_symtab = 6,
                     dt_soname = 14, dt_rpath = 15, dt_runpath = 29, dt_gnu_hash = 0x6ffffef5,
                     dt_versym = 0x6ffffff0, dt_flags_1 = 0x6ffffffb, dt_verdef = 0x6ffffffc,
                     dt_verneed = 0x6ffffffe;
inline constexpr unsigned df_1_nodeflib = 0x800, df_1_pie = 0x8000000;
inline constexpr unsigned ver_flg_weak = 2;

}  // namespace gpucheck::binary::elf_format
