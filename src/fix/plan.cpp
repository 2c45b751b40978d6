#include "fix/plan.hpp"

#include <map>
#include <utility>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "fix/shell.hpp"

namespace gpucheck {
namespace {

/// The versions that both allow, written into `spec`. False if there are none.
bool narrow(PackageSpec& spec, const PackageSpec& other) {
  spec.at_least = std::max(spec.at_least, other.at_least);
  if (other.below) spec.below = std::min(spec.below.value_or(*other.below), *other.below);
  const auto theirs = Version::parse_prefix(other.exactly.value_or(""));
  auto pinned = Version::parse_prefix(spec.exactly.value_or(""));
  if (pinned && theirs && !pinned->agrees_with(*theirs)) return false;
  if (theirs && (!pinned || theirs->size() > pinned->size())) {
    spec.exactly = other.exactly;
    pinned = theirs;
  }
  if (pinned && spec.at_least && pinned->surely_older_than(*spec.at_least)) return false;
  if (spec.below && std::max(pinned, spec.at_least) >= spec.below) return false;
  // "9.*" with ">=9.3" is the range, not the pin.
  if (pinned && spec.at_least && *pinned < *spec.at_least && pinned->size() == 1) {
    spec.below = spec.below.value_or(Version{pinned->major() + 1});
    spec.exactly.reset();
  }
  return true;
}

bool share_a_folder(const std::vector<std::string>& left, const std::vector<std::string>& right) {
  return std::ranges::find_first_of(left, right, same_folder) != left.end();
}

/// The state that the chosen alternatives leave behind.
class Plan {
 public:
  explicit Plan(const Facts& facts) : facts_(&facts) {}

  /// Adds the steps, unless they would undo what is planned.
  bool adopt(const Steps& steps) {
    Plan next = *this;
    std::vector<std::string> removed;
    for (const Action& action : steps) {
      if (const auto* uninstall = std::get_if<Uninstall>(&action))
        append(removed, uninstall->packages);
      if (!std::visit([&](const auto& step) { return next.add(step); }, action)) return false;
      const auto* install = std::get_if<Install>(&action);
      if (install == nullptr) continue;
      for (const PackageSpec& spec : install->packages) std::erase(removed, spec.name);
    }
    for (const std::string& name : removed) {
      if (installed_.contains(name)) return false;
      next.removed_.push_back(name);
    }
    *this = std::move(next);
    return true;
  }

  /// An adopted action, with what the other fixes ask of the same variable or package.
  [[nodiscard]] Action merged(Action action) const {
    if (const auto* edit = std::get_if<EditPath>(&action))
      return paths_.at(path_variable(edit->list, *facts_));
    if (auto* install = std::get_if<Install>(&action)) {
      for (PackageSpec& spec : install->packages) narrow(spec, installed_.at(spec.name).spec);
    }
    return action;
  }

 private:
  struct Planned {
    PackageSpec spec;
    std::optional<std::string> index;
  };

  static bool add(const auto& /*leaves_no_state*/) { return true; }

  bool add(const SetVariable& set) {
    return variables_.try_emplace(set.name, set.value).first->second == set.value;
  }

  bool add(const EditPath& edit) {
    EditPath& all =
        paths_.try_emplace(path_variable(edit.list, *facts_), EditPath{edit.list}).first->second;
    if (share_a_folder(edit.add, all.remove) || share_a_folder(edit.remove, all.add)) return false;
    std::vector<std::string> added;
    for (const auto* folders : edit.outranks && !all.outranks
                                   ? std::array{&edit.add, &std::as_const(all.add)}
                                   : std::array{&std::as_const(all.add), &edit.add}) {
      for (const std::string& folder : *folders) add_once(added, folder);
    }
    all.add = std::move(added);
    all.outranks = all.outranks || edit.outranks;
    for (const std::string& folder : edit.remove) add_once(all.remove, folder);
    all.replace.insert(edit.replace.begin(), edit.replace.end());
    return true;
  }

  bool add(const Install& install) {
    return std::ranges::all_of(install.packages, [&](const PackageSpec& spec) {
      Planned& planned =
          installed_.try_emplace(spec.name, Planned{spec, install.index}).first->second;
      return !includes(removed_, spec.name) && planned.index == install.index &&
             narrow(planned.spec, spec);
    });
  }

  const Facts* facts_;
  std::map<std::string, std::optional<std::string>> variables_;
  std::map<std::string, EditPath> paths_;
  std::map<std::string, Planned> installed_;
  std::vector<std::string> removed_;
};

/// The alternative to run, if any has commands that fit the plan.
const Steps* choose(const Fix& fix, Plan& plan) {
  for (const Steps& steps : fix.alternatives) {
    if (has_commands(steps) && plan.adopt(steps)) return &steps;
  }
  return nullptr;
}

std::vector<std::string> fix_lines(const Fix& fix, const Steps* live, const Plan& plan,
                                   const Facts& facts) {
  std::vector<std::string> lines;
  bool held_back = false;
  for (const Steps& steps : fix.alternatives) {
    const bool is_other = !lines.empty();
    if (is_other && !is_advice(steps.front())) lines.emplace_back("# or:");
    for (const Action& action : steps) {
      std::string line = shell_line(&steps == live ? plan.merged(action) : action, facts);
      if (is_advice(action) && is_other && &action == &steps.front()) line.insert(2, "or ");
      if (!is_advice(action) && &steps != live) line.insert(0, "#   ");
      held_back = held_back || (!is_advice(action) && live == nullptr);
      lines.push_back(std::move(line));
    }
  }
  if (held_back)
    lines.insert(lines.begin(),
                 "# this would undo a fix above: apply that first, then check again");
  return lines;
}

}  // namespace

std::vector<Finding> with_planned_fixes(std::vector<Diagnosis> diagnoses, const Facts& facts) {
  std::ranges::stable_sort(diagnoses, {}, &Diagnosis::severity);
  Plan plan(facts);
  Plan without_notes = plan;
  std::vector<const Steps*> live;
  for (const Diagnosis& diagnosis : diagnoses) {
    live.push_back(choose(diagnosis.fix, plan));
    if (diagnosis.severity != Severity::info) without_notes = plan;
  }
  std::vector<Finding> findings;
  for (Diagnosis& diagnosis : diagnoses) {
    // Nobody need act on a note, so what it asks stays out of the fixes of problems.
    const Plan& shared = diagnosis.severity == Severity::info ? plan : without_notes;
    findings.push_back({code_name(diagnosis.code), diagnosis.severity, std::move(diagnosis.title),
                        std::move(diagnosis.evidence),
                        fix_lines(diagnosis.fix, live[findings.size()], shared, facts),
                        diagnosis.subject, diagnosis.details, diagnosis.place,
                        std::move(diagnosis.edits)});
  }
  return findings;
}

}  // namespace gpucheck
