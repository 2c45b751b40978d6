#include <array>
#include <map>

#include "base/characters.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/strings.hpp"
#include "gpucheck/error.hpp"
#include "project/base_image.hpp"
#include "project/image_commands.hpp"

// A Dockerfile's instructions, variables and stages.
namespace gpucheck::project {
namespace {

struct Instruction {
  std::string keyword;  ///< In lower case.
  Passage passage;      ///< With the keyword.
};

struct Stage {
  std::string name;
  Word base;
  std::vector<Instruction> instructions;
};

bool is_blank(std::string_view line) {
  line = trim(line);
  return line.empty() || line.starts_with('#') || line.starts_with("```");
}

/// The word that ends the instruction's here-document, if it has one.
std::optional<std::string> here_document_end(std::string_view text) {
  auto rest = text_after(text, " <<");
  if (!rest || rest->starts_with('<')) return std::nullopt;
  rest->remove_prefix(std::min(rest->find_first_not_of("-\"'"), rest->size()));
  std::string word(rest->begin(), std::ranges::find_if_not(*rest, is_word));
  return word.empty() || is_digit(word.front()) ? std::nullopt : std::optional(word);
}

/// Adds lines from `number` on, as far as backslashes continue them. Leaves `number` at the last.
void add_continued(Passage& passage, const SourceFile& file, int& number) {
  const bool by_directive =
      contains(file.line(1), "escape=`") || contains(file.line(2), "escape=`");
  const char escape = by_directive ? '`' : '\\';
  for (; number <= file.line_count(); ++number) {
    const std::string_view line = file.line(number);
    if (is_blank(line)) continue;
    const bool continues = trim(line).ends_with(escape);
    passage.add(number, continues ? line.substr(0, line.rfind(escape)) : line);
    if (!continues) return;
  }
}

void add_here_document(Instruction& instruction, const SourceFile& file, int& number) {
  Passage& passage = instruction.passage;
  const auto end = here_document_end(passage.text);
  if (!end) return;
  // Given to any other program, it is no script.
  const bool is_script =
      instruction.keyword == "run" &&
      std::ranges::all_of(words(lower(passage.text)), [](const std::string& word) {
        return word == "run" || word.ends_with("sh") || word.starts_with('-') ||
               word.starts_with("<<");
      });
  while (++number <= file.line_count() && trim(file.line(number)) != *end) {
    if (!is_script || is_blank(file.line(number))) continue;
    passage.text += '\n';
    add_continued(passage, file, number);
  }
}

std::vector<Instruction> instructions_of(const SourceFile& file) {
  constexpr std::array keywords{"add",    "arg",   "cmd",         "copy",  "entrypoint", "env",
                                "expose", "from",  "healthcheck", "label", "maintainer", "onbuild",
                                "run",    "shell", "stopsignal",  "user",  "volume",     "workdir"};
  std::vector<Instruction> instructions;
  for (int number = 1; number <= file.line_count(); ++number) {
    if (is_blank(file.line(number))) continue;
    Instruction& next = instructions.emplace_back();
    next.keyword = lower(words(file.line(number)).front());
    if (next.keyword.ends_with('\\')) next.keyword.pop_back();
    if (!includes(keywords, next.keyword)) file.refuse(number, "this is no Dockerfile instruction");
    add_continued(next.passage, file, number);
    add_here_document(next, file, number);
  }
  return instructions;
}

/// RUN ["pip", "install", "torch"] as a shell's command. Any other passage stays as it is.
Passage as_script(Passage passage) {
  const std::size_t start = passage.text.find('[');
  if (start == std::string::npos || words(passage.text.substr(0, start)).size() > 1) return passage;
  const std::string list = passage.text.substr(start);
  if (!Json::accept(list)) return passage;
  std::string text;
  for (const Json& item : parse_json(list)) text += item.dump() + " ";
  return {text, {*passage.lines.begin()}};
}

class DockerfileReader {
 public:
  DockerfileReader(Survey& survey, const SourceFile& file) : survey_(survey), file_(file) {
    constexpr std::size_t most_stages = 200;
    const std::string architecture = survey.platform.ends_with("aarch64") ? "arm64" : "amd64";
    globals_ = {{"TARGETARCH", architecture},
                {"TARGETPLATFORM", "linux/" + architecture},
                {"TARGETOS", "linux"}};
    for (Instruction& instruction : instructions_of(file)) {
      if (instruction.keyword == "from") {
        if (stages_.size() == most_stages) file.refuse(1, "this has too many stages");
        begin_stage(instruction);
      } else if (stages_.empty()) {
        set_arguments(arguments_of(instruction, globals_), globals_);
      } else {
        stages_.back().instructions.push_back(std::move(instruction));
      }
    }
    if (stages_.empty()) file.refuse(1, "this is not a Dockerfile: it has no FROM");
  }

  void read() {
    const auto& target = survey_.options.target;
    const auto last = target ? stage_named(*target, stages_.size()) : stages_.size() - 1;
    if (!last)
      throw InputError(fmt::format("--target {}: {} has no such stage", *target, file_.path()));
    StageState state = build(*last);
    survey_.final_environment =
        PythonEnvironments(survey_.environments, state.shell, state.variables).current();
    std::vector<std::string> others;
    for (std::size_t index = 0; index < stages_.size(); ++index) {
      if (!built_.contains(index) && !stages_[index].name.empty())
        others.push_back(stages_[index].name);
    }
    if (!others.empty() && !target)
      survey_.note({file_.path()}, "give --target to judge another stage: " + join(others, ", "));
  }

