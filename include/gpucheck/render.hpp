#pragma once

#include <string>

#include "gpucheck/report.hpp"

namespace gpucheck {

enum class Format { text, json, ndjson, junit, github, prometheus, markdown };

struct TextStyle {
  bool colour = false;
  int width = 80;
  bool verbose = false;
};

/// The report as the command prints it. Markdown is always redacted.
[[nodiscard]] std::string render(const Report& report, Format format = Format::text,
                                 const TextStyle& style = {});

/// The report without user names, host names, serial numbers, UUIDs and tokens.
[[nodiscard]] Report redact(const Report& report);

}  // namespace gpucheck
