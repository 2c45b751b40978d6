#include "base/pattern.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/characters.hpp"
#include "base/strings.hpp"

namespace gpucheck {
namespace {

constexpr std::string_view gap = "...";
constexpr std::string_view gap_in_line = "{~}";
constexpr std::size_t max_word = 400;
constexpr std::size_t max_phrase = 200;
constexpr std::size_t max_number = 32;
constexpr std::size_t shortest_indexed = 16384;
constexpr auto npos = std::string_view::npos;

constexpr std::size_t stride = sizeof(std::uint64_t);
constexpr std::uint64_t in_each_byte(std::uint64_t byte) { return byte * 0x0101010101010101U; }

/// The high bit of each byte that is below `limit`.
std::uint64_t bytes_below(std::uint64_t bytes, std::uint64_t limit) {
  return ~(((bytes & in_each_byte(0x7f)) + in_each_byte(0x80 - limit)) | bytes) &
         in_each_byte(0x80);
}

/// Makes each run of white space one space or line break. Returns the size of what is `kept`.
std::size_t squeeze(std::string_view text, char* kept, std::vector<std::uint32_t>& line_ends) {
  std::size_t size = 0;
  bool after_word = false;
  for (std::size_t at = 0; at < text.size(); at += stride) {
    const std::string_view letters = text.substr(at, stride);
    std::uint64_t bytes = 0;
    if (letters.size() == stride) std::memcpy(&bytes, letters.data(), stride);
    // Most stretches are words with single spaces, or else the padding of a table.
    const std::uint64_t spaces = bytes_below(bytes, ' ' + 1);
    if (bytes == in_each_byte(' ') && !after_word) continue;
    if ((bytes_below(bytes, ' ') | (spaces & spaces >> 8U)) == 0 &&
        (after_word || letters.front() != ' ')) {
      std::memcpy(kept + size, &bytes, stride);
      size += stride;
      after_word = letters.back() != ' ';
      continue;
    }
    for (const char letter : letters) {
      static constexpr CharacterSet white(" \t\n\v\f\r");
      const bool in_word = !white.has(letter);
      kept[size] = in_word ? letter : ' ';
      if (letter == '\n') line_ends.push_back(static_cast<std::uint32_t>(size));
      size += static_cast<std::size_t>(in_word) | static_cast<std::size_t>(after_word);
      after_word = in_word;
      if (letter == '\n' && size > 0) kept[size - 1] = '\n';
    }
  }
  return size;
}

/// In pieces of a fixed size, which compilers turn into vector instructions.
std::string folded_on_one_line(std::string_view text) {
  std::string folded;
  folded.reserve(text.size());
  std::array<char, 256> piece{};
  for (std::size_t at = 0; at < text.size(); at += piece.size()) {
    const std::size_t size = text.copy(piece.data(), piece.size(), at);
    for (char& letter : piece) letter = letter == '\n' ? ' ' : fold(letter);
    folded.append(piece.data(), size);
  }
  return folded;
}

bool is_path(char letter) {
  static constexpr CharacterSet marks("./\\+-~");
  return is_word(letter) || marks.has(letter) || static_cast<unsigned char>(letter) >= 0x80;
}

/// One attempt to match a pattern, from left to right.
struct Cursor {
  std::string_view text;
  std::string_view folded;
  std::size_t at = 0;
  Values values;

  [[nodiscard]] bool sees(char letter) const { return at < folded.size() && folded[at] == letter; }

  bool literal(std::string_view expected) {
    return std::ranges::all_of(expected, [this](char letter) {
      const bool seen = sees(fold(letter));
      if (seen) ++at;
      return seen || letter == ' ';
    });
  }

  [[nodiscard]] std::size_t word_length(bool numeric) const {
    const std::string_view rest = folded.substr(at, numeric ? max_number : max_word);
    if (numeric && (rest.empty() || !is_digit(rest.front()))) return 0;
    const auto* end = std::ranges::find_if_not(rest, [numeric](char letter) {
      return numeric ? is_digit(letter) || letter == '.' : is_path(letter);
    });
    // A full stop after it belongs to the sentence.
    return std::string_view(rest.begin(), end).find_last_not_of('.') + 1;
  }

  [[nodiscard]] std::size_t phrase_length(std::string_view next) const {
    if (trim(next).empty()) return std::min(text.substr(at, max_phrase).find('\n'), max_phrase);
    for (std::size_t end = at + 1; end < std::min(at + max_phrase, text.size()); ++end) {
      if (Cursor{text, folded, end}.literal(next)) return end - at;
    }
    return 0;
  }

