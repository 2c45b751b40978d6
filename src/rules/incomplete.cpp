#include "rules/incomplete.hpp"

#include "base/strings.hpp"
#include "model/machine.hpp"

namespace gpucheck {
namespace {

constexpr std::size_t paths_shown = 4;

Diagnosis failed_tool(const ProbeFailure& failure) {
  if (failure.kind == FailureKind::unusable) {
    const std::string file = failure.file.value_or(failure.step);
    return {Code::probe_crashed,
            Severity::error,
            the_file(file),
            file + " " + failure.detail,
            {},
            {Advice{"install that Python again, or create the environment anew with another"}}};
  }
  const std::string program = failure.file.value_or(failure.step);
  const bool hangs = failure.kind == FailureKind::timed_out;
  Diagnosis found{.code = hangs ? Code::probe_timeout : Code::probe_crashed,
                  .severity = Severity::warning,
                  .subject = the_file(program),
                  .title = fmt::format("{} {}", program, hangs ? "hangs" : "does not work"),
                  .evidence = {"it " + failure.detail, "what depends on it was not checked"},
                  .fix = {Advice{"see why, then reinstall it or take it off PATH:"},
                          Run{{program, "--version"}}}};
  if (hangs) found.fix.otherwise({Advice{"if this machine is only slow, give --timeout 120"}});
  return found;
}

Diagnosis unreadable(const Facts& facts) {
  const std::vector<std::string>& paths = facts.unreadable;
  Diagnosis found{.code = Code::path_unreadable,
                  .severity = Severity::warning,
                  .subject = the_file(paths.front()),
                  .title = paths.front() + " cannot be read by this user, so it was not checked"};
  for (std::size_t index = 1; index < std::min(paths.size(), paths_shown); ++index)
    found.evidence.push_back("nor can " + paths[index]);
  if (paths.size() > paths_shown)
    found.evidence.push_back(fmt::format("and {} more", paths.size() - paths_shown));
  found.fix = {
      Advice{"run gpucheck as the user who runs the software, or have the owner grant access:"},
      is_windows(facts) ? Run{{"icacls", paths.front()}} : Run{{"ls", "-ld", paths.front()}}};
  return found;
}

}  // namespace

void check_incomplete(const Facts& facts, Findings& findings) {
  for (const ProbeFailure& failure : facts.failed_tools) findings.add(failed_tool(failure));
  if (!facts.unreadable.empty()) findings.add(unreadable(facts));
  if (!facts.interrupted) return;
  findings.add({.code = Code::interrupted,
                .title = "the check was interrupted before it had finished",
                .fix = {Advice{"run it again"}}});
}

}  // namespace gpucheck
