#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpucheck/version.hpp"

namespace gpucheck {

enum class Severity { error, warning, info };

enum class SubjectKind { machine, driver, gpu, toolkit, file, library, package, variable, message };

/// What a finding is about.
struct FindingSubject {
  SubjectKind kind = SubjectKind::machine;
  /// A GPU's position in Facts::devices (or its PCI address), a file's path, a library's stem, or
  /// the name of a package or a variable. Empty for the machine, the driver and the toolkit.
  std::string name;

  [[nodiscard]] bool operator==(const FindingSubject&) const = default;
};

/// What the title says, for programs. Each is set only where it applies.
struct FindingDetails {
  std::optional<Version> needed;
  std::optional<Version> found;
  std::vector<std::string> libraries;  ///< As they are asked for: "libcudnn.so.9".
  std::optional<int> device;           ///< A position in Facts::devices.
  std::vector<std::string> nodes;      ///< The machines of a comparison.

  [[nodiscard]] bool operator==(const FindingDetails&) const = default;
};

/// Where in a file that gpucheck read.
struct SourcePlace {
  std::string file;
  int line = 0;  ///< From 1.
};

/// Lines to put in place of one line of a file. None deletes it.
struct LineEdit {
  SourcePlace place;
  std::vector<std::string> lines;
};

struct Finding {
  std::string code;
  Severity severity = Severity::error;
  std::string title;
  std::vector<std::string> evidence;
  /// Lines that can be pasted into a shell. Advice in words is a comment, starting with "# ".
  std::vector<std::string> fix;
  FindingSubject subject{};
  FindingDetails details{};
  std::optional<SourcePlace> place{};
  std::vector<LineEdit> edits{};  ///< The first fix, where it changes a project's files.
};

/// A finding code's entry in the registry.
struct CodeInfo {
  std::string_view code;
  std::string_view subject;
  std::string_view summary;
  std::string_view cause;
  std::string_view remedy;
};

[[nodiscard]] std::span<const CodeInfo> finding_codes();
/// Null for a code that is not registered.
[[nodiscard]] const CodeInfo* find_code(std::string_view code);
[[nodiscard]] std::string_view to_string(Severity severity);

}  // namespace gpucheck
