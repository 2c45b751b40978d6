#include "project/source_file.hpp"

#include <array>
#include <filesystem>
#include <utility>

#include "base/strings.hpp"
#include "gpucheck/error.hpp"

namespace gpucheck::project {
namespace {

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::size_t at = text.find(from);
  if (at == std::string::npos) return;
  std::string result;
  std::size_t done = 0;
  for (; at != std::string::npos; at = text.find(from, done)) {
    result.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  text = std::move(result.append(text, done));
}

}  // namespace

SourceFile::SourceFile(std::string path, std::string text)
    : path_(std::move(path)), text_(std::move(text)) {
  constexpr auto additions =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"\ufeff", ""},
                                                                    {"\u200b", ""},
                                                                    {"\u00a0", " "},
                                                                    {"\r\r\n", "\n"},
                                                                    {"\r\n", "\n"},
                                                                    {"\r", "\n"}});
  for (const auto& [added, meant] : additions) replace_all(text_, added, meant);
  if (!text_.ends_with('\n')) text_ += '\n';
  for (std::size_t at = 0; at < text_.size(); at = text_.find('\n', at) + 1) starts_.push_back(at);
  starts_.push_back(text_.size());
  if (const std::size_t null = text_.find('\0'); null != std::string::npos) {
    throw InputError(path_ + " is binary, or UTF-16 with no byte-order mark; save it as UTF-8");
  }
}

std::string_view SourceFile::line(int number) const {
  if (number < 1 || number > line_count()) return {};
  const auto index = static_cast<std::size_t>(number);
  return std::string_view(text_).substr(starts_[index - 1],
                                        starts_[index] - starts_[index - 1] - 1);
}

ProjectLine SourceFile::part(int number, std::string_view part, LineStyle style,
                             std::size_t from) const {
  constexpr std::size_t longest_kept = 2000;
  const std::string_view whole = line(number);
  ProjectLine result{{path_, number}, without_passwords(whole).substr(0, longest_kept)};
  const std::size_t at = whole.find(part, from);
  if (at == std::string_view::npos || result.text != whole) return result;
  result.offset = static_cast<int>(at);
  result.length = static_cast<int>(part.size());
  result.style = style;
  return result;
}

std::string SourceFile::beside(std::string_view name) const {
  return (std::filesystem::path(path_).parent_path() / name).lexically_normal().generic_string();
}

void SourceFile::refuse(int number, std::string_view cause) const {
  throw InputError(fmt::format("{}:{}: {}", path_, number, cause));
}

std::string without_passwords(std::string_view text) {
  std::string result;
  for (std::size_t at = text.find("://"); at != std::string_view::npos; at = text.find("://")) {
    result += text.substr(0, at + 3);
    text.remove_prefix(at + 3);
    const std::size_t user_end = text.substr(0, text.find_first_of("/ ")).rfind('@');
    if (user_end == std::string_view::npos) continue;
    result += "***";
    text.remove_prefix(user_end);
  }
  return result += text;
}

}  // namespace gpucheck::project
