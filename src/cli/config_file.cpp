#include "cli/config_file.hpp"

#include <memory>
#include <sstream>

#include "base/strings.hpp"
#include "cli/common.hpp"
#include "gpucheck/error.hpp"
#include "input/config.hpp"

namespace gpucheck::cli {
namespace {

/// Enough to tell that a file is over the limit, also in UTF-16.
std::string bytes_of(std::istream& input) {
  std::string bytes(2 * max_config_bytes + 1, '\0');
  input.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  bytes.resize(static_cast<std::size_t>(input.gcount()));
  return bytes;
}

class ConfigFile : public CLI::ConfigTOML {
 public:
  explicit ConfigFile(CLI::App& root) : root_(&root) { comment('\0'); }

  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    std::vector<CLI::ConfigItem> items;
    std::vector<const CLI::Option*> seen;
    for (CLI::ConfigItem& item : items_in(parse_config(bytes_of(input)))) {
      std::ranges::replace(item.name, '_', '-');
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
  [[nodiscard]] std::vector<CLI::ConfigItem> items_in(const ConfigContents& config) const {
    for (const std::string& name : config.other_sections) require_command(name);
    if (config.loose_text) return loose_items(*config.loose_text);
    std::vector<CLI::ConfigItem> items;
    items.reserve(config.settings.size());
    for (const Setting& setting : config.settings)
      items.push_back(
          {.parents = setting.sections, .name = setting.name, .inputs = setting.values});
    return items;
  }

  [[nodiscard]] std::vector<CLI::ConfigItem> loose_items(const std::string& text) const {
    std::istringstream lines(text);
    std::vector<CLI::ConfigItem> items = CLI::ConfigTOML::from_config(lines);
    // These mark a section's start and end.
    std::erase_if(items, [](const auto& item) { return item.name == "++" || item.name == "--"; });
    for (CLI::ConfigItem& item : items)
      std::erase_if(item.inputs, [](const auto& value) { return value.empty() || value == "{}"; });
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
