#include "rules/judge.hpp"

#include "base/strings.hpp"
#include "fix/plan.hpp"
#include "rules/consequences.hpp"
#include "rules/display.hpp"
#include "rules/frameworks/frameworks.hpp"
#include "rules/health/acceptance.hpp"
#include "rules/health/explanation.hpp"
#include "rules/health/health.hpp"
#include "rules/incomplete.hpp"
#include "rules/messages/messages.hpp"
#include "rules/packages/extensions.hpp"
#include "rules/packages/fix_limits.hpp"
#include "rules/process.hpp"
#include "rules/project/projects.hpp"
#include "rules/software/binaries.hpp"
#include "rules/system/driver.hpp"
#include "rules/system/environment.hpp"
#include "rules/system/failures.hpp"
#include "rules/system/system_libraries.hpp"
#include "rules/system/toolkit.hpp"
#include "rules/unexplained.hpp"
#include "rules/unstated.hpp"

namespace gpucheck {

Report apply_rules(Facts facts, const Tables& tables, const LoggedEvents& logged,
                   const LastWords& last_words) {
  Findings findings{.skipped = facts.unmeasured};
  check_driver_files(facts, findings);
  check_driver(facts, tables, findings);
  check_environment(facts, findings);
  auto frameworks = check_frameworks(facts, tables, findings);
  append(frameworks, check_projects(facts, tables, findings));
  auto extensions = check_extensions(facts, tables, findings);
  check_toolkit(facts, tables, findings);
  check_binaries(facts, tables.cuda, findings);
  check_system_libraries(facts, tables, findings);
  check_failures(facts, last_words, tables, findings);
  fill_datasheets(facts, tables);
  auto explanations = explain_benchmarks(facts, tables);
  check_health(facts, tables, explanations, findings);
  check_unstated(facts, tables, findings);
  check_messages(facts.events, facts, tables, findings);
  check_unexplained(facts, findings);
  check_process(facts, findings);
  check_incomplete(facts, findings);
  check_logged_events(logged, facts, tables, findings);
  keep_causes(findings);
  limit_installs(findings, facts, tables);

  Report report;
  report.frameworks = std::move(frameworks);
  report.extensions = std::move(extensions);
  report.build_settings = build_settings(facts, tables.cuda);
  report.explanations = std::move(explanations);
  report.findings = with_planned_fixes(std::move(findings.found), facts);
  report.skipped = std::move(findings.skipped);
  report.facts = std::move(facts);
  report.acceptance = accept_or_reject(report);
  add_table_lookups(report, tables);
  return report;
}

}  // namespace gpucheck
