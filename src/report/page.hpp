#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpucheck/render.hpp"

namespace gpucheck {

enum class Ink { plain, bold, dim, green, yellow, red, cyan };

struct Span {
  std::string text;
  Ink ink = Ink::plain;
};

/// Builds terminal text. Everything written passes through printable(), so outside text stays text.
class Page {
 public:
  explicit Page(TextStyle style) : style_(style) {}

  /// Never broken: for commands, table rows and charts.
  void line(const std::vector<Span>& spans);
  /// `lead`, then `text` wrapped at spaces, with later lines indented by `indent` columns.
  void wrapped(const Span& lead, const Span& text, int indent);
  /// A label in the margin, with wrapped text beside it.
  void row(std::string_view label, std::string_view text, Ink ink = Ink::plain);
  /// A blank line, unless the page is empty or already ends with one.
  void gap();

  [[nodiscard]] const TextStyle& style() const { return style_; }
  [[nodiscard]] const std::string& str() const { return text_; }

 private:
  TextStyle style_;
  std::string text_;
};

}  // namespace gpucheck
