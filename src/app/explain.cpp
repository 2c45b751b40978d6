#include "app/explain.hpp"

#include <array>

#include "app/judge.hpp"
#include "base/strings.hpp"
#include "fix/plan.hpp"
#include "gpucheck/error.hpp"
#include "input/log.hpp"
#include "input/paste.hpp"
#include "model/diagnosis.hpp"
#include "rules/messages/messages.hpp"

namespace gpucheck {
namespace {

using Causes = std::vector<Finding>;

constexpr std::size_t max_causes = 3;
// A bare number is most often CUDA's.
constexpr std::array apis{"cuda", "xid", "cudnn", "nvml", "cublas", "nccl"};

/// Takes "driver-stub", and "error[driver-stub]" as the report prints it.
std::optional<Finding> explain_code(const std::string& query) {
  std::string code(text_after(query, "[").value_or(query));
  code = code.substr(0, code.find(']'));
  std::ranges::replace(code, '_', '-');
  const CodeInfo* info = find_code(code);
  if (info == nullptr) return std::nullopt;
  return Finding{code,
                 Severity::info,
                 std::string(info->summary),
                 {std::string(info->cause)},
                 {fmt::format("# {}", info->remedy)}};
}

/// "803", "error 803", "xid 79" or "cudnn status 3007".
std::optional<std::vector<const StatusCode*>> statuses_numbered(std::string query,
                                                                const MessageTables& tables) {
  const StatusCode* named = tables.status_named(query);
  if (named != nullptr && named->number == 0) return std::vector{named};
  std::ranges::replace_if(
      query,
      [](char letter) {
        return contains(":=#()", {&letter, 1});
      },
      ' ');
  std::vector<std::string> parts = words(query);
  std::erase_if(parts, [](const std::string& word) {
    return includes(std::array{"error", "status", "code"}, word);
  });
  const bool has_api = parts.size() == 2 && includes(apis, parts.front());
  const auto number = parts.size() == 1 || has_api ? Version::parse(parts.back()) : std::nullopt;
  if (!number || number->size() > 1) return std::nullopt;
  std::vector<const StatusCode*> found;
  for (const char* api : apis) {
    const StatusCode* status = tables.status(api, number->major());
    if (status != nullptr && (!has_api || parts.front() == api)) found.push_back(status);
  }
  if (found.empty()) {
    throw InputError(fmt::format("{} is not a{} number that I know", *number,
                                 has_api ? " " + parts.front() : " CUDA, cuDNN, NVML or Xid"));
  }
  // Of a small number's meanings, people least often want a misused call or a retired number.
  std::ranges::stable_sort(found, {}, [](const StatusCode* one) {
    return includes(one->causes, "call-bug") || (one->api == "cuda" && one->names.empty());
  });
  return found;
}

/// They are rivals, so their fixes are not merged.
std::vector<Causes> causes_of(const std::vector<MessageEvent>& messages, const Facts& facts,
                              const Tables& tables) {
  std::vector<Causes> lists;
  for (const auto& rivals : likely_causes(messages, facts, tables)) {
    lists.emplace_back();
    for (const Diagnosis& cause : rivals) append(lists.back(), with_planned_fixes({cause}, facts));
  }
  return lists;
}

/// The first cause of every list, then the second of every list, and so on.
Causes best_of(const std::vector<Causes>& lists) {
  Causes best;
  for (std::size_t rank = 0; rank < max_causes; ++rank) {
    for (const Causes& list : lists) {
      if (rank >= list.size() || best.size() == max_causes) continue;
      if (std::ranges::find(best, list[rank].code, &Finding::code) != best.end()) continue;
      best.push_back(list[rank]);
      best.back().severity = std::max(best.back().severity, Severity::warning);
    }
  }
  sort_findings(best);
  return best;
}

Causes explain_messages(const Facts& facts, const Tables& tables) {
  // The shared rules go first, since they use the versions that the message states.
  Facts stated = facts;
  stated.messages.clear();
  stated.events.clear();
  std::vector<Causes> lists;
  for (Finding& finding : judge(std::move(stated), tables).findings) {
    if (finding.severity != Severity::info) lists.push_back({std::move(finding)});
  }
  bool has_clear_message = false;
  auto message = facts.events.begin();
  for (Causes& causes : causes_of(facts.events, facts, tables)) {
    const bool vague = tables.messages->kind((message++)->kind)->vague;
    if (vague && has_clear_message) break;
    lists.push_back(std::move(causes));
    has_clear_message = has_clear_message || (!vague && !lists.back().empty() &&
                                              lists.back().front().severity == Severity::error);
  }
  return best_of(lists);
}

[[noreturn]] void refuse(const std::string& query) {
  std::vector<std::string> near;
  for (const CodeInfo& info : finding_codes()) {
    const auto parts = split(query, '-');
    if (query.size() < 40 && std::ranges::any_of(parts, [&](const std::string& part) {
          return part.size() > 2 && contains(info.code, part);
        })) {
      near.emplace_back(info.code);
    }
  }
  throw InputError(
      fmt::format("not recognised: explain takes a finding code, a CUDA, cuDNN, NVML or Xid number "
                  "or name, or an "
                  "error message as it was printed{}",
                  near.empty() ? "; tool output goes to gpucheck read"
                               : "; similar codes are " + join(near, ", ")));
}

}  // namespace

Report explain(std::string_view query, const Tables& tables) {
  const std::string folded =
      lower(trim(read_log(std::string(query.substr(0, 200)), tables).text()));
  Report report{.facts = {.source = Source::paste}};
  if (auto finding = explain_code(folded)) {
    report.findings = {std::move(*finding)};
  } else if (includes(std::array{"126", "error 126", "winerror 126"}, folded)) {
    // Windows' number for a DLL, or one that it needs, that was not found.
    for (const Code code :
         {Code::library_unreachable, Code::library_missing, Code::framework_cuda_mismatch})
      report.findings.push_back(*explain_code(code_name(code)));
  } else if (const auto statuses = statuses_numbered(folded, tables.messages)) {
    std::vector<Causes> lists;
    for (const StatusCode* status : *statuses)
      append(lists, causes_of({{status->id()}}, report.facts, tables));
    report.findings = best_of(lists);
  } else {
    report.facts = read_paste(query, tables);
    if (report.facts.events.empty()) refuse(folded);
    report.findings = explain_messages(report.facts, tables);
    if (report.findings.empty()) report.findings = best_of({judge(report.facts, tables).findings});
  }
  return report;
}

}  // namespace gpucheck
