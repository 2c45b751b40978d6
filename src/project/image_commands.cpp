#include "project/image_commands.hpp"

#include <array>
#include <utility>

#include "base/characters.hpp"
#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/packages.hpp"

namespace gpucheck::project {
namespace {

using Words = std::vector<Word>;

std::string program_of(const Word& word) {
  const std::string name = file_name(word.text);
  return name.starts_with("pip3") ? "pip" : name;
}

/// What follows "|| true" runs in any case.
bool ends_fallback(const Words& words) {
  return !words.empty() && includes(std::array{"true", ":", "echo", "exit"}, words.front().text);
}

class ScriptReader {
 public:
  ScriptReader(Survey& survey, const SourceFile& file, StageState& stage)
      : survey_(survey),
        file_(file),
        stage_(stage),
        variables_(stage.variables),
        environments_(survey.environments, stage.shell, variables_) {}

  void read(const Passage& script, int depth = 0) {
    ShellWords shell(file_, script, variables_, true);
    while (auto words = shell.next_command()) {
      drop_lead(*words);
      if (!words->empty()) read_command(*words, depth);
      const bool tests = !words->empty() &&
                         (words->front().text == "test" || words->front().text.starts_with('['));
      const std::string& ending = shell.ending();
      guarded_ = ending != ";" && ending != "\n" &&
                 (tests || ending == "||" || (guarded_ && !ends_fallback(*words)));
    }
  }

 private:
  /// Keywords, assignments and RUN's own options.
  void drop_lead(Words& words) {
    constexpr std::array openers{"if", "case", "for", "while", "until"};
    constexpr std::array closers{"fi", "esac", "done"};
    constexpr std::array others{"run",    "then", "else", "elif", "do",
                                "export", "env",  "sudo", "{",    "!"};
    auto word = words.begin();
    for (; word != words.end(); ++word) {
      const std::string& text = word->text;
      const std::size_t equals = text.find('=');
      if (includes(openers, text)) {
        ++conditions_;
      } else if (includes(closers, text)) {
        conditions_ = std::max(conditions_ - 1, 0);
      } else if (equals != std::string::npos &&
                 std::ranges::all_of(text.substr(0, equals), is_word)) {
        variables_[text.substr(0, equals)] = text.substr(equals + 1);
        if (word->unknown || conditions_ > 0) variables_.erase(text.substr(0, equals));
      } else if (!includes(others, lower(text)) && !text.starts_with("--")) {
        break;
      }
    }
    words.erase(words.begin(), word);
  }

  void read_command(const Words& words, int depth) {
    constexpr std::array installers{"pip", "uv", "poetry", "conda", "mamba", "micromamba"};
    constexpr std::array verbs{"install", "uninstall", "sync", "create", "update", "add"};
    const auto verb = std::ranges::find_first_of(words, verbs, {}, &Word::text);
    const auto is_installer = [&](const Word& word) {
      return includes(installers, program_of(word));
    };
    const auto tool = std::find_if(std::make_reverse_iterator(verb), words.rend(), is_installer);
    const bool installs = verb != words.end() && tool != words.rend() &&
                          !program_of(words.front()).starts_with("apt") &&
                          words.front().text != "echo";
    watch_python(words);
    environments_.watch(words);
    if (!installs) return read_other(words, depth);

    const std::string program = program_of(*tool);
    const bool by_uv = program == "uv" || (tool + 1 != words.rend() && program_of(tool[1]) == "uv");
    const std::size_t before = survey_.batches.size();
    survey_.begin_batch(by_uv ? Installer::uv : Installer::pip);
    survey_.batch().reads_uv_sources = by_uv && !has_word(words, "--no-sources");
    survey_.batch().reads_poetry_sources = program == "poetry";
    const Words arguments(verb + 1, words.end());
    std::string environment;
    if (program == "pip") {
      run_pip(verb->text, arguments);
      environment = by_uv ? environments_.of_uv_pip(words) : environments_.of_pip(words);
    } else if (program == "uv" || program == "poetry") {
      run_project_tool(program, *verb, arguments);
      environment = by_uv ? environments_.of_uv_project() : environments_.of_poetry();
    } else {
      environment = environments_.of_conda(words, run_conda(arguments));
    }
    if (conditions_ > 0 || guarded_) doubt_batches_from(before, verb->line.place);
    for (std::size_t index = before; index < survey_.batches.size(); ++index)
      survey_.batches[index].environment = environment;
  }

