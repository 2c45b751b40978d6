#pragma once

#include <cstddef>
#include <cstdint>
#include <future>
#include <string>
#include <string_view>
#include <vector>

#include "knowledge/tables.hpp"

namespace gpucheck {

/// The most text that one input may hold, once unpacked.
inline constexpr std::size_t max_log_bytes = std::size_t{32} << 20U;

/// Lines as a program printed them, each with its place in the input. Blank lines are left out.
class Log {
 public:
  struct Line {
    std::string_view text;
    std::string_view prefix;  ///< What stood before it: a time, a level, a label.
    int number = 0;           ///< In the input, from 1.
    int source = 0;           ///< A position in `sources`.
  };

  /// Text with line breaks becomes several lines, all with the same number.
  void add(Line line);
  /// Adds what lies between two offsets in the text of `other`.
  void add_range(const Log& other, std::size_t begin, std::size_t end);
  /// With the same sources and reports, and room for as much text.
  [[nodiscard]] Log without_lines() const;
  void reserve(std::size_t bytes) { text_.reserve(bytes); }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] Line operator[](std::size_t index) const;
  /// The index of the line that holds this offset in text().
  [[nodiscard]] std::size_t index_at(std::size_t offset) const;
  /// Every line, each with a line break after it.
  [[nodiscard]] const std::string& text() const { return text_; }
  /// Every prefix, one after another.
  [[nodiscard]] const std::string& prefixes() const { return prefixes_; }

  /// The labels of the nodes, ranks or containers whose lines are mixed here. The first is empty.
  std::vector<std::string> sources{""};
  /// gpucheck's own JSON reports, which are not among the lines. The last may be cut short.
  std::vector<std::string> reports;

 private:
  struct Entry {
    std::uint32_t text_end = 0;
    std::uint32_t prefix_end = 0;
    int number = 0;
    int source = 0;
  };

  std::string text_;
  std::string prefixes_;
  std::vector<Entry> entries_;
};

/// Work on a long log gets a thread of its own, if one can be had.
[[nodiscard]] inline std::launch launch_for(const Log& log) {
  constexpr std::size_t shortest_shared = std::size_t{1} << 20U;
  return log.text().size() < shortest_shared ? std::launch::deferred
                                             : std::launch::async | std::launch::deferred;
}

/// The one stage before every reader. It takes off what terminals, log collectors, notebooks,
/// Markdown and web pages added to `text`, and refuses nothing.
[[nodiscard]] Log read_log(std::string text, const Tables& tables);

}  // namespace gpucheck
