#include "base/escape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace gpucheck {
namespace {

bool is_shown(std::uint32_t point) {
  const bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
  const bool breaks_or_reorders =
      (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
  const bool not_a_character = (point >= 0xd800 && point <= 0xdfff) || point == 0xfffe ||
                               point == 0xffff || point > 0x10ffff;
  return !control && !breaks_or_reorders && !not_a_character;
}

// The length of the character that `text` starts with, or 0 if it is malformed or not accepted.
std::size_t character_length(std::string_view text, bool (*accepts)(std::uint32_t)) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return accepts(lead) ? 1 : 0;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const std::size_t length = 2U + (lead >= 0xe0 ? 1U : 0U) + (lead >= 0xf0 ? 1U : 0U);
  if (text.size() < length) return 0;
  std::uint32_t point = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if ((byte & 0xc0U) != 0x80) return 0;
    point = point << 6U | (byte & 0x3fU);
  }
  const bool overlong = (length == 3 && point < 0x800) || (length == 4 && point < 0x10000);
  return !overlong && accepts(point) ? length : 0;
}

std::string replace_each(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char letter : text) result += letter == from ? to : std::string_view(&letter, 1);
  return result;
}

}  // namespace

bool is_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    for (std::uint64_t bytes = 0; at + sizeof bytes < text.size(); at += sizeof bytes) {
      std::memcpy(&bytes, &text[at], sizeof bytes);
      if ((bytes & 0x8080808080808080U) != 0) break;
    }
    if (static_cast<unsigned char>(text[at]) < 0x80) continue;
    const std::size_t length =
        character_length(text.substr(at), [](std::uint32_t) { return true; });
    if (length == 0) return false;
    at += length - 1;
  }
  return true;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = character_length(text, is_shown);
    if (length == 0) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    result += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string shell_quote(std::string_view text) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) {
    return std::string(text);
  }
  if (printable(text) == text) return "'" + replace_each(text, '\'', "'\\''") + "'";
  // Quotes go as \x27, so that even a shell without $'...' sees one inert word.
  return "$'" + printable(replace_each(replace_each(text, '\\', "\\x5c"), '\'', "\\x27")) + "'";
}

std::string powershell_quote(std::string_view text) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:\\";
  std::string shown = printable(text);
  if (!shown.empty() && shown.find_first_not_of(plain) == std::string::npos) return shown;
  // PowerShell takes the typographic quotes, which all start with 0xe2, for quotes.
  if (shown.find_first_of("$`\"%\xe2") == std::string::npos) return '"' + shown + '"';
  for (const std::string_view quote : {"'", "\u2018", "\u2019", "\u201a", "\u201b"}) {
    for (auto at = shown.find(quote); at != std::string::npos;
         at = shown.find(quote, at + 2 * quote.size())) {
      shown.insert(at, quote);
    }
  }
  return "'" + shown + "'";
}

}  // namespace gpucheck
