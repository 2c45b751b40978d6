#include "binary/image.hpp"

#include <algorithm>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "binary/elf.hpp"
#include "binary/pe.hpp"
#include "model/library_names.hpp"

namespace gpucheck::binary {
namespace {

// A library's name says which loader it is meant for, whatever it holds.
bool is_meant_for_windows(const std::string& path, std::string_view bytes) {
  return is_dll(path) || (bytes.starts_with("MZ") && !contains(file_name(path), ".so"));
}

}  // namespace

std::string cut_short(std::string_view bytes, std::uint64_t expected) {
  return fmt::format("is cut short: {} of at least {} bytes", bytes.size(), expected);
}

std::string_view Image::at_address(std::uint64_t address) const {
  for (const Segment& segment : segments) {
    if (address >= segment.address && address - segment.address < segment.bytes.size()) {
      return segment.bytes.substr(address - segment.address);
    }
  }
  return {};
}

std::string_view Image::section(std::string_view name) const {
  const auto found = std::ranges::find(sections, name, &Section::name);
  return found == sections.end() ? std::string_view() : found->bytes;
}

std::string_view Image::own_fatbin() const { return section(is_pe ? ".nv_fatb" : ".nv_fatbin"); }

std::string_view Image::constants() const { return section(is_pe ? ".rdata" : ".rodata"); }

std::optional<std::string> Image::library_defect() const {
  if (foreign) return fmt::format("is built for {}, not for this processor", *foreign);
  if (defect) return defect;
  // A DLL may import from a program, as Node's add-ons do.
  if (kind != ImageKind::library && !is_pe) return "is not a shared library";
  return std::nullopt;
}

BinaryFile::BinaryFile(const std::string& path)
    : file(path),
      image(is_meant_for_windows(path, file.bytes()) ? parse_pe(file.bytes())
                                                     : parse_elf(file.bytes())) {
  if (file.error()) image.defect = file.error();
}

}  // namespace gpucheck::binary
