#include "base/private_names.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/characters.hpp"
#include "base/keywords.hpp"
#include "base/strings.hpp"

namespace gpucheck {
namespace {

constexpr std::size_t longest_private_name = 255;

enum class NameCue { home, spaced_home, user, host, slurm_host, uname, nccl };

constexpr auto name_cues = std::to_array<std::pair<std::string_view, NameCue>>({
    {"/home/", NameCue::home},
    {"\\home\\", NameCue::home},
    {"\\onedrive - ", NameCue::spaced_home},
    {";\\\\", NameCue::host},  // A share on PATH.
    {"/users/", NameCue::spaced_home},
    {"\\users\\", NameCue::spaced_home},
    {"\nuser=", NameCue::user},
    {"\nusername=", NameCue::user},
    {"\nlogname=", NameCue::user},
    {"hostname=", NameCue::host},
    {"hostname: ", NameCue::host},
    {"computername=", NameCue::host},
    {" host      : ", NameCue::host},  // torchrun
    {" on host ", NameCue::host},
    {" on node ", NameCue::host},
    {"srun: error: ", NameCue::slurm_host},
    {"linux ", NameCue::uname},
    {"] nccl info", NameCue::nccl},
    {" nccl warn", NameCue::nccl},
});

std::string_view name_at_start(std::string_view text) {
  text = text.substr(0, longest_private_name);
  return {text.begin(), std::ranges::find_if_not(text, is_name_part)};
}

std::string_view name_at_end(std::string_view text) {
  text.remove_prefix(text.size() - std::min(text.size(), longest_private_name));
  return {std::find_if_not(text.rbegin(), text.rend(), is_name_part).base(), text.end()};
}

// A folder's name may hold spaces, as on Windows, if a slash closes it.
std::string_view folder_name(std::string_view text, bool spaces) {
  // Python's repr and JSON double each backslash.
  text = text.substr(std::min(text.find_first_not_of('\\'), text.size()), longest_private_name);
  static constexpr CharacterSet ends("/\\:;,'\"()\n");
  const std::size_t end = ends.find_in(text);
  const bool closed = end < text.size() && (text[end] == '/' || text[end] == '\\');
  return text.substr(0, spaces && closed ? end : std::min(end, text.find(' ')));
}

/// "host:1000:1001 [0] NCCL INFO", given what stands before the word NCCL.
std::string_view nccl_host(std::string_view before) {
  before.remove_prefix(before.size() - std::min(before.size(), longest_private_name));
  const std::size_t device = before.rfind(" [");
  if (device == std::string_view::npos) return {};
  before = before.substr(0, before.substr(0, device).find_last_not_of("0123456789") + 1);
  if (!before.ends_with(':')) return {};
  before.remove_suffix(name_at_end(before.substr(0, before.size() - 1)).size() + 1);
  return before.ends_with(':') ? name_at_end(before.substr(0, before.size() - 1)) : "";
}

std::string_view host_after(NameCue cue, std::string_view before, std::string_view after) {
  const std::string_view name = name_at_start(after);
  after.remove_prefix(name.size());
  if (cue == NameCue::nccl) return nccl_host(before);
  if (cue == NameCue::slurm_host) return after.starts_with(": task") ? name : "";
  if (cue == NameCue::uname) return contains(after.substr(0, 80), " SMP ") ? name : "";
  // "on host memory" names nothing.
  const bool in_sentence = after.starts_with(' ') && std::ranges::all_of(name, is_lower);
  return in_sentence ? "" : name.substr(0, name.find_last_not_of('.') + 1);
}

void add_name(std::set<std::string, std::less<>>& names, std::string_view name) {
  if (std::ranges::any_of(name, [](char letter) { return !is_digit(letter); }) &&
      !names.contains(name))
    names.emplace(name);
}

}  // namespace

bool is_name_part(char letter) { return is_word(letter) || letter == '.' || letter == '-'; }

void PrivateNames::learn_from(std::string_view text) {
  static const Keywords cues = [] {
    std::vector<std::string_view> all;
    all.reserve(name_cues.size());
    for (const auto& cue : name_cues) all.push_back(cue.first);
    return Keywords(std::move(all));
  }();
  for (auto hit = cues.find(text); hit.at != std::string_view::npos;
       hit = cues.find(text, hit.at + 1)) {
    const auto [words, cue] = name_cues[hit.word];
    const std::string_view after = text.substr(hit.at + words.size());
    if (cue == NameCue::home || cue == NameCue::spaced_home) {
      add_name(users, folder_name(after, cue == NameCue::spaced_home));
    } else if (cue == NameCue::user) {
      add_name(users, name_at_start(after));
    } else {
      add_name(hosts, host_after(cue, text.substr(0, hit.at), after));
    }
  }
  // "alice@host:~$" and "[alice@host folder]$".
  for (std::size_t at = text.find('@'); at != std::string_view::npos; at = text.find('@', at + 1)) {
    const std::string_view user = name_at_end(text.substr(0, at));
    const std::string_view host = name_at_start(text.substr(at + 1));
    const std::string_view after = text.substr(at + 1 + host.size(), longest_private_name);
    const bool bracketed =
        text.substr(0, at - user.size()).ends_with('[') && after.starts_with(' ');
    if (after.starts_with(":~") || after.starts_with(":/") || after.starts_with(" ~") ||
        bracketed) {
      add_name(users, user);
      add_name(hosts, host);
    }
  }
}

}  // namespace gpucheck
