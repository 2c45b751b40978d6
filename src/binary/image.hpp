#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpucheck/version.hpp"
#include "os/mapped_file.hpp"

namespace gpucheck::binary {

enum class ImageKind { unknown, executable, library, object };

struct Section {
  std::string_view name;
  std::string_view bytes;
  bool holds_data = false;  ///< Loaded with the program, and not machine code.
};

struct Segment {
  std::uint64_t address = 0;
  std::string_view bytes;
};

/// Each runs from the table's start to, at most, the end of its segment.
struct SymbolTables {
  std::string_view strings;
  std::string_view symbols;
  std::string_view symbol_versions;
  std::string_view version_definitions;
  std::string_view version_needs;
  std::string_view gnu_hash;
  std::string_view imports;  ///< These three are a PE file's, and the others an ELF file's.
  std::string_view exports;
  std::string_view resources;
};

/// What an ELF or PE file says about itself. Its views point into the file's bytes.
struct Image {
  bool is_pe = false;
  bool has_magic = false;
  /// Why no loader could use it, to follow the file's name: "is cut short: 10 of 4096 bytes".
  std::optional<std::string> defect;
  /// The processor it was built for, if not this one. The loader passes over such a file.
  std::optional<std::string> foreign;
  bool is_32_bit = false;
  ImageKind kind = ImageKind::unknown;
  std::string soname;
  std::vector<std::string> needed;
  std::vector<std::string> delay_loaded;  ///< DLLs that are opened on their first use.
  std::optional<Version> linker;          ///< 14.40 for Visual C++ 19.40.
  std::optional<std::string> rpath;       ///< Empty when there is a RUNPATH, which disables it.
  std::optional<std::string> runpath;
  bool no_default_directories = false;
  std::vector<Section> sections;
  std::vector<Segment> segments;
  SymbolTables tables;

  /// The bytes from that address to the end of its segment.
  [[nodiscard]] std::string_view at_address(std::uint64_t address) const;
  [[nodiscard]] std::string_view section(std::string_view name) const;
  /// The section where nvcc puts a program's own GPU code.
  [[nodiscard]] std::string_view own_fatbin() const;
  /// The section with its string literals.
  [[nodiscard]] std::string_view constants() const;
  /// Why this machine could not load it as a shared library.
  [[nodiscard]] std::optional<std::string> library_defect() const;
};

/// The defect of a file that should have `expected` bytes.
[[nodiscard]] std::string cut_short(std::string_view bytes, std::uint64_t expected);

/// A file that is read, never executed. One that cannot be read has a defect.
struct BinaryFile {
  explicit BinaryFile(const std::string& path);

  os::MappedFile file;
  Image image;
};

}  // namespace gpucheck::binary