  bool capture(std::string_view name, std::string_view next) {
    const bool phrase = name.starts_with('*');
    const bool numeric = name.starts_with('#');
    const std::string_view value =
        text.substr(at, phrase ? phrase_length(next) : word_length(numeric));
    if (value.empty()) return false;
    at += value.size();
    std::string& kept = values[std::string(name.substr(phrase || numeric ? 1 : 0))];
    kept = trim(value);
    std::ranges::replace(kept, '\n', ' ');
    return true;
  }

  /// A part of a pattern that has no gap.
  bool segment(std::string_view pattern, bool open_ended) {
    for (auto open = pattern.find('{'); open != npos; open = pattern.find('{')) {
      const auto close = pattern.find('}', open);
      if (close == npos) break;
      if (!literal(pattern.substr(0, open))) return false;
      const std::string_view name = pattern.substr(open + 1, close - open - 1);
      pattern.remove_prefix(close + 1);
      if (!capture(name, pattern.substr(0, pattern.find('{')))) return false;
    }
    if (!literal(pattern)) return false;
    return pattern.empty() || open_ended || !is_word(pattern.back()) || at == folded.size() ||
           !is_word(folded[at]);
  }

  bool skip_to(std::string_view pattern, bool in_line, bool open_ended) {
    const std::string_view ahead = text.substr(at, SearchableText::max_gap);
    const std::size_t last = at + std::min(in_line ? ahead.find('\n') : npos, ahead.size());
    const bool any_start = pattern.find_first_of(" {") == 0 || pattern.empty();
    for (std::size_t start = at; start <= last; ++start) {
      at = start;
      if ((any_start || sees(fold(pattern.front()))) && segment(pattern, open_ended)) return true;
    }
    return false;
  }

