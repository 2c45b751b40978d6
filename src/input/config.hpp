#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace gpucheck {

constexpr std::size_t max_config_bytes = std::size_t{1} << 20;

/// An option, with its values as they would be written on the command line.
struct Setting {
  std::vector<std::string> sections;
  std::string name;
  std::vector<std::string> values;
};

struct ConfigContents {
  std::vector<Setting> settings;
  /// The sections that none of the settings names.
  std::vector<std::string> other_sections;
  /// Files written for 0.1.0 may repeat a list's key, or leave text unquoted, which TOML forbids.
  /// Such a file has no settings, but this: one line for each key, for CLI11's lenient reader.
  std::optional<std::string> loose_text;
};

/// Reads a --config file. Throws InputError.
[[nodiscard]] ConfigContents parse_config(std::string bytes);

}  // namespace gpucheck
