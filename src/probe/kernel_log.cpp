#include "probe/kernel_log.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>

#include "base/strings.hpp"
#include "os/kernel_log.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace gpucheck {
namespace {

constexpr std::size_t most_records = 400;
// The kernel's refusal of an unsigned module does not name it.
constexpr std::array log_subjects{"NVRM", "nvidia", "is rejected"};

void keep_if_relevant(KernelLog& log, double seconds, double now, const std::string& text) {
  const auto mentions = [&](const char* word) { return contains(text, word); };
  // These two only identify the card, and reports get pasted in public.
  if (std::ranges::none_of(log_subjects, mentions) || mentions("Serial Number") ||
      mentions("GPU at PCI:"))
    return;
  log.records.push_back({fmt::format("[{:.6f}] {}", seconds, text), std::max(now - seconds, 0.0)});
}

double stamp_of(const KernelRecord& record) { return std::strtod(&record.text[1], nullptr); }

// "priority,sequence,microseconds,flags;text". Programs write with a priority of 8 or more.
KernelLog from_kmsg(const std::string& text, double now) {
  KernelLog log;
  for (const std::string& line : split(text, '\n')) {
    const std::size_t end = line.find(';');
    const std::vector<std::string> fields = split(line.substr(0, end), ',');
    if (end == std::string::npos || fields.size() < 3 || parse_integer(fields[0]).value_or(8) >= 8)
      continue;
    keep_if_relevant(log, static_cast<double>(parse_integer(fields[2]).value_or(0)) * 1e-6, now,
                     line.substr(end + 1));
  }
  return log;
}

// "[ seconds] host kernel: text", with a long message's later lines indented.
std::optional<KernelLog> from_journal(double now) {
  const auto program = os::find_program("journalctl");
  if (!program) return std::nullopt;
  const os::Outcome outcome = os::run(
      {.arguments = {*program, "--dmesg", "--quiet", "--no-pager", "--output=short-monotonic",
                     "--grep=" + fmt::format("{}", fmt::join(log_subjects, "|"))},
       .timeout = std::chrono::seconds(2)});
  KernelLog log;
  double seconds = 0;
  for (const std::string& line : split(outcome.output, '\n')) {
    if (line.starts_with('[')) seconds = std::strtod(&line[1], nullptr);
    if (seconds > 0)
      keep_if_relevant(log, seconds, now,
                       std::string(text_after(line, "kernel: ").value_or(trim(line))));
  }
  // To a user who may not read it, the journal looks empty.
  return outcome.succeeded() && !log.records.empty() ? std::optional(log) : std::nullopt;
}

// The steady clock is close to the one that the kernel stamps its log with.
double seconds_since_boot() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

std::optional<KernelLog> read_kernel_log(const std::string& root, double now) {
  const auto text = os::drain_log_device(root + "/dev/kmsg");
  auto log = text ? from_kmsg(*text, now) : from_journal(now);
  // The first fault is the cause, and the last says how things stand.
  if (log && log->records.size() > most_records)
    log->records.erase(log->records.begin() + most_records / 2,
                       log->records.end() - most_records / 2);
  return log;
}

void add_kernel_log(Facts& facts) {
  if (os::on_windows) return;
  const bool on_the_bus = facts.host.pci_gpus && !facts.host.pci_gpus->empty();
  if (!on_the_bus && facts.driver.kernel_module_loaded != true) return;
  facts.kernel_log = read_kernel_log("", seconds_since_boot());
  if (facts.kernel_log) return;
  facts.unmeasured.push_back({"kernel log", facts.host.container == true
                                                ? "this container may not read it"
                                                : "this user may not read it; root may"});
}

void add_new_records(Facts& facts, const std::string& root) {
  if (!facts.kernel_log) return;
  const auto log = read_kernel_log(root, seconds_since_boot());
  if (!log) return;
  // Over weeks the log's clock drifts from ours by more than a run lasts, so ages cannot tell.
  std::vector<KernelRecord>& records = facts.kernel_log->records;
  const double last_seen = records.empty() ? -1 : stamp_of(records.back());
  for (KernelRecord record : log->records) {
    record.during_stress = stamp_of(record) > last_seen;
    if (record.during_stress) records.push_back(std::move(record));
  }
}

}  // namespace gpucheck
