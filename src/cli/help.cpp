#include "cli/help.hpp"

#include <array>
#include <map>
#include <memory>

#include "base/strings.hpp"
#include "cli/common.hpp"
#include "cli/manual.hpp"
#include "gate/quantities.hpp"
#include "gpu/bench/kernel_build.hpp"
#include "gpucheck/error.hpp"
#include "os/output.hpp"
#include "report/page.hpp"

namespace gpucheck::cli {
namespace {

constexpr const char* root_footer = R"(Examples:
  gpucheck
  gpucheck --no-bench --python .venv
  gpucheck --require 'gpus>=2' --require 'bf16>=70%' --output junit.xml
  gpucheck run -- python train.py
  gpucheck bench --precision bf16 --sustain 60
  gpucheck inspect ./my_app --sm 12.0
  gpucheck compat --gpu 'RTX 5090' --framework torch=2.6.0+cu124
  nvidia-smi | gpucheck read -
  gpucheck explain 803
  gpucheck compare yesterday.json today.json

Exit status:
  0  no error was found
  1  an error was found, or a warning under --strict
  2  bad usage or unreadable input
  3  gpucheck itself failed
  130  the check was interrupted)";

std::vector<const CLI::Option*> own_options(const CLI::App& app) {
  return app.get_options([&](const CLI::Option* option) {
    return !option->get_group().empty() && belongs_to(app, option);
  });
}

std::string help_entry(const std::string& name, const std::string& description) {
  constexpr int column = 30;
  Page page({});
  const bool fits = name.size() + 2 < column;
  if (!fits) page.wrapped({"  "}, {name}, 6);
  page.wrapped({fmt::format("  {:<{}}", fits ? name : "", column - 2)}, {description}, column);
  return page.str();
}

// Releases of CLI11 differ on whether to list inherited options, and on which text they wrap.
class Help : public CLI::Formatter {
 public:
  explicit Help(std::vector<const CLI::Option*> inherited) : inherited_(std::move(inherited)) {}

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    if (mode == CLI::AppFormatMode::Sub) return CLI::Formatter::make_help(app, name, mode);
    std::vector<std::string> parts{app->get_description(), make_usage(app, name),
                                   make_subcommands(app, mode), make_positionals(app)};
    if (app->get_parent() == nullptr) {
      parts.push_back(make_groups(app, mode));
    } else {
      auto own = own_options(*app);
      std::erase_if(own, [](const CLI::Option* option) { return !option->nonpositional(); });
      parts.push_back(make_group("Options", false, own));
      parts.push_back(make_group("Common options", false, inherited_));
    }
    parts.push_back(app->get_footer());
    for (std::string& part : parts) part = std::string(trim(part));
    std::erase(parts, "");
    std::string text = join(parts, "\n\n") + '\n';
    while (contains(text, "\n\n\n")) text.erase(text.find("\n\n\n"), 1);
    return text;
  }

  std::string make_subcommand(const CLI::App* app) const override {
    return help_entry(app->get_name(), app->get_description());
  }

  std::string make_option(const CLI::Option* option, bool positional) const override {
    return help_entry(make_option_name(option, positional) + make_option_opts(option),
                      option->get_description());
  }

 private:
  std::vector<const CLI::Option*> inherited_;
};

std::vector<std::string> choices_for(const std::string& value) {
  if (value == "FORMAT") return format_names();
  if (value.starts_with('{')) return split(value.substr(1, value.size() - 2), ',');
  std::vector<std::string> choices;
  if (value.starts_with("CODE")) {
    for (const CodeInfo& info : finding_codes()) choices.emplace_back(info.code);
  } else if (value == "EXPR") {
    for (const Quantity& subject : requirement_subjects(built_in_tables()))
      choices.emplace_back(subject.name);
  }
  return choices;
}

ManualOption described(const CLI::Option& option, bool inherited) {
  ManualOption entry{.description = option.get_description(),
                     .repeats = option.get_items_expected_max() > 1,
                     .inherited = inherited};
  for (const std::string& name : option.get_snames()) entry.flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) entry.flags.push_back("--" + name);
  const std::string type = option.get_type_name();
  if (entry.flags.empty()) {
    entry.value = option.get_name();
  } else if (option.get_items_expected_max() > 0) {
    entry.value =
        contains(type, ":{") ? type.substr(type.find('{')) : type.substr(0, type.find(':'));
  }
  entry.choices = choices_for(entry.value);
  entry.takes_path = std::ranges::any_of(
      std::array{"FILE", "PATH", "EXE"},
      [&](std::string_view word) { return contains(type, word) || contains(entry.value, word); });
  return entry;
}

Manual manual_of(const std::vector<Command>& commands) {
  Manual manual;
  for (const Command& command : commands) {
    const CLI::App& app = *command.app;
    ManualCommand entry{.name = manual.empty() ? "" : app.get_name(),
                        .description = app.get_description(),
                        .footer = app.get_footer()};
    for (const CLI::Option* option : own_options(app))
      entry.options.push_back(described(*option, false));
    for (const CLI::Option* option : inherited_options(command)) {
      entry.options.push_back(described(*option, true));
    }
    manual.push_back(std::move(entry));
  }
  return manual;
}

[[noreturn]] void generate(const std::string& kind, const std::vector<Command>& commands) {
  const std::map<std::string, std::string (*)(const Manual&)> writers{
      {"man", man_page}, {"bash", bash_completion}, {"zsh", zsh_completion}};
  if (!writers.contains(kind)) throw InputError("--generate takes man, bash or zsh");
  os::write_standard_output(writers.at(kind)(manual_of(commands)));
  throw CLI::Success();
}

}  // namespace

void add_help(CLI::App& root, const std::vector<Command>& commands) {
  root.set_version_flag("-V,--version",
                        fmt::format("gpucheck {}\ntables: {}\nkernels: {}", release_version(),
                                    tables_date, bench::kernel_build()),
                        "Print the version, table date and architectures");
  root.add_option_function<std::string>(
          "--generate", [&commands](const std::string& kind) { generate(kind, commands); },
          "Print the man page, or a shell's completions")
      ->type_name("{man,bash,zsh}")
      ->configurable(false);
  root.footer(root_footer);
  for (const Command& command : commands) {
    command.app->formatter(std::make_shared<Help>(inherited_options(command)));
  }
}

}  // namespace gpucheck::cli