  bool match(std::string_view pattern) {
    const auto next_gap = [&] { return std::min(pattern.find(gap), pattern.find(gap_in_line)); };
    auto end = next_gap();
    // A gap within the line may begin inside a word.
    const auto open_ended = [&] { return end != npos && pattern[end] == '{'; };
    if (!segment(pattern.substr(0, end), open_ended())) return false;
    while (end != npos) {
      const bool in_line = open_ended();
      pattern.remove_prefix(end + (in_line ? gap_in_line : gap).size());
      end = next_gap();
      if (!skip_to(pattern.substr(0, end), in_line, open_ended())) return false;
    }
    return true;
  }
};

std::string_view after_leading_capture(std::string_view pattern) {
  const auto close = pattern.starts_with('{') ? pattern.find('}') : npos;
  return close == npos ? pattern : trim(pattern.substr(close + 1));
}

/// Most attempts fail within the pattern's first words, which takes far less to find out.
bool may_match(std::string_view pattern, std::string_view folded, std::size_t at) {
  for (const char letter : pattern) {
    if (letter == '{' || letter == '.') break;
    if (at < folded.size() && folded[at] == fold(letter)) {
      ++at;
    } else if (letter != ' ') {
      return false;
    }
  }
  return true;
}

/// The capture that a pattern starts with, which is read backwards from where the rest matched.
std::string_view leading_capture(std::string_view before, bool phrase) {
  before = trim(before.substr(before.size() - std::min(before.size(), max_word)));
  if (phrase) return trim(before.substr(before.find_last_of("\n:\"'") + 1));
  const auto start = std::find_if_not(before.rbegin(), before.rend(), is_path);
  return {start.base(), before.end()};
}

/// The words that a match must have within a block's length of its start.
TextIndex::Query query_for(std::string_view pattern) {
  TextIndex::Query query;
  const std::string start = lower(pattern.substr(0, pattern.find(gap)));
  std::size_t reach = 0;
  for (std::string_view rest = start; !rest.empty();) {
    const std::string_view words = rest.substr(0, rest.find('{'));
    reach += words.size();
    if (reach > TextIndex::block_size) break;
    TextIndex::require(words, query);
    rest.remove_prefix(words.size());
    reach += rest.starts_with("{#") ? max_number : max_word;
    rest = text_after(rest, "}").value_or("");
  }
  return query;
}

/// Where `anchor` next stands, in a block that the index does not rule out.
std::size_t find_anchor(std::string_view text, std::string_view anchor, std::size_t from,
                        const TextIndex& index, const TextIndex::Query& query) {
  if (query.empty()) return text.find(anchor, from);
  for (from = index.next_candidate(query, from); from < text.size();) {
    const std::size_t end = (from / TextIndex::block_size + 1) * TextIndex::block_size;
    const std::size_t at = text.substr(0, end + anchor.size() - 1).find(anchor, from);
    if (at != npos) return at;
    from = index.next_candidate(query, end);
  }
  return npos;
}

}  // namespace

std::string Match::operator[](std::string_view name) const {
  const auto found = values.find(name);
  return found == values.end() ? "" : found->second;
}

SearchableText::SearchableText(std::string_view text) {
  text_.resize(text.size());
  text_.resize(squeeze(text, text_.data(), line_ends_));
  folded_ = folded_on_one_line(text_);
  if (text_.size() >= shortest_indexed) index_ = TextIndex(folded_);
}

int SearchableText::line_at(std::size_t offset) const {
  return static_cast<int>(std::ranges::upper_bound(line_ends_, offset) - line_ends_.begin()) + 1;
}

std::string_view first_literal(std::string_view pattern) {
  pattern = after_leading_capture(pattern);
  return pattern.substr(0, std::min(pattern.find('{'), pattern.find(gap)));
}

std::optional<Match> SearchableText::match_at(std::string_view pattern, std::size_t at) const {
  const std::string_view rest = after_leading_capture(pattern);
  if (!may_match(rest, folded_, at)) return std::nullopt;
  Cursor cursor{text_, folded_, at};
  if (!cursor.match(rest)) return std::nullopt;
  Match match{at, cursor.at, std::move(cursor.values)};
  if (rest.size() == pattern.size()) return match;
  const std::string_view name = pattern.substr(1, pattern.find('}') - 1);
  const bool phrase = name.starts_with('*');
  const auto value = leading_capture(std::string_view(text_).substr(0, at), phrase);
  if (!value.empty()) match.begin = static_cast<std::size_t>(value.data() - text_.data());
  if (!value.empty() || !phrase) match.values[std::string(name.substr(phrase ? 1 : 0))] = value;
  return match;
}

std::size_t SearchableText::next_chance(std::string_view pattern, std::size_t from) const {
  if (folded_.size() < shortest_indexed) return from;
  return index_.next_candidate(query_for(after_leading_capture(pattern)), from);
}

std::optional<Match> SearchableText::find(std::string_view pattern, std::size_t from) const {
  const std::string_view start = first_literal(pattern);
  const std::string anchor = lower(start.substr(0, start.find(' ')));
  if (anchor.empty()) return std::nullopt;
  const auto query = folded_.size() >= shortest_indexed ? query_for(after_leading_capture(pattern))
                                                        : TextIndex::Query();
  const auto next = [&](std::size_t at) { return find_anchor(folded_, anchor, at, index_, query); };
  for (auto at = next(from); at != npos; at = next(at + 1)) {
    if (auto match = match_at(pattern, at)) return match;
  }
  return std::nullopt;
}

std::vector<Match> SearchableText::find_all(std::string_view pattern) const {
  std::vector<Match> matches;
  while (auto match = find(pattern, matches.empty() ? 0 : matches.back().end)) {
    matches.push_back(std::move(*match));
  }
  return matches;
}

std::optional<std::string> SearchableText::value(std::string_view pattern) const {
  const auto match = find(pattern);
  return match ? std::optional((*match)[""]) : std::nullopt;
}

std::optional<Version> SearchableText::version(std::string_view pattern) const {
  return Version::parse(value(pattern).value_or(""));
}

std::optional<double> SearchableText::number(std::string_view pattern) const {
  return parse_number(value(pattern).value_or(""));
}

std::optional<int> SearchableText::integer(std::string_view pattern) const {
  const auto found = version(pattern);
  return found ? std::optional(found->major()) : std::nullopt;
}

std::vector<SearchableText> SearchableText::sections(std::string_view pattern) const {
  const std::vector<Match> matches = find_all(pattern);
  std::vector<SearchableText> result;
  result.reserve(matches.size());
  for (std::size_t index = 0; index < matches.size(); ++index) {
    const std::size_t begin = matches[index].begin;
    const std::size_t end = index + 1 < matches.size() ? matches[index + 1].begin : text_.size();
    result.emplace_back(std::string_view(text_).substr(begin, std::min(end - begin, max_section)));
  }
  return result;
}

SearchableText SearchableText::after(std::string_view pattern, std::size_t length) const {
  const auto match = find(pattern);
  return SearchableText(match ? std::string_view(text_).substr(match->end, length) : "");
}

}  // namespace gpucheck
