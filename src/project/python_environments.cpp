#include "project/python_environments.hpp"

#include <array>

#include "base/path.hpp"
#include "base/strings.hpp"

namespace gpucheck::project {
namespace {

constexpr const char* project_environment = ".venv";

std::optional<std::string> conda_name(const std::vector<Word>& words) {
  for (const char* option : {"-n", "--name", "-p", "--prefix"}) {
    if (const auto values = values_of(words, option); !values.empty()) return values.front();
  }
  return std::nullopt;
}

/// The path that venv, virtualenv or `uv venv` is given, unless that sees the system's packages.
std::optional<std::string> venv_made_by(const std::vector<Word>& words) {
  constexpr std::array makers{"venv", "virtualenv"};
  auto word = std::ranges::find_first_of(words, makers, {}, &Word::text);
  if (word == words.end() || has_word(words, "--system-site-packages") ||
      (word != words.begin() && (word - 1)->text != "-m" && file_name((word - 1)->text) != "uv"))
    return std::nullopt;
  while (++word != words.end()) {
    const bool is_value = includes(std::array{"-p", "--python", "--prompt"}, (word - 1)->text);
    if (!word->text.starts_with('-') && !is_value) return word->text;
  }
  return project_environment;
}

}  // namespace

PythonEnvironments::PythonEnvironments(std::vector<std::string>& made, ShellStart& start,
                                       const Variables& variables)
    : made_(made), start_(start), variables_(variables) {
  if (start.reads_profile && !start.profile.empty()) activated = start.profile;
  if (!start.wrapper.empty()) activated = start.wrapper;
}

void PythonEnvironments::watch(const std::vector<Word>& words) {
  if (const auto path = venv_made_by(words)) make(*path);
  std::vector<std::string> texts;
  for (const Word& word : words) append(texts, gpucheck::words(word.text));
  if (texts.empty()) return;
  if (texts.front() == "echo") {
    texts.erase(texts.begin());
    start_.profile = activated_by(texts).value_or(start_.profile);
  } else if (has_word(words, "deactivate")) {
    activated.reset();
  } else if (const auto name = activated_by(texts)) {
    activated = name;
  }
}

void PythonEnvironments::use_shell(const std::vector<Word>& words) {
  start_.wrapper = has_word(words, "run") ? known(conda_name(words).value_or("")) : "";
  start_.reads_profile = std::ranges::any_of(words, [](const Word& word) {
    return includes(std::array{"-l", "-lc", "--login", "-i", "-ic", "-il"}, word.text);
  });
}

std::string PythonEnvironments::current() const {
  if (activated) return *activated;
  for (const std::string& folder : split(value_of("PATH"), ':')) {
    if (folder == "/usr/bin") break;
    if (std::string name = holding(folder + "/"); !name.empty()) return name;
  }
  return "";
}

std::string PythonEnvironments::of_pip(const std::vector<Word>& words) {
  const std::string& program = words.front().text;
  if (words.size() > 1 && words[1].text == "run") {
    if (file_name(program) == "poetry") return of_poetry();
    if (file_name(program) == "uv") return of_uv_project();
    return conda_name(words) ? known(*conda_name(words)) : current();
  }
  return contains(program, "/") ? holding(program) : current();
}

std::string PythonEnvironments::of_uv_pip(const std::vector<Word>& words) const {
  for (const char* option : {"-p", "--python"}) {
    for (const std::string& path : values_of(words, option)) {
      if (contains(path, "/")) return contains(path, "/bin/") ? holding(path) : known(path);
    }
  }
  if (has_word(words, "--system") || !value_of("UV_SYSTEM_PYTHON").empty()) return "";
  for (const std::string& name : {activated.value_or(""), known(value_of("VIRTUAL_ENV"))}) {
    if (!name.empty()) return name;
  }
  return current().empty() ? known(project_environment) : current();
}

std::string PythonEnvironments::of_uv_project() {
  const std::string path = value_of("UV_PROJECT_ENVIRONMENT");
  return make(path.empty() ? project_environment : path);
}

std::string PythonEnvironments::of_poetry() {
  if (std::string name = activated.value_or(known(value_of("VIRTUAL_ENV"))); !name.empty())
    return name;
  const std::string creates = lower(value_of("POETRY_VIRTUALENVS_CREATE"));
  return creates == "false" || creates == "0" ? current() : make(project_environment);
}

std::string PythonEnvironments::of_conda(const std::vector<Word>& words,
                                         const std::string& in_file) {
  const bool makes = has_word(words, "create") || has_word(words, "env");
  const std::string name = conda_name(words).value_or(makes ? in_file : "");
  if (name.empty()) return current();
  return makes && !has_word(words, "--clone") ? make(name) : known(name);
}

std::string PythonEnvironments::make(const std::string& path) {
  constexpr std::array images_own{"base", "root", "/opt/conda", "/usr", "/usr/local"};
  const std::string folder = path.substr(0, path.find_last_not_of('/') + 1);
  if (!includes(images_own, folder)) add_once(made_, file_name(folder));
  return known(folder);
}

std::string PythonEnvironments::known(const std::string& path) const {
  const std::string name = file_name(path.substr(0, path.find_last_not_of('/') + 1));
  return includes(made_, name) ? name : "";
}

/// The one whose bin folder holds `path`.
std::string PythonEnvironments::holding(const std::string& path) const {
  const std::size_t bin = path.rfind("/bin/");
  return bin == std::string::npos ? "" : known(path.substr(0, bin));
}

std::optional<std::string> PythonEnvironments::activated_by(
    const std::vector<std::string>& words) const {
  constexpr std::array activators{".", "source", "conda", "mamba", "micromamba"};
  if (words.size() < 2 || !includes(activators, file_name(words[0])) ||
      file_name(words[1]) != "activate")
    return std::nullopt;
  return words.size() > 2 ? known(words[2]) : holding(words[1]);
}

std::string PythonEnvironments::value_of(const char* variable) const {
  const auto found = variables_.find(variable);
  return found == variables_.end() ? "" : found->second;
}

}  // namespace gpucheck::project
