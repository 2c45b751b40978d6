#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "gpucheck/project.hpp"

namespace gpucheck::project {

/// A file's text, without what editors and web pages add. Its lines keep their numbers.
class SourceFile {
 public:
  SourceFile(std::string path, std::string text);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] int line_count() const { return static_cast<int>(starts_.size()) - 1; }
  /// From 1. Empty past the end.
  [[nodiscard]] std::string_view line(int number) const;

  /// The first `part` of a line, at or after `from`. If it is not there, the line is `fixed`.
  [[nodiscard]] ProjectLine part(int number, std::string_view part, LineStyle style,
                                 std::size_t from = 0) const;
  /// The path of a file that this one names.
  [[nodiscard]] std::string beside(std::string_view name) const;
  [[noreturn]] void refuse(int number, std::string_view cause) const;

 private:
  std::string path_;
  std::string text_;
  std::vector<std::size_t> starts_;
};

/// With *** for the user and password of each address.
[[nodiscard]] std::string without_passwords(std::string_view text);

}  // namespace gpucheck::project
