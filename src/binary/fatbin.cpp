#include "binary/fatbin.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>

#include "base/strings.hpp"
#include "binary/bytes.hpp"
#include "binary/elf_format.hpp"

namespace gpucheck::binary {
namespace {

struct ContainerHeader {
  std::uint64_t signature;
  std::uint64_t size;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t format;
  std::uint32_t header_size;
  std::uint64_t payload_size;
  std::uint64_t compression;
  std::uint16_t minor;
  std::uint16_t major;
  std::uint32_t architecture;
  std::uint64_t name;
  std::uint64_t flags;
};

// The magic number, version 1 and a header size of 16.
constexpr std::string_view signature("\x50\xed\x55\xba\x01\x00\x10\x00", 8);
constexpr int ptx_kind = 1;
constexpr int cubin_kind = 2;
constexpr std::uint64_t specific_flag = 0x100000;
constexpr std::uint64_t family_flag = 0x200000;
constexpr std::uint32_t old_specific_flag = 0x800;  // In a cubin's ELF header.
constexpr std::uint32_t max_architecture = 9999;
constexpr std::uint64_t full_size_offset = 56;
constexpr std::uint64_t largest_empty_cubin = 8192;
// Cubins have a new format, with notes that make them larger, for Blackwell and from CUDA 13 for
// all.
constexpr int new_cubin_format = 8;
constexpr std::uint32_t first_blackwell = 100;
constexpr std::uint64_t smallest_old_cubin_with_kernel = 1400;
constexpr std::uint64_t smallest_new_cubin_with_kernel = 2300;
constexpr std::size_t max_groups = 4096;
constexpr std::size_t window = std::size_t{16} << 20;

using Targets = std::set<std::pair<std::uint32_t, std::string_view>>;

struct Contents {
  Targets cubins;
  Targets ptx;
  std::pair<int, int> ptx_isa;

  bool has_kernels = true;

  bool operator<(const Contents& other) const {
    return std::tie(cubins, ptx, ptx_isa, has_kernels) <
           std::tie(other.cubins, other.ptx, other.ptx_isa, other.has_kernels);
  }
};

// Each kernel has a section ".text.NAME". A compressed cubin is judged by its size.
bool is_empty_cubin(const EntryHeader& entry, std::string_view bytes) {
  if (entry.payload_size > largest_empty_cubin) return false;
  const std::string_view cubin = slice(bytes, entry.header_size, entry.payload_size);
  if (cubin.starts_with("\177ELF"))
    return contains(cubin, ".shstrtab") && !contains(cubin, ".text.");
  const auto size =
      read<std::uint64_t>(bytes.substr(0, entry.header_size), full_size_offset).value_or(0);
  return size > 0 && size < (entry.minor >= new_cubin_format ? smallest_new_cubin_with_kernel
                                                             : smallest_old_cubin_with_kernel);
}

std::string_view suffix_of(const EntryHeader& entry) {
  if ((entry.flags & specific_flag) != 0) return "a";
  return (entry.flags & family_flag) != 0 ? "f" : "";
}

// Takes whole entries off the front of `body`; what is left there is not part of a container.
Contents take_entries(std::string_view& body) {
  Contents contents;
  bool all_empty = true;
  while (const auto entry = read<EntryHeader>(body, 0)) {
    if (entry->header_size < sizeof(EntryHeader) || entry->architecture > max_architecture ||
        !holds(body, entry->header_size, entry->payload_size)) {
      break;
    }
    if (entry->kind == cubin_kind) {
      contents.cubins.emplace(entry->architecture, suffix_of(*entry));
      all_empty = all_empty && is_empty_cubin(*entry, body);
    }
    if (entry->kind == ptx_kind) {
      contents.ptx.emplace(entry->architecture, suffix_of(*entry));
      contents.ptx_isa = std::max(contents.ptx_isa, {entry->major, entry->minor});
    }
    body.remove_prefix(entry->header_size + entry->payload_size);
  }
  contents.has_kernels = contents.cubins.empty() || !all_empty;
  return contents;
}

std::vector<std::string> names_of(const Targets& targets) {
  std::vector<std::string> names;
  names.reserve(targets.size());
  for (const auto& [number, suffix] : targets)
    names.push_back(std::to_string(number).append(suffix));
  return names;
}

class Scanner {
 public:
  explicit Scanner(const os::MappedFile* file) : file_(file) {}

  void scan(std::string_view bytes) {
    while (bytes.size() >= sizeof(ContainerHeader)) {
      // The first byte is a common letter; the search is much faster from the second.
      const auto found = bytes.substr(1, window + signature.size()).find(signature.substr(1));
      std::size_t step = std::min(found, window);
      if (found != std::string_view::npos) step = found + take_container(bytes.substr(found));
      bytes = slice(bytes, step);
      unreleased_ += step;
      if (file_ != nullptr && unreleased_ >= window) {
        file_->release_pages();
        unreleased_ = 0;
      }
    }
  }

