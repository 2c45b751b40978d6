#include "input/paste.hpp"

#include <utility>

#include "base/characters.hpp"
#include "base/encoding.hpp"
#include "base/escape.hpp"
#include "base/json.hpp"
#include "base/private_names.hpp"
#include "base/strings.hpp"
#include "gpucheck/error.hpp"
#include "input/error_lines.hpp"
#include "input/merge.hpp"
#include "input/message_event.hpp"
#include "input/recognise.hpp"
#include "input/saved_report.hpp"
#include "input/stamps.hpp"
#include "input/tool_output.hpp"
#include "knowledge/packages.hpp"
#include "model/facts_json.hpp"
#include "model/vocabulary.hpp"

namespace gpucheck {
namespace {

constexpr std::string_view formats =
    "read takes a gpucheck JSON report, or the output of nvidia-smi, nvcc --version, deviceQuery, "
    "cudaTensorCoreGemm, collect_env, pip list or conda list, or an error message";

constexpr const char* markdown_is_for_people =
    "a Markdown report cannot be judged again; ask for the output of gpucheck --json --redact";

/// The known messages and the other errors, at their lines in the input.
Recognised errors_in(const Log& log, const SearchableText& text, const std::string& file,
                     const Tables& tables) {
  Recognised said = recognise_messages(text, tables, file);
  for (MessageEvent& event : said.facts.events) {
    const Log::Line line = log[static_cast<std::size_t>(event.place.line - 1)];
    event.place.line = line.number;
    if (auto time = time_in(line.prefix)) event.time = std::move(time);
  }
  std::vector<LineUse> uses(log.size());
  for (const int line : said.lines) uses.at(static_cast<std::size_t>(line - 1)) = LineUse::cause;
  for (const int line : said.mild_lines)
    uses.at(static_cast<std::size_t>(line - 1)) = LineUse::explained;
  said.facts.unknown_errors = find_unknown_errors(log, uses, file);
  return said;
}

std::vector<Skipped> undecoded_lines(const Log& log, const std::string& file) {
  if (is_utf8(log.text())) return {};
  std::size_t count = 0;
  int first = 0;
  for (std::size_t index = 0; index < log.size(); ++index) {
    if (!is_utf8(log[index].text) && count++ == 0) first = log[index].number;
  }

  return {
      {fmt::format("{} of {}", count_of(count, "line"), file.empty() ? "the text" : file),
       fmt::format("not UTF-8, starting with line {}, so facts there may have been missed; save "
                   "the text as UTF-8",
                   first)}};
}

void learn_names(const Log& log, PrivateNames& names) {
  names.learn_from(log.text());
  names.learn_from(log.prefixes());
  // A label with a number is most often a node's name.
  for (const std::string& source : log.sources) {
    for (const std::string& word : words(source)) {
      const bool numbered = std::ranges::any_of(word, is_digit) && is_letter(word.front());
      if (numbered && !word.starts_with("rank"))
        names.hosts.emplace(word.substr(0, word.find(':')));
    }
  }
  std::vector<bool> seen(log.sources.size());
  for (std::size_t index = 0; index < log.size(); ++index) {
    const Log::Line line = log[index];
    const auto source = static_cast<std::size_t>(line.source);
    if (!seen[source] || log.size() < 1000) names.hosts.emplace(syslog_host(line.prefix));
    seen[source] = true;
  }
}

/// Gathers the facts of several logs of one machine.
class PasteReader {
 public:
  explicit PasteReader(const Tables& tables) : tables_(tables) {}

  /// False if nothing in it is recognised.
  bool add(const Log& log, const std::string& file) {
    auto naming = std::async(launch_for(log), learn_names, std::cref(log), std::ref(names_));
    Recognised said;
    const bool has_output = read_tool_output(log, tables_, facts_, [&](const SearchableText& text) {
      said = errors_in(log, text, file, tables_);
    });
    Facts& found = said.facts;
    append(found.unmeasured, undecoded_lines(log, file));
    merge_facts(facts_, found);
    if (facts_.devices.empty() && said.mentioned_gpu) facts_.devices = {*said.mentioned_gpu};
    naming.get();
    return has_output || !found.events.empty() || !found.readings.empty() ||
           !found.unknown_errors.empty();
  }

