#include "input/result_tables.hpp"

#include <set>

#include "base/strings.hpp"

namespace gpucheck {
namespace {

using Events = std::vector<MessageEvent>;

/// Small messages measure latency, so their bandwidth says nothing of the links.
constexpr std::int64_t least_telling_bytes = std::int64_t{256} << 20;
/// Fewer links than this join GPUs directly, where their number may differ from pair to pair.
constexpr std::int64_t least_links_to_switch = 12;

MessageEvent table_event(std::string kind, Values captures, std::string_view quote, int line) {
  return {.kind = std::move(kind),
          .captures = std::move(captures),
          .quote = std::string(quote),
          .text = std::string(quote),
          .place = {.line = line}};
}

void read_nvlink(const SearchableText& text, Events& events) {
  const std::vector<Match> gpus = text.find_all("GPU {#index}: {*gpu_name} (UUID");
  for (auto gpu = gpus.begin(); gpu != gpus.end(); ++gpu) {
    const std::size_t end = gpu + 1 == gpus.end() ? text.str().size() : (gpu + 1)->begin;
    const SearchableText links(std::string_view(text.str()).substr(gpu->end, end - gpu->end));
    const auto add = [&](std::string kind, Values captures) {
      captures["index"] = (*gpu)["index"];
      captures["model"] = (*gpu)["gpu_name"];
      events.push_back(table_event(std::move(kind), std::move(captures),
                                   fmt::format("GPU {}: {}", (*gpu)["index"], (*gpu)["gpu_name"]),
                                   text.line_at(gpu->begin)));
    };
    const std::size_t down = links.find_all("Link {#}: <inactive").size();
    const std::size_t up = links.find_all("Link {#}: {#} GB/s").size();
    if (down > 0 && up == 0) add("nvlink-status", {});
    if (down > 0 && up > 0)
      add("nvlink-status", {{"down", std::to_string(down)}, {"total", std::to_string(down + up)}});
    double errors = 0;
    for (const Match& counter : links.find_all("Link {#}: {~}Errors: {#count}"))
      errors += parse_number(counter["count"]).value_or(0);
    if (errors > 0) add("nvlink-errors", {{"total", fmt::format("{:.0f}", errors)}});
  }
}

/// For each GPU, the number of NVLinks to each other one.
using LinkMatrix = std::vector<std::vector<std::int64_t>>;

/// How many GPUs the first reaches over NVLink, itself included.
std::size_t reach_of_first(const LinkMatrix& links) {
  std::vector<std::size_t> reached{0};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (std::size_t other = 0; other < links.size(); ++other) {
      if (links[reached[next]][other] > 0) add_once(reached, other);
    }
  }
  return reached.size();
}

std::optional<std::pair<std::string, Values>> judge_topology(const LinkMatrix& links) {
  std::set<std::int64_t> counts;
  std::vector<std::size_t> alone;
  for (std::size_t gpu = 0; gpu < links.size(); ++gpu) {
    for (std::size_t other = 0; other < gpu; ++other) counts.insert(links[gpu][other]);
    if (std::ranges::max(links[gpu]) == 0) alone.push_back(gpu);
  }
  const std::int64_t least = *counts.begin();
  const std::int64_t most = *counts.rbegin();
  if (most == 0) return {{"topology-pcie", {}}};
  if (least > 0 && least < most && most >= least_links_to_switch)
    return {
        {"topology-uneven", {{"down", std::to_string(least)}, {"total", std::to_string(most)}}}};
  if (!alone.empty() && links.size() > alone.size() + 2)
    return {{"topology-isolated", {{"index", std::to_string(alone.front())}}}};
  if (reach_of_first(links) < links.size()) return {{"topology-islands", {}}};
  return std::nullopt;
}

void read_topology(const SearchableText& text, Events& events) {
  LinkMatrix links;
  MessageEvent first;
  for_each_line(text.str(), [&](std::string_view line, std::size_t at) {
    if (!line.starts_with("GPU")) return;
    const std::vector<std::string> cells = words(line);
    const std::size_t gpu = links.size();
    if (cells.size() < gpu + 2 || cells[0] != fmt::format("GPU{}", gpu) || cells[gpu + 1] != "X")
      return;
    // topo -p2p has the same shape.
    if (includes(cells, "OK") || includes(cells, "CNS") || includes(cells, "NS")) return;
    if (gpu == 0) first = table_event({}, {}, line, text.line_at(at));
    links.emplace_back();
    for (auto cell = cells.begin() + 1; cell != cells.end(); ++cell)
      links.back().push_back(parse_integer(text_after(*cell, "NV").value_or("")).value_or(0));
  });
  if (links.size() < 2) return;
  for (auto& row : links) row.resize(links.size());
  if (auto shown = judge_topology(links))
    events.push_back(table_event(shown->first, shown->second, first.quote, first.place.line));
}

/// Each run's best bus bandwidth. The closing average includes the tiny messages.
void read_nccl_tests(const SearchableText& text, Events& events) {
  constexpr std::size_t least_columns = 11;
  std::set<std::string> hosts;
  std::size_t ranks = 0;
  std::string model;
  std::optional<MessageEvent> best;
  double peak = 0;
  const auto close_run = [&] {
    if (best && ranks != 1) events.push_back(*best);
    best.reset();
    hosts.clear();
    peak = 0;
    ranks = 0;
  };
  for_each_line(text.str(), [&](std::string_view line, std::size_t at) {
    if (contains(line, " Pid ")) {
      const auto rank = SearchableText(line).find("Pid {#} on {host} device {#} [{*}] {*model}");
      if (!rank) return;
      if (best) close_run();
      ++ranks;
      hosts.insert((*rank)["host"]);
      model = (*rank)["model"];
    }
    if (parse_integer(line.substr(0, line.find(' '))) < least_telling_bytes) return;
    const std::vector<std::string> cells = words(line);
    const double bus = cells.size() < least_columns ? 0 : parse_number(cells.end()[-2]).value_or(0);
    if (bus <= peak) return;
    peak = bus;
    best = table_event("nccl-tests-peak",
                       {{"peak", fmt::format("{:.0f}", peak)},
                        {"model", model},
                        {"nodes", std::to_string(hosts.size())}},
                       line, text.line_at(at));
  });
  close_run();
}

/// DCGM wraps a failed test's warnings over several rows, even inside a word.
void read_dcgm(const SearchableText& text, Events& events, std::vector<int>& lines) {
  std::string test;
  bool failed = false;
  bool in_warning = false;
  for_each_line(text.str(), [&](std::string_view line, std::size_t at) {
    // The first bar may have gone as a prefix that all lines share, so cells count from the right.
    if (!contains(line, "|")) return;
    if (line.ends_with('|')) line.remove_suffix(1);
    const std::vector<std::string> cells = split(line, '|');
    if (cells.size() < 2) return;
    const std::string_view name = trim(cells.end()[-2]);
    const std::string_view value = trim(cells.back());
    const bool warning = name.starts_with("Warning") || name.starts_with("Error");
    if (!name.empty()) in_warning = warning;
    if (!name.empty() && !warning && !name.starts_with("Info")) {
      test = name;
      failed = false;
    }
    if (!failed && !in_warning && (value.starts_with("Fail") || value.ends_with(": Fail"))) {
      failed = true;
      events.push_back(table_event("dcgm-failure", {{"test", test}}, value, text.line_at(at)));
    }
    if (!failed) return;
    lines.push_back(text.line_at(at));
    if (!in_warning) return;
    MessageEvent& event = events.back();
    event.quote = event.text += fmt::format("{}{}", warning ? "; " : "", value);
  });
}

}  // namespace

void read_result_table(std::string_view header, const SearchableText& text, Events& events,
                       std::vector<int>& lines) {
  if (header == "nvlink-table") read_nvlink(text, events);
  if (header == "topology-table") read_topology(text, events);
  if (header == "nccl-tests-table") read_nccl_tests(text, events);
  if (header == "dcgm-table") read_dcgm(text, events, lines);
}

}  // namespace gpucheck
