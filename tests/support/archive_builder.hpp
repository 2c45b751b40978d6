#pragma once

#include <map>
#include <string>

namespace gpucheck::test {

/// The bytes of a zip file with these members.
[[nodiscard]] std::string build_zip(const std::map<std::string, std::string>& members);
[[nodiscard]] std::string build_static_library(const std::string& member);
[[nodiscard]] std::string gzipped(const std::string& text);
/// With a byte-order mark.
[[nodiscard]] std::string as_utf16(const std::u16string& text, bool little);

}  // namespace gpucheck::test
