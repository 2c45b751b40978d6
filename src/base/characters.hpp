#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

// Classes of ASCII characters, whatever the locale.
namespace gpucheck {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }
constexpr bool is_lower(char letter) { return letter >= 'a' && letter <= 'z'; }
constexpr bool is_letter(char letter) { return is_upper(letter) || is_lower(letter); }
constexpr bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
constexpr bool is_word(char letter) {
  return is_letter(letter) || is_digit(letter) || letter == '_';
}
constexpr char fold(char letter) {
  return is_upper(letter) ? static_cast<char>(letter - 'A' + 'a') : letter;
}
constexpr bool is_hex(char letter) {
  return is_digit(letter) || (fold(letter) >= 'a' && fold(letter) <= 'f');
}

/// `folded` is in lower case.
constexpr bool equals_folded(std::string_view text, std::string_view folded) {
  if (text.size() != folded.size()) return false;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (fold(text[index]) != folded[index]) return false;
  }
  return true;
}

/// Many times faster than find_first_of, which searches its list for each character.
class CharacterSet {
 public:
  explicit constexpr CharacterSet(std::string_view members) {
    for (const char letter : members) members_[static_cast<unsigned char>(letter)] = true;
  }

  [[nodiscard]] constexpr bool has(char letter) const {
    return members_[static_cast<unsigned char>(letter)];
  }
  /// The first member at or after `at`, or else the size of the text.
  [[nodiscard]] constexpr std::size_t find_in(std::string_view text, std::size_t at = 0) const {
    // Four at a time, with one branch.
    for (; at + 4 <= text.size(); at += 4) {
      const auto member = [&](std::size_t step) {
        return static_cast<unsigned>(has(text[at + step]));
      };
      if ((member(0) | member(1) | member(2) | member(3)) != 0) break;
    }
    while (at < text.size() && !has(text[at])) ++at;
    return std::min(at, text.size());
  }
  [[nodiscard]] constexpr bool spans(std::string_view text) const {
    return std::ranges::all_of(text, [this](char letter) { return has(letter); });
  }

 private:
  std::array<bool, 256> members_{};
};

/// The same for texts that differ only in spacing and in numbers, decimal or hexadecimal.
[[nodiscard]] std::uint64_t shape_hash(std::string_view text);

}  // namespace gpucheck