  void doubt_batches_from(std::size_t first, const SourcePlace& place) {
    const auto start = survey_.batches.begin() + static_cast<std::ptrdiff_t>(first);
    if (std::all_of(start, survey_.batches.end(),
                    [](const Batch& batch) { return batch.requests.empty(); }))
      return;
    survey_.batches.resize(first);
    survey_.begin_batch(Installer::pip);
    survey_.lose_track(place, "whether this command runs depends on a condition");
  }

  void watch_python(const Words& words) {
    for (const Word& word : words) {
      const std::string name = file_name(word.text);
      if (name.starts_with("python3.")) survey_.use_python(*version_after(name, "python"), true);
    }
    for (const char* option : {"--python", "pin"}) {
      for (const std::string& value : values_of(words, option)) {
        if (const auto python = Version::parse(value)) survey_.use_python(*python, true);
      }
    }
  }

  void read_other(const Words& words, int depth) {
    const std::string program = program_of(words.front());
    const SourcePlace& place = words.front().line.place;
    if (program == "git" && has_word(words, "clone")) stage_.has_folders = false;
    for (const auto& [key, name] : {std::pair("global.index-url", "PIP_INDEX_URL"),
                                    std::pair("global.extra-index-url", "PIP_EXTRA_INDEX_URL"),
                                    std::pair("virtualenvs.create", "POETRY_VIRTUALENVS_CREATE")}) {
      for (const std::string& value : values_of(words, key))
        variables_[name] = stage_.variables[name] = value;
    }
    const bool is_shell = program == "bash" || program == "sh";
    if (is_shell && words.size() > 2 && words[1].text.ends_with('c') && depth == 0) {
      Passage inner;
      inner.add(place.line, words[2].text);
      const auto outer = environments_.activated;
      read(inner, depth + 1);
      environments_.activated = outer;
      return;
    }
    const auto names_cuda = [](const Word& word) {
      const std::string text = lower(word.text);
      return contains(text, "cuda") || contains(text, "cudnn") || contains(text, "cublas");
    };
    const bool is_script = program.ends_with(".sh") || (is_shell && words.size() > 1);
    if (is_script) survey_.note(place, "what this script installs is not known");
    if (is_script || words.front().unknown) survey_.project.complete = false;
    if (!has_word(words, "install") || std::ranges::none_of(words, names_cuda)) return;
    survey_.note(place, "the CUDA packages that this installs are not judged");
    survey_.project.complete = false;
    // They may replace or complete the image's own.
    if (auto& image = survey_.project.image) image->flavour.clear();
  }

  /// A path in the image, as a file of the build's context: the Dockerfile's folder, or one above.
  [[nodiscard]] std::optional<SourceFile> open(const std::string& path) const {
    std::vector<std::string> names;
    for (const auto& [name, source] : stage_.copies) {
      if (name == file_name(path)) names.insert(names.begin(), source);
    }
    // The folders that a path starts with may be the image's, such as /app.
    for (std::size_t at = 0; stage_.has_folders && at < path.size(); at = path.find('/', at + 1))
      names.push_back(path.substr(path[at] == '/' ? at + 1 : at));
    for (const std::string& name : names) {
      if (contains(name, "..") || name.starts_with('/')) continue;
      const std::string folder = lower(file_name(folder_of(file_.path())));
      const bool is_below_top = contains(folder, "docker") || contains(folder, "container");
      for (const std::string& candidate :
           {file_.beside(name), file_.beside(is_below_top ? "../" + name : name), name}) {
        if (auto file = survey_.open(candidate)) return file;
      }
    }
    return std::nullopt;
  }

