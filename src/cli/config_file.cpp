#include "cli/config_file.hpp"

#include <memory>
#include <optional>
#include <sstream>

#include "base/encoding.hpp"
#include "base/strings.hpp"
#include "base/toml.hpp"
#include "cli/common.hpp"
#include "gpucheck/error.hpp"

namespace gpucheck::cli {
namespace {

constexpr std::size_t max_bytes = std::size_t{1} << 20;

std::string text_of(std::istream& input) {
  std::string bytes(2 * max_bytes + 1, '\0');
  input.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  bytes.resize(static_cast<std::size_t>(input.gcount()));
  std::string text = decode_text(std::move(bytes), "--config: the file", max_bytes);
  if (!contains(trim(text), "\n")) std::ranges::replace(text, '\r', '\n');
  return text.starts_with("\ufeff") ? text.substr(3) : text;
}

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

/// As CLI11's reader needs them. None if a value is missing or a list does not end.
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

/// As it would be written on the command line.
std::string word_of(const toml::node& value, const std::string& key, std::string_view file) {
  if (const auto text = value.value_exact<std::string>()) return *text;
  if (const auto flag = value.value_exact<bool>()) return *flag ? "true" : "false";
  if (const auto whole = value.value_exact<std::int64_t>()) return std::to_string(*whole);
  if (value.is_floating_point()) {
    // Its own digits, since CUDA 12.10 is not 12.1.
    const toml::source_region& place = value.source();
    const std::string line = split(file, '\n').at(place.begin.line - 1);
    const std::string rest = line.substr(place.begin.column - 1);
    return rest.substr(0, rest.find_first_of(" \t\r,]}#"));
  }
  throw InputError(fmt::format("--config: line {}: \"{}\" takes text, a number, or a list of them",
                               value.source().begin.line, key));
}

CLI::ConfigItem item_of(std::vector<std::string> parents, std::string_view key,
                        const toml::node& value, std::string_view file) {
  CLI::ConfigItem item{.parents = std::move(parents), .name = std::string(key)};
  std::ranges::replace(item.name, '_', '-');
  if (const toml::array* list = value.as_array()) {
    for (const toml::node& entry : *list) item.inputs.push_back(word_of(entry, item.name, file));
  } else {
    item.inputs = {word_of(value, item.name, file)};
  }
  return item;
}

std::vector<CLI::ConfigItem> items_of(const toml::table& file, std::string_view text) {
  std::vector<CLI::ConfigItem> items;
  for (const auto& [key, value] : file) {
    const toml::table* section = value.as_table();
    if (section == nullptr) {
      items.push_back(item_of({}, key.str(), value, text));
      continue;
    }
    for (const auto& [inner_key, inner] : *section)
      items.push_back(item_of({std::string(key.str())}, inner_key.str(), inner, text));
  }
  return items;
}

class ConfigFile : public CLI::ConfigTOML {
 public:
  explicit ConfigFile(CLI::App& root) : root_(&root) { comment('\0'); }

  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    std::vector<CLI::ConfigItem> items;
    std::vector<const CLI::Option*> seen;
    for (CLI::ConfigItem& item : items_in(text_of(input))) {
      CLI::Option& option = option_for(item);
      if (item.inputs.empty()) continue;
      if (option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll) {
        // CLI11 would let one --require on the command line drop all those in the file.
        option.add_result(item.inputs);
        continue;
      }
      if (includes(seen, &option)) {
        throw InputError(fmt::format("--config: \"{}\" is set twice", item.fullname()));
      }
      seen.push_back(&option);
      items.push_back(std::move(item));
    }
    return items;
  }

 private:
  [[nodiscard]] std::vector<CLI::ConfigItem> items_in(const std::string& text) const {
    try {
      const toml::table file = toml::parse(text);
      for (const auto& [key, value] : file) {
        if (value.is_table() && value.as_table()->empty()) require_command(key.str());
      }
      return items_of(file, text);
    } catch (const toml::parse_error& error) {
      if (const auto lines = one_line_per_key(text)) return loose_items(*lines);
      throw InputError(fmt::format(
          "--config: line {} is not valid TOML: {}; start each value on the line of its key, and "
          "close each list",
          error.source().begin.line, error.description()));
    }
  }

  /// Files written for 0.1.0 may repeat a list's key, or leave text unquoted, which TOML forbids.
  [[nodiscard]] std::vector<CLI::ConfigItem> loose_items(
      const std::vector<std::string>& lines) const {
    for (const std::string_view line : lines) {
      if (line.starts_with('[')) require_command(line.substr(1, line.find(']') - 1));
    }
    std::istringstream text(join(lines, "\n"));
    std::vector<CLI::ConfigItem> items = CLI::ConfigTOML::from_config(text);
    // These mark a section's start and end.
    std::erase_if(items, [](const auto& item) { return item.name == "++" || item.name == "--"; });
    for (CLI::ConfigItem& item : items) {
      std::ranges::replace(item.name, '_', '-');
      std::erase_if(item.inputs, [](const auto& value) { return value.empty() || value == "{}"; });
    }
    return items;
  }

  /// Otherwise an empty section, such as ["gpus>=2"] after a lost "require =", would do nothing.
  void require_command(std::string_view name) const {
    if (name != "default" && command_named(name) == nullptr)
      throw InputError(fmt::format("--config: [{}] is not a command", name.substr(0, 80)));
  }

  [[nodiscard]] CLI::App* command_named(std::string_view name) const {
    const auto apps =
        root_->get_subcommands([&](CLI::App* app) { return app->get_name() == name; });
    return apps.empty() ? nullptr : apps.front();
  }

  [[nodiscard]] CLI::Option& option_for(const CLI::ConfigItem& item) const {
    CLI::App* app = item.parents.empty() ? root_ : command_named(item.parents.front());
    CLI::Option* option = app == nullptr ? nullptr : app->get_option_no_throw("--" + item.name);
    if (option != nullptr && belongs_to(*app, option) && option->get_configurable()) return *option;
    const bool misplaced =
        root_->get_option_no_throw("--" + item.name) != nullptr && !item.parents.empty();
    throw InputError(fmt::format("--config: unknown key \"{}\"; {}", item.fullname().substr(0, 80),
                                 misplaced ? "put it above the first [section]"
                                           : "write option = value, with a command's own options "
                                             "under [command]"));
  }

  CLI::App* root_;
};

}  // namespace

CLI::Option* add_config_option(CLI::App& root) {
  root.config_formatter(std::make_shared<ConfigFile>(root));
  root.allow_config_extras(CLI::config_extras_mode::error);
  return root.set_config("--config", "", "Read options from a TOML file")
      ->type_name("FILE")
      ->each([](const std::string& path) {
        if (path.empty()) throw InputError("--config: the file's name is empty");
      });
}

}  // namespace gpucheck::cli
