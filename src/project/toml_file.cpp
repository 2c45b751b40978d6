#include "project/toml_file.hpp"

#include <array>

#include "base/escape.hpp"
#include "base/strings.hpp"

namespace gpucheck::project {
namespace {

bool lists_a_file(std::string_view line) {
  constexpr std::array starts{"{ url = \"", "{url = \"", "{file = \"", "sdist = { "};
  const bool is_file =
      std::ranges::any_of(starts, [&](const char* start) { return line.starts_with(start); }) ||
      (line.starts_with('{') && contains(line, ".whl\""));
  return is_file && contains(line, "sha256") && (line.ends_with("},") || line.ends_with('}'));
}

/// toml++ recurses once for each part of a dotted key.
bool nests_too_deeply(std::string_view line) {
  constexpr int most_parts = 100;
  int dots = 0;
  char quote = 0;
  for (const char letter : line) {
    if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (letter == quote) {
      quote = 0;
    } else if (quote == 0) {
      dots = letter == ',' ? 0 : dots + (letter == '.' ? 1 : 0);
      if (dots > most_parts) return true;
    }
  }
  return false;
}

}  // namespace

toml::table parse_toml(const SourceFile& file) {
  std::string text;
  for (int number = 1; number <= file.line_count(); ++number) {
    const std::string_view line = trim(file.line(number));
    if (!lists_a_file(line) && !line.starts_with('#') && !line.starts_with("```")) {
      if (nests_too_deeply(line)) file.refuse(number, "a key has too many parts");
      if (!is_utf8(line)) file.refuse(number, "this is not UTF-8; save the file as UTF-8");
      text += file.line(number);
    } else if (contains(line, "\"\"\"") || contains(line, "'''")) {
      text += line;  // It may end a string.
    }
    text += '\n';
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    file.refuse(static_cast<int>(error.source().begin.line),
                fmt::format("this is not TOML: {}", error.description()));
  }
}

std::vector<TomlView> items_of(TomlView value) {
  if (!value.is_array()) return value ? std::vector{value} : std::vector<TomlView>();
  std::vector<TomlView> items;
  for (const toml::node& item : *value.as_array()) items.emplace_back(item);
  return items;
}

std::vector<std::pair<std::string, TomlView>> members_of(TomlView table) {
  std::vector<std::pair<std::string, TomlView>> members;
  if (!table.is_table()) return members;
  for (const auto& [key, value] : *table.as_table())
    members.emplace_back(key.str(), TomlView(value));
  return members;
}

std::vector<std::string> strings_of(TomlView value) {
  std::vector<std::string> strings;
  for (const TomlView item : items_of(value)) strings.push_back(string_of(item));
  return strings;
}

std::string string_of(TomlView value) { return value.value_or(std::string()); }

ProjectLine line_of(const SourceFile& file, TomlView value, LineStyle style) {
  if (!value) return {{file.path()}};
  const toml::source_position start = value.node()->source().begin;
  const std::string text = string_of(value);
  return file.part(static_cast<int>(start.line), trim(text.substr(0, text.find(';'))), style,
                   start.column);
}

}  // namespace gpucheck::project
