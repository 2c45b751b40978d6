#include "base/keywords.hpp"

#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>

#include "base/characters.hpp"

namespace gpucheck {
namespace {

constexpr std::size_t start_keys = 1U << 14U;

/// Of the three letters from there on. One bit tells a letter's cases apart.
std::size_t key_at(const char* letters) {
  std::uint16_t first_two = 0;
  std::memcpy(&first_two, letters, sizeof first_two);
  const std::uint32_t three =
      first_two | static_cast<std::uint32_t>(static_cast<unsigned char>(letters[2])) << 16U;
  return (three | 0x202020U) * 0x9e3779b1U >> 18U;
}

}  // namespace

Keywords::Keywords(std::vector<std::string_view> words)
    : words_(std::move(words)), first_(start_keys), next_(words_.size()) {
  if (words_.size() > std::numeric_limits<std::uint8_t>::max())
    throw std::length_error("too many keywords");
  for (std::size_t number = words_.size(); number > 0; --number) {
    const std::string_view word = words_[number - 1];
    if (word.size() < 3) throw std::length_error("a keyword is too short");
    const std::size_t key = key_at(word.data());
    next_[number - 1] = std::exchange(first_[key], static_cast<std::uint8_t>(number));
  }
}

Keywords::Hit Keywords::find(std::string_view text, std::size_t from) const {
  const auto first_at = [&](std::size_t at) { return first_[key_at(&text[at])]; };
  for (std::size_t at = from; at + 2 < text.size(); ++at) {
    // Four at a time, with one branch.
    while (at + 6 < text.size() &&
           (first_at(at) | first_at(at + 1) | first_at(at + 2) | first_at(at + 3)) == 0)
      at += 4;
    for (std::size_t number = first_at(at); number > 0; number = next_[number - 1]) {
      const std::string_view word = words_[number - 1];
      if (equals_folded(text.substr(at, word.size()), word)) return {number - 1, at};
    }
  }
  return {.at = std::string_view::npos};
}

}  // namespace gpucheck
