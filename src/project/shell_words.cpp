#include "project/shell_words.hpp"

#include "base/characters.hpp"
#include "base/strings.hpp"

namespace gpucheck::project {
namespace {

constexpr std::string_view command_ends = ";&|()\n";
// Variables that double each other would otherwise fill the memory.
constexpr std::size_t longest_word = 1U << 14U;

/// NAME, NAME:-default, NAME:+other, NAME//from/to or NAME%.*; none for any other form.
std::optional<std::string> value_of(std::string_view expression, const Variables& variables) {
  const auto* end = std::ranges::find_if_not(expression, is_word);
  const auto found = variables.find(std::string(expression.begin(), end));
  std::string_view rest(end, expression.end());
  const bool is_set = found != variables.end() && !found->second.empty();
  if (contains(rest, "$")) return std::nullopt;
  if (rest.starts_with(":-")) return is_set ? found->second : std::string(rest.substr(2));
  if (rest.starts_with(":+")) return is_set ? std::string(rest.substr(2)) : "";
  if (found == variables.end()) return std::nullopt;
  std::string value = found->second;
  if (rest == "%.*") return value.substr(0, value.rfind('.'));
  if ((rest == "/./" || rest == "/.") && contains(value, "."))
    return value.erase(value.find('.'), 1);
  if (rest == "//./" || rest == "//.") {
    std::erase(value, '.');
    rest = {};
  }
  return rest.empty() ? std::optional(value) : std::nullopt;
}

}  // namespace

bool ShellWords::at_any(std::string_view letters) const {
  return at_ < passage_.text.size() && letters.find(passage_.text[at_]) != std::string_view::npos;
}

std::string_view ShellWords::take_group(char open, char close) {
  const std::string_view text = passage_.text;
  const std::size_t start = ++at_;
  for (int depth = 1; at_ < text.size(); ++at_) {
    if (text[at_] == close && --depth == 0) return text.substr(start, at_++ - start);
    if (text[at_] == open) ++depth;
  }
  return text.substr(start);
}

void ShellWords::expand(Word& word) {
  const std::string_view text = passage_.text;
  const std::size_t start = at_;
  std::optional<std::string> value;
  if (text[at_] == '`') {
    static_cast<void>(take_group('`', '`'));
  } else if (++at_; at_any("(")) {
    static_cast<void>(take_group('(', ')'));
  } else if (at_any("{")) {
    value = value_of(take_group('{', '}'), variables_);
  } else {
    while (at_ < text.size() && is_word(text[at_])) ++at_;
    value = value_of(text.substr(start + 1, at_ - start - 1), variables_);
  }
  if (word.text.size() > longest_word) value.reset();
  word.unknown = word.unknown || !value;
  word.text += value.value_or(std::string(text.substr(start, at_ - start)));
}

void ShellWords::read_text(Word& word, bool& splits) {
  const std::string_view text = passage_.text;
  bool quoted = false;
  while (at_ < text.size()) {
    if (!quoted && (at_any(" \t\n") || (operators_ && (at_any(command_ends) || at_any("<>")))))
      return;
    if (at_any("$`")) {
      const std::size_t before = word.text.size();
      expand(word);
      splits = splits || (!quoted && word.text.find(' ', before) != std::string::npos);
    } else if (at_any("\"")) {
      quoted = !quoted;
      ++at_;
    } else if (!quoted && at_any("'")) {
      word.text += take_group('\'', '\'');
    } else {
      if (at_any("\\") && at_ + 1 < text.size()) ++at_;
      word.text += text[at_++];
    }
  }
}

ProjectLine ShellWords::line_from(std::size_t start) const {
  const auto line = std::prev(passage_.lines.upper_bound(start));
  return file_.part(line->second, std::string_view(passage_.text).substr(start, at_ - start),
                    LineStyle::shell_word, start - line->first);
}

void ShellWords::read_word(std::vector<Word>& words) {
  const std::size_t start = at_;
  Word word;
  bool splits = false;
  read_text(word, splits);
  // An unquoted torch>=2 is torch, and a redirection.
  const bool redirects = operators_ && at_any("<>");
  while (operators_ && at_any("<>")) {
    while (at_any("<>& ")) ++at_;
    Word target;
    read_text(target, splits);
  }
  word.line = line_from(start);
  if (word.text.empty() || (redirects && parse_integer(word.text))) return;
  if (!splits || !operators_ || word.unknown) return words.push_back(std::move(word));
  word.line.style = LineStyle::fixed;
  for (std::string& part : gpucheck::words(word.text))
    words.push_back({std::move(part), word.line});
}

std::optional<std::vector<Word>> ShellWords::next_command() {
  const std::string& text = passage_.text;
  if (at_ >= text.size()) return std::nullopt;
  std::vector<Word> words;
  while (at_ < text.size()) {
    if (operators_ && at_any(command_ends)) {
      const bool doubled = at_any("&|") && at_ + 1 < text.size() && text[at_ + 1] == text[at_];
      ending_ = text.substr(at_, doubled ? 2 : 1);
      at_ += ending_.size();
      break;
    }
    if (at_any(" \t\n")) {
      ++at_;
    } else if (operators_ && at_any("#")) {
      at_ = std::min(text.find('\n', at_), text.size());
    } else {
      read_word(words);
    }
  }
  return words;
}

bool has_word(const std::vector<Word>& words, const char* text) {
  return includes_by(words, text, &Word::text);
}

std::vector<std::string> values_of(const std::vector<Word>& words, std::string_view option) {
  std::vector<std::string> values;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string& text = words[index].text;
    if (text == option && index + 1 < words.size()) values.push_back(words[index + 1].text);
    if (text.starts_with(fmt::format("{}=", option)))
      values.push_back(text.substr(option.size() + 1));
  }
  return values;
}

}  // namespace gpucheck::project
