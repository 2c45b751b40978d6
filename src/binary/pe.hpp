#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/image.hpp"
#include "binary/symbols.hpp"
#include "gpucheck/version.hpp"

// Windows' programs and DLLs. Every view points into the file's bytes.
namespace gpucheck::binary {

/// Takes any bytes. Reads at most 4,096 needed DLLs.
[[nodiscard]] Image parse_pe(std::string_view bytes);

/// Those by name that must be there when the file is loaded.
[[nodiscard]] std::vector<Import> pe_imports(const Image& image);
[[nodiscard]] std::vector<Export> pe_exports(const Image& image, std::string_view prefix);
/// By a binary search of the names, as the loader asks.
[[nodiscard]] bool pe_exports_name(const Image& image, std::string_view name);

/// What Explorer shows under Details.
struct VersionResource {
  Version file_version;  ///< Always of four parts.
  std::string description;
};
[[nodiscard]] std::optional<VersionResource> version_resource(const Image& image);

}  // namespace gpucheck::binary
