#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpucheck/report.hpp"

// Neither function runs anything or opens a file. Both throw InputError if nothing is recognised.
namespace gpucheck {

struct NamedText {
  std::string name;   ///< For messages. A name such as "Dockerfile" also tells the format.
  std::string bytes;  ///< UTF-8, UTF-16 with a byte-order mark, or either in gzip.
};

/// As `gpucheck read`: judges logs, tools' output, projects' files and a saved report of one
/// machine.
[[nodiscard]] Report read(std::vector<NamedText> inputs);

/// As `gpucheck explain`: the likely causes of a message, a status number or a finding code.
[[nodiscard]] Report explain(std::string_view query);

}  // namespace gpucheck
