#include "report/redact.hpp"

#include <array>
#include <map>
#include <utility>

#include "base/node_list.hpp"
#include "base/strings.hpp"
#include "model/report_json.hpp"
#include "report/secrets.hpp"

namespace gpucheck {
namespace {

// These hold gpucheck's own words, which a user's name may happen to equal.
constexpr auto keyword_fields = std::to_array<std::string_view>(
    {"code",   "severity",  "command",    "source",        "kind", "outcome",
     "engine", "precision", "mode",       "unit",          "work", "stage",
     "cause",  "verdict",   "found_by",   "origin",        "os",   "throttle_reasons",
     "topic",  "fit",       "stopped_by", "saved_command", "style"});

// Going through JSON reaches every string, those of fields yet to be added included.
template <class Visit>
void for_each_text(Json& json, const Visit& visit) {
  if (json.is_string()) {
    auto& text = json.get_ref<std::string&>();
    if (!Version::parse(text)) visit(text);
  } else if (json.is_structured()) {
    for (const auto& item : json.items()) {
      if (!includes(keyword_fields, item.key())) for_each_text(item.value(), visit);
    }
  }
}

void add_names(const Host& host, Secrets& secrets) {
  secrets.add_user(host.user.value_or(""));
  secrets.add_home(host.home.value_or(""));
  secrets.add_host(host.hostname.value_or(""));
}

// A title ends in ranges, such as gpu[01-08], that no search for a name would find.
void renumber(Finding& finding, std::map<std::string, std::string>& numbered) {
  std::vector<std::string>& nodes = finding.details.nodes;
  const std::string listed = node_list(nodes, names_in_a_title);
  for (std::string& node : nodes) node = numbered[node];
  if (!nodes.empty() && finding.title.ends_with(listed)) {
    finding.title.resize(finding.title.size() - listed.size());
    finding.title += node_list(nodes, names_in_a_title);
  } else if (const CodeInfo* info = find_code(finding.code);
             info != nullptr && contains(finding.title, "[")) {
    finding.title = info->summary;  // An older report does not say which nodes they are.
  }
}

// Compared machines must stay apart, so each gets a number.
void number_nodes(Report& report, Secrets& secrets) {
  Comparison& comparison = *report.comparison;
  std::map<std::string, std::string> numbered;
  for (NodeGroup& group : comparison.groups) {
    for (std::string& node : group.nodes) {
      const auto entry = numbered.emplace(node, fmt::format("HOST-{}", numbered.size() + 1)).first;
      secrets.add_host(node, entry->second);
      secrets.add_host(node.substr(0, node.find(' ')), entry->second);
      node = entry->second;
    }
  }
  for (SpeedDifference& speed : comparison.speeds) speed.node = numbered[speed.node];
  for (std::string& node : comparison.repeats) node = numbered[node];
  for (const std::string& user : std::exchange(comparison.users, {})) secrets.add_user(user);
  for (Finding& finding : report.findings) renumber(finding, numbered);
  for (Finding& finding : report.ignored) renumber(finding, numbered);
}

}  // namespace

Report redacted(const Report& report, const Host& local) {
  Report copy = report;
  Secrets secrets;
  if (copy.comparison) number_nodes(copy, secrets);
  Host& host = copy.facts.host;
  add_names(host, secrets);
  add_names(local, secrets);
  host.hostname = host.user = host.home = std::nullopt;
  std::map<std::string, std::string> machines;
  for (Device& device : copy.facts.devices) {
    device.uuid.reset();
    if (!device.machine) continue;
    const auto entry =
        machines.emplace(*device.machine, fmt::format("HOST-{}", machines.size() + 1));
    secrets.add_host(*device.machine, entry.first->second);
  }
  // The list has ranges, such as gpu[01-08].
  for (Reading& reading : copy.facts.readings) {
    if (reading.notes.contains("machines"))
      reading.notes["machines"] = std::to_string(machines.size());
  }
  for (const std::string& user : std::exchange(copy.facts.user_names, {})) secrets.add_user(user);
  for (const std::string& name : std::exchange(copy.facts.host_names, {})) secrets.add_host(name);

  Json json = copy;
  PrivateNames found;
  for_each_text(json, [&](const std::string& text) { found.learn_from(text); });
  secrets.add_names(found);
  for_each_text(json, [&](std::string& text) { text = secrets.hidden(text); });
  return json.get<Report>();
}

}  // namespace gpucheck
