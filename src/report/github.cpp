#include "report/github.hpp"

#include "base/escape.hpp"
#include "base/strings.hpp"
#include "report/summary.hpp"

namespace gpucheck {
namespace {

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char letter : text) {
    if (special.find(letter) == std::string_view::npos) {
      result += letter;
    } else {
      result += fmt::format("%{:02X}", static_cast<int>(letter));
    }
  }
  return result;
}

std::string annotation(std::string_view level, std::string_view title, std::string_view message,
                       const std::optional<SourcePlace>& place = {}) {
  const std::string where =
      place ? fmt::format("file={},line={},", escaped(printable(place->file), "%:,"), place->line)
            : "";
  return fmt::format("::{} {}title={}::{}\n", level, where, escaped(printable(title), "%:,"),
                     escaped(trim(message), "%\n"));
}

}  // namespace

std::string write_github(const Report& report) {
  std::string commands;
  for (const Finding& finding : report.findings) {
    commands += annotation(
        finding.severity == Severity::info ? "notice" : to_string(finding.severity), finding.code,
        fmt::format("{}\n{}", printable(finding.title), finding_details(finding)),
        // A log is no file of the repository.
        finding.subject.kind == SubjectKind::message || report.facts.projects.empty()
            ? std::nullopt
            : finding.place);
  }
  std::string verdict = fmt::format("{}: {}", to_string(status_of(report)), summary_of(report));
  for (const Skipped& item : report.skipped) {
    verdict += fmt::format("\nskipped {}: {}", printable(item.check), printable(item.reason));
  }
  return commands + annotation("notice", "gpucheck " + report.command, verdict);
}

}  // namespace gpucheck
