#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "binary/image.hpp"

// The dynamic symbols of an ELF or PE file. Every view points into that file's bytes.
namespace gpucheck::binary {

/// A version, such as GLIBCXX_3.4.30 or libcudart.so.12, that a library must define.
struct VersionNeed {
  std::string_view library;
  std::string_view name;
  std::uint16_t index = 0;
  bool weak = false;
};

struct Import {
  std::string_view name;
  std::string_view library;  ///< Empty for a symbol with no version, which any library may define.
};

struct Export {
  std::string_view name;
  std::uint64_t address = 0;
};

[[nodiscard]] std::vector<VersionNeed> version_needs(const Image& image);
[[nodiscard]] std::vector<std::string_view> version_definitions(const Image& image);
/// Without the weak ones, which may stay undefined.
[[nodiscard]] std::vector<Import> imports(const Image& image);
/// Those whose name starts with `prefix`.
[[nodiscard]] std::vector<Export> exports(const Image& image, std::string_view prefix = {});
/// By the GNU hash table, as the loader asks, which touches a few pages. Empty if there is none.
[[nodiscard]] std::optional<bool> look_up_export(const Image& image, std::string_view name);

}  // namespace gpucheck::binary
