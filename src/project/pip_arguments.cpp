#include <array>

#include "base/strings.hpp"
#include "project/survey.hpp"

// The options of pip and of `uv pip`.
namespace gpucheck::project {
namespace {

enum class Meaning { none, index, extra_index, include, constrain, editable, backend };

struct PipOption {
  std::string_view name;
  Meaning meaning = Meaning::none;
};

// Those that take a value.
constexpr auto pip_options = std::to_array<PipOption>({
    {"-i", Meaning::index},
    {"--index-url", Meaning::index},
    {"--default-index", Meaning::index},
    {"--extra-index-url", Meaning::extra_index},
    {"--index", Meaning::extra_index},
    {"-f", Meaning::extra_index},
    {"--find-links", Meaning::extra_index},
    {"-r", Meaning::include},
    {"--requirement", Meaning::include},
    {"--requirements", Meaning::include},
    {"-c", Meaning::constrain},
    {"--constraint", Meaning::constrain},
    {"--constraints", Meaning::constrain},
    {"--override", Meaning::constrain},
    {"-e", Meaning::editable},
    {"--editable", Meaning::editable},
    {"--torch-backend", Meaning::backend},
    {"-t"},
    {"--target"},
    {"--prefix"},
    {"--root"},
    {"--src"},
    {"--cache-dir"},
    {"--trusted-host"},
    {"--timeout"},
    {"--default-timeout"},
    {"--retries"},
    {"--proxy"},
    {"--cert"},
    {"--log"},
    {"--no-binary"},
    {"--only-binary"},
    {"--platform"},
    {"--python-version"},
    {"-p"},
    {"--python"},
    {"--upgrade-strategy"},
    {"--index-strategy"},
    {"--link-mode"},
    {"--progress-bar"},
    {"--root-user-action"},
    {"--use-feature"},
    {"--use-deprecated"},
    {"-C"},
    {"--config-settings"},
    {"--global-option"},
    {"--prerelease"},
    {"--extra"},
    {"--group"},
    {"-w"},
    {"--wheel-dir"},
});

void include_file(Survey& survey, const Word& name, const Opener& open, bool only_limits) {
  const auto file = name.unknown ? std::nullopt : open(name.text);
  if (!file) return survey.lose_track(name.line.place, name.text + " was not found");
  if (name.text.ends_with("pyproject.toml"))
    return read_pyproject(survey, *file, survey.options.extras);
  if (name.text.ends_with(".toml")) return read_lock(survey, *file, survey.options.extras);
  read_requirements(survey, *file, only_limits);
}

/// ".", or "./app[gpu]".
void install_folder(Survey& survey, const Word& word, const Opener& open) {
  const std::string folder = word.text.substr(0, word.text.find('['));
  const std::string_view list = text_after(word.text, "[").value_or("");
  const auto file = open(folder + "/pyproject.toml");
  if (!file) {
    return survey.note(
        word.line.place,
        fmt::format("what {} depends on is not known: it has no pyproject.toml", folder));
  }
  read_pyproject(survey, *file, split(list.substr(0, list.find(']')), ','));
}

void install_word(Survey& survey, const Word& word, const Opener& open) {
  const std::string name = word.text.substr(0, word.text.find_first_of("$[<>=!~ @"));
  const bool is_path = word.text.starts_with('.') || word.text.starts_with('/');
  if (word.unknown) {
    if (name.empty() || survey.matters(lower(name)))
      survey.lose_track(word.line.place, fmt::format("the value of {} is not known", word.text));
  } else if (is_path && contains(word.text, "*")) {
    survey.lose_track(word.line.place, fmt::format("what {} holds is not known", word.text));
  } else if (is_path && !word.text.ends_with(".whl") && !word.text.ends_with(".tar.gz")) {
    install_folder(survey, word, open);
  } else if (!add_requirement(survey, word.text, word.line)) {
    survey.note(word.line.place, fmt::format("{} is not a requirement", word.text));
  }
}

void add_index(Survey& survey, const Word& value, IndexRole role) {
  if (value.unknown)
    return survey.lose_track(value.line.place,
                             fmt::format("the index {} is not known", value.text));
  survey.batch().indexes.push_back({without_passwords(value.text), role, value.line});
}

void apply_option(Survey& survey, Meaning meaning, Word value, const Opener& open) {
  switch (meaning) {
    case Meaning::index:
      return add_index(survey, value, IndexRole::primary);
    case Meaning::extra_index:
      return add_index(survey, value, IndexRole::extra);
    case Meaning::include:
    case Meaning::constrain:
      return include_file(survey, value, open, meaning == Meaning::constrain);
    case Meaning::editable:
      return install_word(survey, value, open);
    case Meaning::backend:
      // With "auto", uv asks the machine that builds.
      value.unknown = value.unknown || value.text == "auto";
      if (!value.unknown) value.text = "torch/" + value.text;
      value.line.style = LineStyle::fixed;
      return add_index(survey, value, IndexRole::extra);
    case Meaning::none:
      return;
  }
}

/// The value in "--option=value" or "-rvalue".
Word tail_of(Word word, std::size_t start) {
  word.text.erase(0, start);
  word.line.offset += static_cast<int>(start);
  word.line.length -= static_cast<int>(start);
  return word;
}

}  // namespace

void read_pip_arguments(Survey& survey, const std::vector<Word>& words, const Opener& open) {
  constexpr std::array upgrades{"-U",          "--upgrade", "--force-reinstall",
                                "--reinstall", "-I",        "--ignore-installed"};
  for (std::size_t index = 0; index < words.size(); ++index) {
    const Word& word = words[index];
    if (!word.text.starts_with('-')) {
      install_word(survey, word, open);
      continue;
    }
    if (includes(upgrades, word.text)) survey.batch().upgrade = true;
    if (word.text == "--no-deps") survey.batch().without_dependencies = true;
    if (word.text == "--no-index") survey.lose_track(word.line.place, "it installs from no index");
    const bool is_long = word.text.starts_with("--");
    const std::string name = word.text.substr(0, is_long ? word.text.find('=') : 2);
    const PipOption* option = find_by(pip_options, name, &PipOption::name);
    if (option == nullptr) continue;
    if (name != word.text) {
      apply_option(survey, option->meaning, tail_of(word, name.size() + (is_long ? 1 : 0)), open);
    } else if (++index < words.size()) {
      apply_option(survey, option->meaning, words[index], open);
    }
  }
}

}  // namespace gpucheck::project
