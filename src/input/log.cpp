#include "input/log.hpp"

#include <optional>
#include <utility>

#include "base/characters.hpp"
#include "base/strings.hpp"
#include "input/clean.hpp"
#include "input/json_logs.hpp"
#include "input/line_prefixes.hpp"
#include "input/saved_report.hpp"

namespace gpucheck {
namespace {

// A program's JSON log may lie in Docker's, and that in a collector's.
constexpr int max_wrappings = 3;

Log numbered_lines(std::string_view text) {
  const char line_break = contains(trim(text), "\n") ? '\n' : '\r';
  Log log;
  log.reserve(text.size() + 1);
  std::string buffer;
  int number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t end = std::min(rest.find(line_break), rest.size());
    log.add({.text = without_controls(rest.substr(0, end), buffer), .number = ++number});
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return log;
}

Log lines_without_markup(Log log) {
  std::optional<Log> clean;
  std::string buffer;
  for (std::size_t index = 0; index < log.size(); ++index) {
    Log::Line line = log[index];
    const auto offset = static_cast<std::size_t>(line.text.data() - log.text().data());
    line.text = without_markup(line.text, buffer);
    // Most logs have none, and need no copy.
    if (!clean && line.text.data() == log.text().data() + offset) continue;
    if (!clean) clean.emplace(log.without_lines()).add_range(log, 0, offset);
    clean->add(line);
  }
  return clean ? std::move(*clean) : std::move(log);
}

}  // namespace

void Log::add(Line line) {
  while (!line.text.empty()) {
    const std::string_view first = line.text.substr(0, line.text.find('\n'));
    line.text.remove_prefix(std::min(first.size() + 1, line.text.size()));
    if (std::ranges::all_of(first, is_space)) continue;
    text_ += first;
    text_ += '\n';
    prefixes_ += std::exchange(line.prefix, {});
    entries_.push_back({static_cast<std::uint32_t>(text_.size()),
                        static_cast<std::uint32_t>(prefixes_.size()), line.number, line.source});
  }
}

void Log::add_range(const Log& other, std::size_t begin, std::size_t end) {
  if (begin >= end) return;
  for (std::size_t index = other.index_at(begin); begin < end; ++index) {
    const std::size_t stop = std::min<std::size_t>(other.entries_[index].text_end, end);
    Line line = other[index];
    line.text = std::string_view(other.text_).substr(begin, stop - begin);
    add(line);
    begin = stop;
  }
}

Log Log::without_lines() const {
  Log empty;
  empty.sources = sources;
  empty.reports = reports;
  empty.text_.reserve(text_.size());
  empty.prefixes_.reserve(prefixes_.size());
  empty.entries_.reserve(entries_.size());
  return empty;
}

Log::Line Log::operator[](std::size_t index) const {
  const Entry before = index == 0 ? Entry() : entries_[index - 1];
  const Entry& entry = entries_[index];
  return {{text_.data() + before.text_end, entry.text_end - before.text_end - 1},
          {prefixes_.data() + before.prefix_end, entry.prefix_end - before.prefix_end},
          entry.number,
          entry.source};
}

std::size_t Log::index_at(std::size_t offset) const {
  const auto found =
      std::partition_point(entries_.begin(), entries_.end(),
                           [&](const Entry& entry) { return entry.text_end <= offset; });
  return static_cast<std::size_t>(found - entries_.begin());
}

Log read_log(std::string text, const Tables& tables) {
  Log log = numbered_lines(std::exchange(text, {}));  // Frees the text at once.
  for (int depth = 0; depth <= max_wrappings; ++depth) {
    remove_line_prefixes(log, tables.messages);
    take_saved_reports(log);
    if (depth == max_wrappings || !unwrap_json(log)) break;
  }
  // Last, since it would change the strings inside JSON.
  return lines_without_markup(std::move(log));
}

}  // namespace gpucheck