  void run_pip(const std::string& verb, const Words& arguments) {
    if (verb == "uninstall") {
      for (const Word& word : arguments)
        survey_.batch().removed.push_back(normalise_package_name(word.text));
      return;
    }
    constexpr auto settings = std::to_array<std::pair<const char*, const char*>>(
        {{"PIP_INDEX_URL", "-i"},
         {"PIP_EXTRA_INDEX_URL", "--extra-index-url"},
         {"PIP_FIND_LINKS", "-f"},
         {"PIP_CONSTRAINT", "-c"},
         {"UV_INDEX_URL", "-i"},
         {"UV_DEFAULT_INDEX", "-i"},
         {"UV_EXTRA_INDEX_URL", "--extra-index-url"},
         {"UV_INDEX", "--extra-index-url"},
         {"UV_TORCH_BACKEND", "--torch-backend"}});
    const bool by_uv = survey_.batch().installer == Installer::uv;
    const ProjectLine line{arguments.empty() ? SourcePlace{file_.path()}
                                             : arguments.front().line.place};
    Words all;
    for (const auto& [name, option] : settings) {
      const auto found = variables_.find(name);
      if (found == variables_.end() || found->first.starts_with("UV") != by_uv) continue;
      for (const std::string& value : words(found->second))
        append(all, {{option, line}, {value, line}});
    }
    // It may name any index.
    if (includes_by(stage_.copies, "pip.conf", &std::pair<std::string, std::string>::first))
      survey_.batch().indexes.push_back({"pip.conf", IndexRole::extra, line});
    for (const Word& word : arguments) {
      if (verb == "sync" && word.text.ends_with(".txt")) all.push_back({"-r", line});
      all.push_back(word);
    }
    survey_.batch().best_match = includes(values_of(all, "--index-strategy"), "unsafe-best-match");
    read_pip_arguments(survey_, all, [this](const std::string& path) { return open(path); });
  }

  void run_project_tool(const std::string& program, const Word& verb, const Words& arguments) {
    if (program == "uv" && verb.text != "sync" && verb.text != "add") return;
    survey_.batch().installer = Installer::uv;
    if (verb.text == "add") return run_pip("install", arguments);
    std::vector<std::string> extras;
    for (const char* option : {"--extra", "--group", "--extras", "-E", "--with"})
      append(extras, values_of(arguments, option));
    if (const auto lock = open(program + ".lock")) {
      read_lock(survey_, *lock, extras);
    } else if (const auto file = open("pyproject.toml")) {
      read_pyproject(survey_, *file, extras);
    } else {
      survey_.lose_track(verb.line.place, "pyproject.toml was not found");
    }
    Batch& batch = survey_.batch();
    for (const std::string& name : values_of(arguments, "--no-install-package")) {
      std::erase_if(batch.requests, [&](const Request& request) { return request.name == name; });
      batch.without_dependencies = true;
    }
  }

  /// Returns the name in the environment.yml that it reads, if any.
  std::string run_conda(const Words& arguments) {
    std::string name;
    constexpr std::array takes_value{"-c", "--channel", "-n", "--name", "-p", "--prefix", "-r"};
    survey_.batch().installer = Installer::conda;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const Word& word = arguments[index];
      const std::string path(text_after(word.text, "--file=").value_or(word.text));
      if (includes(takes_value, word.text)) {
        ++index;
      } else if (path.ends_with(".yml") || path.ends_with(".yaml") || path.ends_with(".txt")) {
        const auto file = path.ends_with(".txt") ? std::nullopt : open(path);
        if (file) name = read_conda_environment(survey_, *file);
        if (!file) survey_.lose_track(word.line.place, path + " was not read");
        survey_.begin_batch(Installer::conda);
      } else if (word.unknown) {
        survey_.lose_track(word.line.place, fmt::format("the value of {} is not known", word.text));
      } else if (!word.text.starts_with('-')) {
        add_conda_spec(survey_, word.text, word.line);
      }
    }
    return name;
  }

  Survey& survey_;
  const SourceFile& file_;
  StageState& stage_;
  Variables variables_;  ///< What a script exports ends with it.
  PythonEnvironments environments_;
  bool guarded_ = false;  ///< After a test or ||, until the list ends.
  int conditions_ = 0;
};

}  // namespace

void read_script(Survey& survey, const SourceFile& file, const Passage& script, StageState& state) {
  if (contains(script.text, "type=bind")) state.has_folders = true;
  ScriptReader(survey, file, state).read(script);
}

}  // namespace gpucheck::project
