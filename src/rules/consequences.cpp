#include "rules/consequences.hpp"

#include <map>

#include "base/path.hpp"
#include "base/strings.hpp"

namespace gpucheck {
namespace {

enum class Provided {
  always,
  as_serious,  ///< The cause is at least as serious as the consequence.
  an_error,    ///< The cause is an error.
  confirmed,   ///< Always, and a consequence that is worse shows the cause to be as bad.
  covers,      ///< As serious, and what the cause needs is enough for the consequence too.
};

struct Explains {
  std::vector<Code> causes;
  std::vector<Code> consequences;
  Provided provided = Provided::as_serious;
};

// A row holds where the cause's subject, or one that it harms, is the subject of the consequence or
// is related to it.
const std::vector<Explains>& consequence_table() {
  using enum Code;
  static const std::vector<Explains> table{
      {{library_corrupt, library_missing, library_unreachable, library_shadowed, cudnn_mixed,
        cudnn_cuda_mismatch, cudnn_gpu_unsupported, driver_too_old},
       {probe_crashed, probe_timeout},
       Provided::always},
      {{probe_crashed, probe_timeout}, {probe_crashed, probe_timeout}},
      {{cudnn_mixed},
       {wrong_result, library_missing, library_shadowed, cudnn_cuda_mismatch, library_known_bad}},
      {{cudnn_cuda_mismatch},
       {cudnn_gpu_unsupported, cudnn_fp16_unsupported, driver_too_old, library_known_bad}},
      {{cudnn_gpu_unsupported}, {cudnn_gpu_unsupported, cudnn_fp16_unsupported}},
      {{driver_too_old}, {driver_too_old}, Provided::covers},
      {{toolkit_gpu_unsupported}, {toolkit_gpu_unsupported}},
      {{driver_too_old, no_kernel_image, ptx_too_new, framework_cuda_mismatch,
        framework_cudnn_mismatch, framework_package_conflict, library_missing, library_unreachable,
        library_corrupt, library_shadowed},
       {toolkit_framework_mismatch},
       Provided::an_error},
      {{driver_too_old, no_kernel_image, framework_cpu_only, python_unsupported}, {index_missing}},
      {{extension_mismatch},
       {framework_package_conflict, framework_cpu_only, toolkit_framework_mismatch,
        library_missing}},
      {{framework_package_conflict}, {framework_cpu_only, library_corrupt}},
      {{framework_package_conflict},
       {framework_cudnn_mismatch, cudnn_mixed, cudnn_cuda_mismatch},
       Provided::confirmed},
  };
  return table;
}

/// One cause of these can affect many files of a folder.
constexpr std::array shared_by_files{Code::driver_too_old, Code::library_missing,
                                     Code::library_unreachable, Code::no_kernel_image,
                                     Code::ptx_too_new};
constexpr std::size_t names_shown = 4;

/// Messages are emitted most telling first, and after what the facts show.
std::optional<Provided> relation_to_message(const Diagnosis& cause, const Diagnosis& message) {
  const auto of_another = [&](SubjectKind kind) {
    return cause.subject.kind == kind && message.subject.kind == kind &&
           cause.subject != message.subject;
  };
  if (cause.severity == Severity::info || of_another(SubjectKind::gpu)) return std::nullopt;
  const bool is_error = cause.severity == Severity::error;
  if (includes(message.explained_by, cause.code) && (is_error || !of_another(SubjectKind::package)))
    return Provided::confirmed;
  return message.vague && is_error ? std::optional(Provided::always) : std::nullopt;
}

bool are_of_two_projects(const Diagnosis& one, const Diagnosis& other) {
  return one.in_project && other.in_project && one.place->file != other.place->file;
}

/// When `cause` accounts for `effect`, if it can at all.
std::optional<Provided> relation(const Diagnosis& cause, const Diagnosis& effect, bool came_first) {
  if (are_of_two_projects(cause, effect)) return std::nullopt;
  if (const auto provided = came_first ? relation_to_message(cause, effect) : std::nullopt)
    return provided;
  const auto bears_on_effect = [&](const FindingSubject& subject) {
    return subject == effect.subject || includes(effect.related, subject);
  };
  const bool harms = std::ranges::any_of(cause.harms, bears_on_effect);
  // Two of one code and subject differ in their details, and both stand.
  const bool connected = cause.code == effect.code
                             ? came_first && cause.subject != effect.subject &&
                                   (harms || bears_on_effect(cause.subject))
                             : harms || bears_on_effect(cause.subject);
  if (!connected) return std::nullopt;
  for (const Explains& row : consequence_table()) {
    if (includes(row.causes, cause.code) && includes(row.consequences, effect.code))
      return row.provided;
  }
  return std::nullopt;
}

/// Lets `cause` stand for `effect` too, if it accounts for it.
bool absorb(Diagnosis& cause, const Diagnosis& effect, bool came_first) {
  const auto provided = relation(cause, effect, came_first);
  const bool worse = effect.severity < cause.severity;
  if (!provided || (worse && provided == Provided::as_serious)) return false;
  const auto& asked = cause.details.needed;
  const auto& wanted = effect.details.needed;
  if (provided == Provided::covers &&
      (worse || (asked && wanted && asked->surely_older_than(*wanted))))
    return false;
  if (provided == Provided::an_error && cause.severity != Severity::error) return false;
  if (worse && provided == Provided::confirmed) {
    cause.severity = effect.severity;
    // A message's first evidence is what it said.
    cause.evidence.push_back(effect.explained_by.empty() || effect.evidence.empty()
                                 ? effect.title
                                 : effect.evidence.front());
  }
  return true;
}

void merge_repeats(std::vector<Diagnosis>& found) {
  std::vector<Diagnosis> kept;
  for (Diagnosis& next : found) {
    const auto same = std::ranges::find_if(kept, [&](const Diagnosis& earlier) {
      return earlier.code == next.code && earlier.subject == next.subject &&
             earlier.details == next.details && earlier.explained_by == next.explained_by &&
             !are_of_two_projects(earlier, next);
    });
    if (same == kept.end()) {
      kept.push_back(std::move(next));
      continue;
    }
    if (next.severity < same->severity) std::swap(*same, next);
    append(same->related, std::move(next.related));
    append(same->harms, std::move(next.harms));
    if (next.severity == same->severity && !next.evidence.empty())
      add_once(same->evidence, next.evidence.front());
  }
  found = std::move(kept);
}

void drop_consequences(std::vector<Diagnosis>& found) {
  std::vector<bool> dropped(found.size());
  for (std::size_t effect = 0; effect < found.size(); ++effect) {
    for (std::size_t cause = 0; cause < found.size() && !dropped[effect]; ++cause) {
      dropped[effect] =
          cause != effect && !dropped[cause] && absorb(found[cause], found[effect], cause < effect);
    }
  }
  std::vector<Diagnosis> kept;
  for (std::size_t index = 0; index < found.size(); ++index) {
    if (!dropped[index]) kept.push_back(std::move(found[index]));
  }
  found = std::move(kept);
}

void group_files(std::vector<Diagnosis>& found) {
  std::vector<Diagnosis> kept;
  std::map<std::size_t, std::vector<std::string>> others;
  for (Diagnosis& next : found) {
    const auto same = std::ranges::find_if(kept, [&](const Diagnosis& first) {
      return first.code == next.code && first.severity == next.severity &&
             first.details == next.details && first.subject.kind == SubjectKind::file &&
             next.subject.kind == SubjectKind::file && includes(shared_by_files, next.code);
    });
    if (same == kept.end()) {
      kept.push_back(std::move(next));
      continue;
    }
    const std::string name = file_name(next.subject.name);
    others[static_cast<std::size_t>(same - kept.begin())].push_back(
        name == file_name(same->subject.name) ? next.subject.name : name);
  }
  for (auto& [index, names] : others) {
    if (const std::size_t count = names.size(); count > names_shown) {
      names.resize(names_shown);
      names.back() = fmt::format("and {} more", count - names_shown + 1);
    }
    kept[index].evidence.push_back("the same holds for " + join(names, ", "));
  }
  found = std::move(kept);
}

}  // namespace

void keep_causes(Findings& findings) {
  merge_repeats(findings.found);
  drop_consequences(findings.found);
  group_files(findings.found);
  std::vector<Skipped> skipped;
  for (Skipped& next : findings.skipped) {
    const auto repeats = [&](const Skipped& earlier) {
      return earlier.check == next.check && earlier.reason == next.reason;
    };
    if (std::ranges::none_of(skipped, repeats)) skipped.push_back(std::move(next));
  }
  findings.skipped = std::move(skipped);
}

}  // namespace gpucheck