 private:
  [[nodiscard]] std::vector<Word> arguments_of(const Instruction& instruction,
                                               const Variables& variables) const {
    auto words = ShellWords(file_, instruction.passage, variables, false)
                     .next_command()
                     .value_or(std::vector<Word>());
    if (!words.empty()) words.erase(words.begin());
    return words;
  }

  void begin_stage(const Instruction& instruction) {
    auto words = arguments_of(instruction, globals_);
    std::erase_if(words, [](const Word& word) { return word.text.starts_with("--"); });
    if (words.empty())
      file_.refuse(instruction.passage.lines.begin()->second, "FROM names no image");
    // An argument with no value leaves a hole, which the build fills with --build-arg.
    const std::string& name = words.front().text;
    if (name.ends_with(':') || contains(name, ":-")) words.front().unknown = true;
    stages_.push_back({words.size() > 2 ? lower(words[2].text) : "", words.front()});
  }

  void set_arguments(const std::vector<Word>& words, Variables& variables) const {
    for (const Word& word : words) {
      const std::string name = word.text.substr(0, word.text.find('='));
      const auto& given = survey_.options.build_arguments;
      if (given.contains(name)) {
        variables[name] = given.at(name);
      } else if (name != word.text && !word.unknown) {
        variables[name] = word.text.substr(name.size() + 1);
      } else if (name == word.text && globals_.contains(name)) {
        variables[name] = globals_.at(name);
      }
    }
  }

  static void set_environment(std::vector<Word> words, Variables& variables) {
    if (words.size() > 1 && !contains(words.front().text, "=")) {
      // The old form, ENV NAME value.
      Word joined{words.front().text + "="};
      for (std::size_t index = 1; index < words.size(); ++index) {
        joined.text += (index > 1 ? " " : "") + words[index].text;
        joined.unknown = joined.unknown || words[index].unknown;
      }
      words = {joined};
    }
    for (const Word& word : words) {
      const std::string name = word.text.substr(0, word.text.find('='));
      variables[name] = text_after(word.text, "=").value_or("");
      if (word.unknown) variables.erase(name);
    }
  }

  [[nodiscard]] std::optional<std::size_t> stage_named(const std::string& name,
                                                       std::size_t before) const {
    for (std::size_t index = 0; index < before; ++index) {
      if (stages_[index].name == lower(name) || name == std::to_string(index)) return index;
    }
    return std::nullopt;
  }

  void copy(std::vector<Word> words, std::size_t index, StageState& state) {
    std::optional<std::string> from;
    for (const Word& word : words) {
      if (const auto name = text_after(word.text, "--from=")) from = *name;
    }
    std::erase_if(words, [](const Word& word) { return word.text.starts_with("--"); });
    if (words.size() < 2) return;
    const std::string destination = words.back().text;
    words.pop_back();
    for (const Word& word : words) {
      if (from) {
        copy_from(*from, word, index);
        continue;
      }
      const std::string name = file_name(word.text);
      state.has_folders =
          state.has_folders || name.size() < 2 || !contains(name, ".") || contains(name, "*");
      state.copies.emplace_back(name, word.text);
      if (contains(file_name(destination), "."))
        state.copies.emplace_back(file_name(destination), word.text);
    }
  }

  /// An environment that another stage filled comes with what was installed there.
  void copy_from(const std::string& from, const Word& path, std::size_t index) {
    constexpr std::array environments{"venv",  "/env",       "-packages", "conda",
                                      "mamba", "/usr/local", ".local",    "/install"};
    const std::string text = lower(path.text);
    if (contains(text, "cud") || contains(text, ".so") || contains(text, "/usr/l"))
      survey_.project.complete = false;
    const auto stage = stage_named(from, index);
    const auto holds = [&](const char* part) { return contains(text, part); };
    if (!stage || built_.contains(*stage) ||
        (std::ranges::none_of(environments, holds) && !same_folder(text, "/app")))
      return;
    const Project own = survey_.project;
    static_cast<void>(build(*stage));
    survey_.project.image = own.image;
    survey_.project.complete = survey_.project.complete && own.complete;
  }

  [[nodiscard]] StageState build(std::size_t index) {
    if (const auto done = built_.find(index); done != built_.end()) return done->second;
    const Stage& stage = stages_[index];
    const auto parent = stage_named(stage.base.text, index);
    StageState state = parent ? build(*parent) : StageState{{{"PATH", "/usr/bin"}}};
    if (!parent) use_base_image(survey_, stage.base);
    for (const Instruction& instruction : stage.instructions) {
      const std::string& keyword = instruction.keyword;
      if (keyword == "run") {
        read_script(survey_, file_, as_script(instruction.passage), state);
      } else if (keyword == "shell") {
        const Instruction command{keyword, as_script(instruction.passage)};
        PythonEnvironments(survey_.environments, state.shell, state.variables)
            .use_shell(arguments_of(command, state.variables));
      } else if (keyword == "arg") {
        set_arguments(arguments_of(instruction, state.variables), state.variables);
      } else if (keyword == "env") {
        set_environment(arguments_of(instruction, state.variables), state.variables);
      } else if (keyword == "copy" || keyword == "add") {
        copy(arguments_of(instruction, state.variables), index, state);
      }
    }
    return built_[index] = state;
  }

  Survey& survey_;
  const SourceFile& file_;
  Variables globals_;
  std::vector<Stage> stages_;
  std::map<std::size_t, StageState> built_;
};

}  // namespace

void read_dockerfile(Survey& survey, const SourceFile& file) {
  DockerfileReader(survey, file).read();
}

}  // namespace gpucheck::project
