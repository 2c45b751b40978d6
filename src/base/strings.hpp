#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpucheck/version.hpp"

namespace gpucheck {

/// Keeps empty pieces.
[[nodiscard]] std::vector<std::string> split(std::string_view text, char separator);
/// Splits at runs of white space.
[[nodiscard]] std::vector<std::string> words(std::string_view text);
[[nodiscard]] std::string join(const std::vector<std::string>& pieces, std::string_view separator);
[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string lower(std::string_view text);
[[nodiscard]] bool contains(std::string_view text, std::string_view part);
[[nodiscard]] bool has_digit(std::string_view text);
/// What follows the first `marker`.
[[nodiscard]] std::optional<std::string_view> text_after(std::string_view text,
                                                         std::string_view marker);
/// The version that follows the first `marker` and any white space.
[[nodiscard]] std::optional<Version> version_after(std::string_view text, std::string_view marker);
/// Both need the whole text to be the number, and ignore the locale.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text);
[[nodiscard]] std::optional<double> parse_number(std::string_view text);
/// "1 GPU", "2 GPUs".
[[nodiscard]] std::string count_of(std::size_t count, std::string_view noun);

/// Calls `visit` with each line and its offset, copying nothing.
template <class Visit>
void for_each_line(std::string_view text, const Visit& visit) {
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find('\n', at), text.size());
    visit(text.substr(at, end - at), at);
    at = end + 1;
  }
}

template <class Range, class Value>
[[nodiscard]] bool includes(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

/// The first item whose `member` is `value`, or null.
template <class Range, class Value, class Member>
[[nodiscard]] auto* find_by(Range&& range, const Value& value, Member member) {
  const auto found = std::find_if(std::begin(range), std::end(range),
                                  [&](const auto& item) { return item.*member == value; });
  return found == std::end(range) ? nullptr : &*found;
}

template <class Range, class Value, class Member>
[[nodiscard]] bool includes_by(const Range& range, const Value& value, Member member) {
  return find_by(range, value, member) != nullptr;
}

template <class Item>
void append(std::vector<Item>& items, std::type_identity_t<std::vector<Item>> more) {
  std::ranges::move(more, std::back_inserter(items));
}

template <class Item>
void add_once(std::vector<Item>& items, std::type_identity_t<Item> item) {
  if (!includes(items, item)) items.push_back(std::move(item));
}

}  // namespace gpucheck

template <>
struct fmt::formatter<gpucheck::Version> : fmt::formatter<fmt::string_view> {
  template <class Context>
  auto format(const gpucheck::Version& version, Context& context) const {
    return fmt::formatter<fmt::string_view>::format(version.str(), context);
  }
};
