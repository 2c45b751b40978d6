#include "input/config.hpp"

#include "base/encoding.hpp"
#include "base/strings.hpp"
#include "base/toml.hpp"
#include "gpucheck/error.hpp"

namespace gpucheck {
namespace {

/// Drops the comment, and counts the brackets that are opened and closed outside quotes.
std::string_view code_of(std::string_view line, int& open_brackets) {
  char quote = 0;
  for (std::size_t index = 0; index < line.size(); ++index) {
    const char letter = line[index];
    if (quote != 0) {
      if (letter == quote) quote = 0;
    } else if (letter == '"' || letter == '\'') {
      quote = letter;
    } else if (letter == '#') {
      return line.substr(0, index);
    } else if (letter == '[' || letter == ']') {
      open_brackets += letter == '[' ? 1 : -1;
    }
  }
  return line;
}

/// None if a value is missing or a list does not end.
std::optional<std::vector<std::string>> one_line_per_key(const std::string& text) {
  std::vector<std::string> lines;
  int open_brackets = 0;
  for (const std::string& line : split(text, '\n')) {
    if (trim(line).starts_with(';')) continue;
    if (open_brackets <= 0) lines.emplace_back();
    const std::string_view code = trim(code_of(line, open_brackets));
    if (code.ends_with('=')) return std::nullopt;
    if (!lines.back().empty()) lines.back() += ' ';
    lines.back() += code;
  }
  return open_brackets == 0 ? std::optional(lines) : std::nullopt;
}

ConfigContents loose_config(const std::vector<std::string>& lines) {
  ConfigContents config{.loose_text = join(lines, "\n")};
  for (const std::string& line : lines) {
    if (line.starts_with('[')) config.other_sections.push_back(line.substr(1, line.find(']') - 1));
  }
  return config;
}

/// A number's own digits, since CUDA 12.10 is not 12.1.
std::string digits_at(const toml::source_position& place, std::string_view file) {
  const std::string line = split(file, '\n').at(place.line - 1);
  // Columns count characters, not bytes.
  std::size_t column = 0;
  const auto first = std::ranges::find_if(line, [&](char byte) {
    return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80 && ++column == place.column;
  });
  const std::string rest(first, line.end());
  return rest.substr(0, rest.find_first_of(" \t\r,]}#"));
}

std::string value_text(const toml::node& value, const std::string& key, std::string_view file) {
  if (const auto text = value.value_exact<std::string>()) return *text;
  if (const auto flag = value.value_exact<bool>()) return *flag ? "true" : "false";
  if (const auto whole = value.value_exact<std::int64_t>()) return std::to_string(*whole);
  if (value.is_floating_point()) return digits_at(value.source().begin, file);
  throw InputError(fmt::format("--config: line {}: \"{}\" takes text, a number, or a list of them",
                               value.source().begin.line, key));
}

Setting setting_of(std::vector<std::string> sections, std::string_view key, const toml::node& value,
                   std::string_view file) {
  Setting setting{.sections = std::move(sections), .name = std::string(key)};
  if (const toml::array* list = value.as_array()) {
    for (const toml::node& entry : *list)
      setting.values.push_back(value_text(entry, setting.name, file));
  } else {
    setting.values = {value_text(value, setting.name, file)};
  }
  return setting;
}

ConfigContents config_of(const toml::table& file, std::string_view text) {
  ConfigContents config;
  for (const auto& [key, value] : file) {
    const toml::table* section = value.as_table();
    if (section == nullptr) {
      config.settings.push_back(setting_of({}, key.str(), value, text));
      continue;
    }
    if (section->empty()) config.other_sections.emplace_back(key.str());
    for (const auto& [name, inner] : *section)
      config.settings.push_back(setting_of({std::string(key.str())}, name.str(), inner, text));
  }
  return config;
}

}  // namespace

ConfigContents parse_config(std::string bytes) {
  std::string text = decode_text(std::move(bytes), "--config: the file", max_config_bytes);
  if (!contains(trim(text), "\n")) std::ranges::replace(text, '\r', '\n');
  while (text.starts_with("\ufeff")) text.erase(0, 3);
  try {
    return config_of(toml::parse(text), text);
  } catch (const toml::parse_error& error) {
    if (const auto lines = one_line_per_key(text)) return loose_config(*lines);
    throw InputError(fmt::format(
        "--config: line {} is not valid TOML: {}; start each value on the line of its key, and "
        "close each list",
        error.source().begin.line, error.description()));
  }
}

}  // namespace gpucheck
