#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "project/survey.hpp"

namespace gpucheck::project {

using Variables = std::map<std::string, std::string>;

/// Lines of a file, joined into one text.
struct Passage {
  std::string text;
  std::map<std::size_t, int> lines;  ///< The number of the line that starts at each offset.

  void add(int number, std::string_view line) {
    lines[text.size()] = number;
    text += line;
  }
};

/// Splits a passage as a POSIX shell would, without running any of it.
class ShellWords {
 public:
  /// Without `operators`, as in most of a Dockerfile's instructions, only quotes and variables
  /// count.
  ShellWords(const SourceFile& file, const Passage& passage, const Variables& variables,
             bool operators)
      : file_(file), passage_(passage), variables_(variables), operators_(operators) {}

  /// The words up to the next operator, without redirections. None at the end.
  [[nodiscard]] std::optional<std::vector<Word>> next_command();
  /// The operator after that command.
  [[nodiscard]] const std::string& ending() const { return ending_; }

 private:
  [[nodiscard]] bool at_any(std::string_view letters) const;
  void read_word(std::vector<Word>& words);
  void read_text(Word& word, bool& splits);
  void expand(Word& word);
  [[nodiscard]] std::string_view take_group(char open, char close);
  [[nodiscard]] ProjectLine line_from(std::size_t start) const;

  const SourceFile& file_;
  const Passage& passage_;
  const Variables& variables_;
  bool operators_;
  std::size_t at_ = 0;
  std::string ending_;
};

[[nodiscard]] bool has_word(const std::vector<Word>& words, const char* text);
/// The values of an option, in either form.
[[nodiscard]] std::vector<std::string> values_of(const std::vector<Word>& words,
                                                 std::string_view option);

}  // namespace gpucheck::project
