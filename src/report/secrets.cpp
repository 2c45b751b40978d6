#include "report/secrets.hpp"

#include <array>

#include "base/characters.hpp"
#include "base/strings.hpp"

namespace gpucheck {
namespace {

constexpr std::size_t max_name_length = 255;
constexpr std::size_t shortest_safe_word = 4;
// What follows one of these and = or : is a secret.
constexpr std::array secret_keys{"token",     "secret",     "password",     "passwd",
                                 "api_key",   "api-key",    "apikey",       "access_key",
                                 "signature", "credential", "authorization"};
// Hugging Face, GitHub, GitLab, OpenAI, Slack, AWS, Google, NVIDIA, PyPI and JSON Web Tokens.
constexpr std::array token_starts{"hf_",    "ghp_",   "gho_",  "ghs_",  "ghu_", "github_pat_",
                                  "glpat-", "sk-",    "xoxb-", "xoxp-", "AKIA", "ASIA",
                                  "AIza",   "nvapi-", "pypi-", "eyJ"};
// These identify nobody, and hiding them would spoil paths such as site-packages/nvidia.
constexpr auto common_names = std::to_array<std::string_view>(
    {"root",   "user",   "ubuntu", "debian", "localhost", "nvidia", "cuda",
     "gpu",    "jetson", "tegra",  "linux",  "conda",     "python", "torch",
     "docker", "dev",    "lib",    "local",  "usr",       "opt"});

bool is_slash(char letter) { return letter == '/' || letter == '\\'; }
bool same_kind(char a, char b) {
  return (is_letter(a) && is_letter(b)) || (is_digit(a) && is_digit(b));
}

std::size_t run_length(std::string_view text, bool (*wanted)(char)) {
  text = text.substr(0, max_name_length);
  return static_cast<std::size_t>(std::ranges::find_if_not(text, wanted) - text.begin());
}

// CUDA_VISIBLE_DEVICES takes any first part of a UUID.
std::size_t uuid_length(std::string_view before, std::string_view text) {
  constexpr std::string_view shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  std::size_t length = 0;
  while (length < std::min(shape.size(), text.size()) &&
         (shape[length] == '-' ? text[length] == '-' : is_hex(text[length]))) {
    ++length;
  }
  const bool marked = before.ends_with("GPU-") || before.ends_with("MIG-");
  const bool ends = length == text.size() || !is_letter(text[length]);
  return length == shape.size() || (marked && ends && length >= 4) ? length : 0;
}

std::size_t serial_length(std::string_view before, std::string_view text) {
  constexpr std::size_t reach = 60;
  const std::size_t length = run_length(text, is_digit);
  if (length < 10) return 0;
  return contains(lower(before.substr(before.size() - std::min(before.size(), reach))), "serial")
             ? length
             : 0;
}

bool follows_secret_key(std::string_view before) {
  constexpr std::size_t reach = 40;
  const std::string near = lower(before.substr(before.size() - std::min(before.size(), reach)));
  if (near.ends_with("bearer ") || near.ends_with(": basic ")) return true;
  const std::size_t end = near.find_last_not_of(" =:\"'") + 1;
  const bool assigned = near.find_first_of("=:", end) != std::string::npos;
  const std::string_view key = std::string_view(near).substr(0, end);
  return std::ranges::any_of(secret_keys, [&](std::string_view name) {
    return key.ends_with(name) &&
           (assigned || (end < near.size() && key.ends_with(fmt::format("--{}", name))));
  });
}

std::size_t token_length(std::string_view before, std::string_view text) {
  constexpr std::size_t shortest_token = 16;
  static constexpr CharacterSet ends(" \t\n\"'&,;()<>[]{}");
  if (ends.has(text.front()) || text.front() == '=' || text.front() == ':') return 0;
  if (!before.empty() && is_word(before.back())) return 0;
  // The name and password in a URL.
  if (before.ends_with("://")) {
    const std::size_t at = text.substr(0, std::min(ends.find_in(text), text.find('/'))).rfind('@');
    return at == std::string_view::npos ? 0 : at;
  }
  const auto starts = [text](const char* start) { return text.starts_with(start); };
  if (std::ranges::any_of(token_starts, starts)) {
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_name_part));
    // Not hf_hub_download.
    const bool random = std::ranges::count(word, '_') < 2 || std::ranges::any_of(word, is_upper);
    if (word.size() >= shortest_token && random) return word.size();
  }
  const bool scheme = text.starts_with("Bearer ") || text.starts_with("Basic ");
  return !scheme && follows_secret_key(before) ? ends.find_in(text) : 0;
}

}  // namespace

void Secrets::add(std::string_view text, const std::string& replacement) {
  if (text.empty() || text.size() > max_name_length || includes(common_names, text)) return;
  replacements_.emplace(text, replacement);
  lengths_.insert(text.size());
}

void Secrets::add_user(std::string_view name) {
  add(name, "USER");
  if (includes(common_names, lower(name))) return;
  // Windows ignores case, so paths spell a name in several ways.
  std::string capitals(name);
  for (char& letter : capitals)
    letter = is_lower(letter) ? static_cast<char>(letter - 'a' + 'A') : letter;
  if (name.size() < shortest_safe_word) return;
  add(lower(name), "USER");
  add(capitals, "USER");
}

void Secrets::add_home(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  // Containers and batch jobs often have /tmp or /app for a home, which hides nothing.
  if (path == "/root" || std::ranges::count_if(path, is_slash) > 1) add(path, "~");
}

void Secrets::add_host(std::string_view name, const std::string& replacement) {
  if (parse_integer(name)) return;  // A task's number.
  add(name, replacement);
  const std::string_view first_label = name.substr(0, name.find('.'));
  if (!parse_integer(first_label)) add(first_label, replacement);
}

void Secrets::add_names(const PrivateNames& names) {
  for (const std::string& user : names.users) add_user(user);
  for (const std::string& host : names.hosts) add_host(host);
}

Secrets::Match Secrets::name_at(std::string_view text, std::size_t start) const {
  const char before = start == 0 ? '\0' : text[start - 1];
  for (const std::size_t length : lengths_) {
    const auto found = replacements_.find(text.substr(start, length));
    if (found == replacements_.end() || found->first.size() != length) continue;
    const char after = start + length < text.size() ? text[start + length] : '\0';
    bool whole = !same_kind(text[start + length - 1], after);
    if (is_slash(text[start])) {
      whole = !is_name_part(before) && !is_name_part(after);
    } else if (length < shortest_safe_word && found->second == "USER") {
      // "a" and "max" are words too: only a path or a prompt shows that they are the name.
      whole = whole && (is_slash(before) || after == '@' || length == text.size());
    } else if (length < shortest_safe_word) {
      whole = !is_name_part(before) && !is_letter(after) && !is_digit(after);
    }
    if (whole) return {length, found->second};
  }
  return {};
}

std::string Secrets::hidden(std::string_view text) const {
  std::string result;
  for (std::size_t start = 0; start < text.size();) {
    const std::string_view before = text.substr(0, start);
    const std::string_view rest = text.substr(start);
    Match match;
    if (start == 0 || !same_kind(before.back(), rest.front())) {
      match = {token_length(before, rest), "SECRET"};
      if (match.length == 0) match = {uuid_length(before, rest), "UUID"};
      if (match.length == 0) match = {serial_length(before, rest), "SERIAL"};
      if (match.length == 0) match = name_at(text, start);
    }
    result += match.length == 0 ? rest.substr(0, 1) : match.replacement;
    start += std::max<std::size_t>(match.length, 1);
  }
  return result;
}

}  // namespace gpucheck
