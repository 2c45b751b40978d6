#include "base/characters.hpp"
#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/packages.hpp"
#include "project/survey.hpp"

// pip's requirement syntax and requirements files.
namespace gpucheck::project {
namespace {

bool is_name(std::string_view name) {
  return !name.empty() && is_word(name.front()) && std::ranges::all_of(name, [](char letter) {
    return is_word(letter) || letter == '-' || letter == '.';
  });
}

bool is_clause(const std::string& clause) {
  const std::size_t number = clause.find_first_not_of("<>=!~");
  const std::string_view relation = std::string_view(clause).substr(0, number);
  return number != std::string::npos && number > 0 && relation != "=" &&
         std::ranges::all_of(clause.substr(number), [](char letter) {
           return is_word(letter) || contains(".*+!-", {&letter, 1});
         });
}

/// A wheel's name gives its version. What is built from source has only a name, if that.
Request request_at(std::string_view address, std::string name) {
  if (const auto egg = text_after(address, "#egg="); egg && name.empty())
    name = egg->substr(0, egg->find_first_of("[&"));
  const std::string file = file_name(address.substr(0, address.find_first_of("#?")));
  const auto parts = split(file, '-');
  if (!file.ends_with(".whl") || parts.size() < 2) {
    if (name.empty()) name = file.substr(0, file.find_first_of(".@"));
    return {.name = normalise_package_name(name), .from_source = true};
  }
  std::string version = parts[1];
  if (const std::size_t plus = lower(version).find("%2b"); plus != std::string::npos)
    version.replace(plus, 3, "+");
  return {.name = normalise_package_name(parts[0]), .versions = "==" + version};
}

std::string_view without_comment(std::string_view line) {
  for (std::size_t at = line.find('#'); at != std::string_view::npos; at = line.find('#', at + 1)) {
    if (at == 0 || is_space(line[at - 1])) return trim(line.substr(0, at));
  }
  return trim(line);
}

/// The package in pip-compile's "# via" comment, unless the project itself is among them.
std::optional<std::string> compiled_for(const SourceFile& file, int number) {
  std::string comment(text_after(file.line(number), " #").value_or(""));
  while (file.line(++number).starts_with("    #")) comment += trim(file.line(number)).substr(1);
  const auto names = words(comment);
  if (names.size() < 2 || names[0] != "via" || includes(names, "-r") || contains(comment, "("))
    return std::nullopt;
  return names[1];
}

}  // namespace

std::optional<Request> parse_request(std::string_view text) {
  text = trim(text);
  const std::string_view name = text.substr(0, text.find_first_of(" \t[(@<>=!~"));
  if (!is_name(name) || name.ends_with(".whl") || name.ends_with(".tar.gz")) {
    const bool is_place = text.starts_with('.') || name.find_first_of("/\\") != std::string::npos;
    return is_place || is_name(name) ? std::optional(request_at(text, "")) : std::nullopt;
  }
  std::string_view rest = trim(text.substr(name.size()));
  std::string extras;
  if (rest.starts_with('[')) {
    const std::size_t end = rest.find(']');
    if (end == std::string_view::npos) return std::nullopt;
    extras = lower(join(words(rest.substr(1, end - 1)), ""));
    rest = trim(rest.substr(end + 1));
  }
  Request request{.name = normalise_package_name(name)};
  if (rest.starts_with('@')) {
    request = request_at(trim(rest.substr(1)), request.name);
  } else {
    request.versions = join(words(rest), "");
    std::erase_if(request.versions, [](char letter) { return letter == '(' || letter == ')'; });
    if (request.versions.ends_with(',')) request.versions.pop_back();
    if (!request.versions.empty() && !std::ranges::all_of(split(request.versions, ','), is_clause))
      return std::nullopt;
  }
  request.extras = std::move(extras);
  return request;
}

bool add_requirement(Survey& survey, std::string_view text, ProjectLine line, bool only_limits) {
  auto request = parse_request(text.substr(0, text.find(';')));
  if (!request) return false;
  if (!survey.matters(request->name)) {
    survey.has_other_packages = true;
    return true;
  }
  if (!marker_holds(text_after(text, ";").value_or(""), survey.markers())) return true;
  request->line = std::move(line);
  request->only_limits = only_limits;
  survey.add(std::move(*request));
  return true;
}

void read_requirement_line(Survey& survey, const SourceFile& file, int number,
                           std::string_view text, bool only_limits) {
  text = without_comment(text);
  if (text.empty() || text.starts_with("```")) return;
  const bool is_path = text.starts_with('.');
  if (text.starts_with('-') || is_path) {
    std::vector<Word> options;
    for (std::string& word : is_path ? std::vector{std::string(text)} : words(text)) {
      ProjectLine line = file.part(number, word, LineStyle::own_line);
      // A password from the environment does not change which index it is.
      const bool unknown = contains(without_passwords(word), "${");
      std::erase_if(word, [](char letter) { return letter == '"' || letter == '\''; });
      options.push_back({std::move(word), std::move(line), unknown});
    }
    const Opener open = [&](const std::string& name) {
      auto found = survey.open(file.beside(name));
      // pip takes a folder from where it runs, which is most often the project's top.
      return found || name.starts_with("..") ? found : survey.open(name);
    };
    return read_pip_arguments(survey, options, open);
  }
  const std::size_t options = text.find(" -");
  const std::string_view requirement = trim(text.substr(0, options));
  const std::string_view spec = trim(requirement.substr(0, requirement.find(';')));
  const bool has_options = options != std::string_view::npos;
  // pip ignores an index on a requirement's line, so a corrected line does without it.
  const bool drops_index = has_options && spec == requirement &&
                           contains(text.substr(options), "://") && !contains(text, "--hash");
  ProjectLine line =
      file.part(number, drops_index ? text : spec,
                has_options && !drops_index ? LineStyle::fixed : LineStyle::own_line);
  if (add_requirement(survey, requirement, std::move(line), only_limits)) return;
  if (!contains(text, "${") && !contains(text, "{{"))
    file.refuse(number, "pip would not take this line for a requirement");
  survey.lose_track({file.path(), number}, "the line holds a variable");
}

void read_requirements(Survey& survey, const SourceFile& file, bool only_limits) {
  for (int number = 1; number <= file.line_count(); ++number) {
    const int first = number;
    std::string text(without_comment(file.line(number)));
    while (text.ends_with('\\') && number < file.line_count()) {
      text.back() = ' ';
      text += without_comment(file.line(++number));
    }
    const std::size_t before = survey.batch().requests.size();
    read_requirement_line(survey, file, first, text, only_limits);
    if (!text.starts_with('-') && survey.batch().requests.size() > before)
      survey.batch().requests.back().wanted_by = compiled_for(file, number);
  }
}

}  // namespace gpucheck::project
