#pragma once

#include <string>
#include <vector>

#include "base/toml.hpp"
#include "project/source_file.hpp"

namespace gpucheck::project {

using TomlView = toml::node_view<const toml::node>;

/// Without the lists of wheels and hashes, which are most of a lock file. Throws InputError.
[[nodiscard]] toml::table parse_toml(const SourceFile& file);

/// The items of an array, or else the one value, or none.
[[nodiscard]] std::vector<TomlView> items_of(TomlView value);
/// The members of a table.
[[nodiscard]] std::vector<std::pair<std::string, TomlView>> members_of(TomlView table);
[[nodiscard]] std::vector<std::string> strings_of(TomlView value);
/// Empty unless it is a string.
[[nodiscard]] std::string string_of(TomlView value);
/// Where a string stands, within its quotes.
[[nodiscard]] ProjectLine line_of(const SourceFile& file, TomlView value, LineStyle style);

}  // namespace gpucheck::project
