#pragma once

#include <map>
#include <string>
#include <vector>

// Writes DLLs that the real loader accepts, without a compiler. They hold no machine code.
namespace gpucheck::test {

struct PeSpec {
  /// From each it takes the symbol "present", which every generated file exports.
  std::vector<std::string> needed;
  std::map<std::string, std::vector<std::string>> imports;  ///< By DLL.
  std::vector<std::string> delay_loaded;
  std::vector<std::string> exports;
  std::string file_version;  ///< Without one there is no version resource.
  std::string description;
  std::map<std::string, std::string> sections;  ///< Such as ".nv_fatb" or ".rdata".
  int linker_minor = 29;
  bool executable = false;
  bool is_32_bit = false;
};

[[nodiscard]] std::string build_pe(const PeSpec& spec);

}  // namespace gpucheck::test