  void skip(Skipped item) { facts_.unmeasured.push_back(std::move(item)); }

  Facts finish() {
    // Packages say which frameworks there are, but a framework's own words about its build win.
    if (facts_.python) {
      merge_facts(facts_,
                  {.frameworks = frameworks_among(facts_.python->packages, tables_.frameworks)});
    }
    // Only the names that the facts hold anyway.
    const std::string kept =
        names_.users.empty() && names_.hosts.empty() ? "" : dump_json(facts_, -1);
    const auto is_kept = [&kept](const std::string& name) {
      return !name.empty() && contains(kept, name);
    };
    std::ranges::copy_if(names_.users, std::back_inserter(facts_.user_names), is_kept);
    std::ranges::copy_if(names_.hosts, std::back_inserter(facts_.host_names), is_kept);
    return std::move(facts_);
  }

 private:
  const Tables& tables_;
  Facts facts_{.source = Source::paste};
  PrivateNames names_;
};

std::string why_unrecognised(const std::string& name, std::string_view start) {
  if (trim(start).empty()) return name + " is empty";
  if (contains(start, {"\0", 1}))
    return name + " is binary, or UTF-16 with no byte-order mark; save it as UTF-8";
  if (trim(start).starts_with('{')) return name + " is JSON, but not a gpucheck report";
  return "nothing was recognised in " + name;
}

/// Blanks gpucheck's own Markdown, whose findings would otherwise be taken for a program's errors.
bool drop_markdown_report(std::string& text) {
  const std::size_t summary = text.find("<summary>Full report, from gpucheck ");
  const std::size_t begin =
      summary == std::string::npos ? summary : text.rfind("## gpucheck ", summary);
  if (begin == std::string::npos) return false;
  const std::size_t end = std::min(text.find("</details>", summary), text.size());
  for (std::size_t at = begin; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
  return true;
}

std::vector<Report> reports_in(const Log& log, const std::string& name) {
  try {
    return parse_saved_reports(log);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace

Facts read_paste(std::string_view text, const Tables& tables) {
  PasteReader reader(tables);
  reader.add(read_log(std::string(text), tables), {});
  return reader.finish();
}

Report read_texts(std::vector<NamedText> inputs, const Tables& tables) {
  std::vector<Report> saved;
  PasteReader reader(tables);
  bool has_text = false;
  for (NamedText& input : inputs) {
    std::string text = decode_text(std::move(input.bytes), input.name, max_log_bytes);
    const bool had_markdown = drop_markdown_report(text);
    const std::string start(trim(text).substr(0, 64));
    const Log log = read_log(std::move(text), tables);
    append(saved, reports_in(log, input.name));
    const bool recognised = reader.add(log, input.name);
    if (had_markdown && !recognised && log.reports.empty())
      throw InputError(fmt::format("{}: {}", input.name, markdown_is_for_people));
    if (had_markdown) reader.skip({"gpucheck's report in " + input.name, markdown_is_for_people});
    if (!recognised && log.reports.empty())
      throw InputError(fmt::format("{}; {}", why_unrecognised(input.name, start), formats));
    has_text = has_text || recognised;
  }
  if (saved.size() > 1) {
    throw InputError(
        fmt::format("found {} saved reports; read judges one machine, and compare takes several",
                    saved.size()));
  }
  if (saved.empty()) return {.facts = reader.finish()};
  Report& report = saved.front();
  if (has_text && (report.comparison || first_command(report) == CommandName::explain)) {
    throw InputError(
        "a saved comparison or explanation describes no machine, so the text beside it cannot be "
        "judged with it; read the two separately");
  }
  if (has_text) merge_facts(report.facts, reader.finish());
  return std::move(report);
}

}  // namespace gpucheck