  [[nodiscard]] std::vector<DeviceCode> groups() const {
    std::vector<DeviceCode> code;
    code.reserve(counts_.size());
    for (const auto& [contents, count] : counts_) {
      code.push_back({names_of(contents.cubins), names_of(contents.ptx), std::nullopt, count,
                      contents.has_kernels});
      if (contents.ptx.empty()) continue;
      code.back().ptx_isa = Version{contents.ptx_isa.first, contents.ptx_isa.second};
    }
    std::ranges::stable_sort(code, std::greater{}, &DeviceCode::containers);
    return code;
  }

 private:
  // Returns how many bytes were used.
  std::size_t take_container(std::string_view bytes) {
    const auto header = read<ContainerHeader>(bytes, 0);
    if (!header || !bytes.starts_with(signature) || !holds(bytes, sizeof *header, header->size)) {
      return 1;
    }
    std::string_view body = bytes.substr(sizeof *header, header->size);
    const Contents contents = take_entries(body);
    const bool has_code = !contents.cubins.empty() || !contents.ptx.empty();
    if (has_code && (counts_.size() < max_groups || counts_.contains(contents)))
      ++counts_[contents];
    return sizeof *header + header->size - body.size();
  }

  const os::MappedFile* file_;
  std::size_t unreleased_ = 0;
  std::map<Contents, int> counts_;
};

}  // namespace

std::vector<DeviceCode> parse_device_code(std::string_view bytes) {
  Scanner scanner(nullptr);
  scanner.scan(bytes);
  return scanner.groups();
}

std::vector<DeviceCode> scan_device_code(const os::MappedFile& file) {
  Scanner scanner(&file);
  scanner.scan(file.bytes());
  return scanner.groups();
}

std::vector<DeviceCode> list_device_code(const BinaryFile& file) {
  Scanner scanner(&file.file);
  // Sections of a damaged file can overlap, so the total is bounded by the file's size.
  std::size_t budget = file.file.bytes().size();
  if (file.image.sections.empty() && !file.image.defect) scanner.scan(file.file.bytes());
  for (const Section& section : file.image.sections) {
    if (!section.holds_data || section.bytes.size() > budget) continue;
    budget -= section.bytes.size();
    scanner.scan(section.bytes);
  }
  return scanner.groups();
}

std::optional<DeviceCode> code_of_bare_cubin(const BinaryFile& file) {
  const auto header = read<elf_format::Header>(file.file.bytes(), 0);
  if (!header || !file.image.has_magic || file.image.is_pe ||
      header->e_machine != elf_format::em_cuda)
    return std::nullopt;
  // The new format moved the target, and left its suffix only in the options that a note records.
  const bool is_new = header->e_ident[elf_format::ei_abiversion] >= new_cubin_format;
  std::string target = std::to_string((header->e_flags >> (is_new ? 8U : 0U)) & 0xffU);
  const auto rest = text_after(file.image.section(".note.nv.tkinfo"), "sm_" + target).value_or("");
  if (rest.starts_with('a') || rest.starts_with('f')) target += rest.front();
  if (!is_new && (header->e_flags & old_specific_flag) != 0) target += 'a';
  return DeviceCode{.cubins = {target}};
}

std::vector<DeviceCode> list_own_device_code(const BinaryFile& file) {
  Scanner scanner(&file.file);
  scanner.scan(file.image.own_fatbin());
  return scanner.groups();
}

std::optional<Version> cuda_of_ptx(const std::vector<DeviceCode>& code) {
  std::optional<Version> isa;
  for (const DeviceCode& group : code) isa = std::max(isa, group.ptx_isa);
  // PTX 6.0 to 6.5 came with CUDA 9.0 to 10.2. Since then the majors have moved together.
  if (!isa || isa->major() < 6) return std::nullopt;
  if (isa->major() == 6) return Version{9 + isa->minor() / 3, isa->minor() % 3};
  return Version{isa->major() + 4};
}

std::optional<Version> cuda_of_cubin(std::string_view bytes) {
  const std::string_view first = slice(bytes, sizeof(ContainerHeader));
  const auto entry = read<EntryHeader>(first, 0);
  if (!bytes.starts_with(signature) || !entry || entry->kind != cubin_kind) return std::nullopt;
  const auto cubin = slice(first, entry->header_size, std::min(entry->payload_size, window));
  // The ELF version follows the machine number, 190, and LZ4 leaves both as they are. It was the
  // CUDA release, such as 128, until newer cubins moved that to a note.
  const auto rest = text_after(cubin.substr(0, 32), std::string_view("\0\xbe\0", 3));
  const int number = read<std::uint8_t>(rest.value_or(""), 0).value_or(0);
  if (contains(cubin.substr(0, 8), "ELF") && number >= 90 && number < 130) {
    return Version{number / 10, number % 10};
  }
  auto release = version_after(cubin, "Cuda compilation tools, release ");
  if (release && release->size() == 2) return release;
  if (entry->minor == new_cubin_format && entry->architecture < first_blackwell) return Version{13};
  return std::nullopt;
}

}  // namespace gpucheck::binary
