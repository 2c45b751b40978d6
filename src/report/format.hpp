#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpucheck/render.hpp"

namespace gpucheck {

/// In the enum's order.
[[nodiscard]] const std::vector<std::string>& format_names();
[[nodiscard]] std::optional<Format> format_named(std::string_view name);
/// The format that a file's extension stands for.
[[nodiscard]] std::optional<Format> format_of_file(std::string_view path);

[[nodiscard]] std::string write_report(const Report& report, Format format, const TextStyle& style);

}  // namespace gpucheck
