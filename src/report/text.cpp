#include "report/text.hpp"

#include <utility>

#include "base/strings.hpp"
#include "model/vocabulary.hpp"
#include "report/benchmarks.hpp"
#include "report/binaries.hpp"
#include "report/comparison.hpp"
#include "report/devices.hpp"
#include "report/frameworks.hpp"
#include "report/process.hpp"
#include "report/projects.hpp"
#include "report/stack.hpp"
#include "report/stress.hpp"
#include "report/summary.hpp"
#include "report/understood.hpp"
#include "report/would_work.hpp"

namespace gpucheck {
namespace {

Ink ink_of(Severity severity) {
  if (severity == Severity::error) return Ink::red;
  return severity == Severity::warning ? Ink::yellow : Ink::cyan;
}

void write_fix(Page& page, const std::vector<std::string>& fix) {
  std::string lead = "  fix  ";
  for (const std::string& line : fix) {
    if (line.starts_with("# ") && !line.starts_with("#   ")) {
      // Each wrapped line stays a comment, so that the whole block can be pasted. An alternative's
      // command is indented, and stays whole.
      Page plain({.width = page.style().width - static_cast<int>(lead.size()) - 2});
      plain.wrapped({}, {line.substr(2)}, 0);
      for (const std::string& part : split(trim(plain.str()), '\n')) {
        page.line({{std::exchange(lead, "       "), Ink::green}, {"# " + part}});
      }
    } else {
      page.line({{std::exchange(lead, "       "), Ink::green},
                 {line, line.starts_with('#') ? Ink::plain : Ink::bold}});
    }
  }
}

void write_finding(Page& page, const Finding& finding) {
  page.gap();
  page.wrapped({fmt::format("{}[{}]: ", to_string(finding.severity), finding.code),
                ink_of(finding.severity)},
               {finding.title, Ink::bold}, 4);
  for (const std::string& line : finding.evidence) page.wrapped({"  "}, {line}, 4);
  write_fix(page, finding.fix);
}

void write_skipped(Page& page, const std::vector<Skipped>& skipped) {
  page.gap();
  std::string label = "Skipped";
  for (const Skipped& item : skipped) {
    page.row(std::exchange(label, ""), fmt::format("{}: {}", item.check, item.reason), Ink::dim);
  }
}

void write_verdict(Page& page, const Report& report) {
  const Status status = status_of(report);
  const Ink trouble = status == Status::fail ? Ink::red : Ink::yellow;
  page.gap();
  page.line({{std::string(to_string(status)), status == Status::pass ? Ink::green : trouble},
             {": " + summary_of(report)}});
}

}  // namespace

std::string write_text(const Report& report, const TextStyle& style) {
  Page page(style);
  if (first_command(report) == CommandName::explain) {
    if (report.findings.size() > 1) page.line({{"Likely causes, best first", Ink::bold}});
    for (const Finding& finding : report.findings) write_finding(page, finding);
    return page.str();
  }
  write_understood(page, report);
  if (first_command(report) == CommandName::devices) {
    write_devices(page, report.facts);
  } else if (report.facts.source == Source::inspection) {
    write_target(page, report.facts);
  } else if (report.facts.process) {
    write_process(page, *report.facts.process);
    if (style.verbose) write_stack(page, report);
    write_frameworks(page, report);
  } else {
    write_stack(page, report);
    write_frameworks(page, report);
  }
  write_projects(page, report);
  write_benchmarks(page, report);
  write_stress_results(page, report.facts);
  if (!report.facts.process || style.verbose) write_binaries(page, report);
  if (report.comparison) write_comparison(page, *report.comparison);
  write_gates(page, report);
  write_skipped(page, report.skipped);
  for (const Finding& finding : report.findings) write_finding(page, finding);
  if (report.would_work && (report.facts.projects.empty() || style.verbose))
    write_would_work(page, *report.would_work);
  write_acceptance(page, report);
  write_verdict(page, report);
  return page.str();
}

}  // namespace gpucheck
