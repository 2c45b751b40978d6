#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpucheck/facts.hpp"
#include "gpucheck/finding.hpp"
#include "model/codes.hpp"
#include "model/fix.hpp"

namespace gpucheck {

/// A finding as a rule emits it. Its code, subject and details are its identity; the title and
/// evidence are for people only.
struct Diagnosis {
  Code code;
  Severity severity = Severity::error;
  FindingSubject subject;
  std::string title;
  std::vector<std::string> evidence;
  Fix fix;
  FindingDetails details;
  std::optional<SourcePlace> place;
  /// Other subjects whose faults could cause this one.
  std::vector<FindingSubject> related;
  /// For what an error message suggests: a diagnosis with one of these codes, about anything but
  /// another package, accounts for the message.
  std::vector<Code> explained_by;
  /// Many faults end in this one, so it counts only when there is no other error.
  bool vague = false;
  /// Other subjects that this fault can make fail.
  std::vector<FindingSubject> harms;
  /// It is about the environment that the file at `place` describes, and no other.
  bool in_project = false;
  std::vector<LineEdit> edits;
};

/// What rules emit into. They do not read what other rules have emitted.
struct Findings {
  std::vector<Diagnosis> found;
  std::vector<Skipped> skipped;

  void add(Diagnosis diagnosis) { found.push_back(std::move(diagnosis)); }
  void add_if(std::optional<Diagnosis> diagnosis) {
    if (diagnosis) add(std::move(*diagnosis));
  }
  void take(Findings more);
  void skip(std::string check, std::string reason);
};

[[nodiscard]] inline FindingSubject the_driver() { return {SubjectKind::driver}; }
[[nodiscard]] inline FindingSubject the_toolkit() { return {SubjectKind::toolkit}; }
[[nodiscard]] inline FindingSubject the_gpu(int position) {
  return {SubjectKind::gpu, std::to_string(position)};
}
[[nodiscard]] inline FindingSubject the_file(std::string path) {
  return {SubjectKind::file, std::move(path)};
}
[[nodiscard]] inline FindingSubject the_library(std::string stem) {
  return {SubjectKind::library, std::move(stem)};
}
[[nodiscard]] inline FindingSubject the_package(std::string name) {
  return {SubjectKind::package, std::move(name)};
}
[[nodiscard]] inline FindingSubject the_variable(std::string name) {
  return {SubjectKind::variable, std::move(name)};
}

/// A table's value that its row lists as unverified can support a warning, never an error.
[[nodiscard]] Severity severity_by(const std::vector<std::string>& unverified,
                                   std::string_view field);

/// Most serious first, and otherwise in the order found.
void sort_findings(std::vector<Finding>& findings);

}  // namespace gpucheck
