#include "project/project.hpp"

#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/builds.hpp"
#include "project/survey.hpp"

namespace gpucheck {
namespace {

using project::SourceFile;
using project::Survey;

/// Every framework's newest release has wheels for it.
const Version& usual_python() {
  static const Version python{3, 12};
  return python;
}

std::optional<ProjectKind> kind_by_name(std::string_view path) {
  const std::string name = lower(file_name(path));
  if (name.ends_with(".log") || name.ends_with(".md") || name.ends_with(".json"))
    return std::nullopt;
  if (contains(name, "dockerfile") || contains(name, "containerfile"))
    return ProjectKind::dockerfile;
  if (name == "uv.lock" || name == "poetry.lock" || name.starts_with("pylock."))
    return ProjectKind::lock;
  if (name == "pyproject.toml") return ProjectKind::pyproject;
  if (name.starts_with("environment") && (name.ends_with(".yml") || name.ends_with(".yaml")))
    return ProjectKind::conda;
  const bool is_list = contains(name, "requirements") || contains(name, "constraints") ||
                       file_name(folder_of(path)) == "requirements";
  return is_list && (name.ends_with(".txt") || name.ends_with(".in"))
             ? std::optional(ProjectKind::requirements)
             : std::nullopt;
}

/// `pip freeze` prints exact pins alone, and is a list of what is installed.
bool asks_for_packages(const std::vector<std::string>& lines) {
  bool is_open = false;
  for (const std::string& line : lines) {
    const std::string text(trim(line.substr(0, line.find_first_of("#;\\"))));
    const bool is_option =
        text.starts_with("--") || text.starts_with("-i ") || text.starts_with("-r ");
    if (text.empty() || text.starts_with("-e ") || text.starts_with("--hash")) continue;
    const auto request = is_option ? std::nullopt : project::parse_request(text);
    if (!is_option && (!request || (request->from_source && !contains(text, "://")))) return false;
    is_open = is_open || (is_option ? contains(text, "://") || text.starts_with("-r ")
                                    : request->versions.find_first_of("<>~") != std::string::npos);
  }
  return is_open;
}

std::optional<ProjectKind> kind_by_form(std::string_view text) {
  constexpr std::size_t sample = 1U << 16U;
  if (text.size() > sample) text = text.substr(0, text.rfind('\n', sample));
  if (text.size() > sample || contains(text, {"\0", 1})) return std::nullopt;
  auto lines = split(SourceFile("", std::string(text)).text(), '\n');
  std::erase_if(lines, [](const std::string& line) {
    return trim(line).empty() || trim(line).starts_with('#');
  });
  if (lines.empty()) return std::nullopt;
  const auto has = [&](std::string_view start) {
    return std::ranges::any_of(lines,
                               [&](const std::string& line) { return line.starts_with(start); });
  };
  const std::string& first = lines.front();
  // A message that holds such a file starts with other words, or fences it.
  if (has("```")) return std::nullopt;
  if ((first.starts_with("FROM ") || first.starts_with("ARG ")) && has("FROM "))
    return ProjectKind::dockerfile;
  if (first == "[[package]]" || first.starts_with("lock-version =") ||
      (first.starts_with("version =") && has("[[package]]")))
    return ProjectKind::lock;
  if (first.starts_with('[') && (has("[project]") || has("[tool.poetry")))
    return ProjectKind::pyproject;
  if ((first.starts_with("name:") || first.starts_with("channels:") ||
       first.starts_with("dependencies:")) &&
      has("dependencies:"))
    return ProjectKind::conda;
  return asks_for_packages(lines) ? std::optional(ProjectKind::requirements) : std::nullopt;
}

void read_kind(Survey& survey, ProjectKind kind, const SourceFile& file) {
  const auto pinned =
      kind == ProjectKind::dockerfile ? std::nullopt : survey.open(file.beside(".python-version"));
  if (const auto python = Version::parse_prefix(pinned ? trim(pinned->text()) : ""))
    survey.use_python(*python, true);
  // uv and Poetry take a package from the first index that has it.
  survey.begin_batch(kind == ProjectKind::pyproject ? Installer::uv : Installer::pip);
  survey.batch().reads_uv_sources = survey.batch().reads_poetry_sources =
      kind == ProjectKind::pyproject;
  switch (kind) {
    case ProjectKind::requirements:
      return read_requirements(survey, file);
    case ProjectKind::pyproject:
      return read_pyproject(survey, file, survey.options.extras);
    case ProjectKind::lock:
      return read_lock(survey, file, survey.options.extras);
    case ProjectKind::conda:
      read_conda_environment(survey, file);
      return;
    case ProjectKind::dockerfile:
      return read_dockerfile(survey, file);
  }
}

/// For a project of which no framework was judged: whether the report has yet to say why.
bool may_hide_a_framework(const Survey& survey) {
  const auto is_framework = [&](const project::Request& request) {
    return !request.only_limits &&
           survey.tables.frameworks.kind_of_package(request.name) != nullptr;
  };
  const bool names_one = std::ranges::any_of(survey.batches, [&](const project::Batch& batch) {
    return !batch.of_image && std::ranges::any_of(batch.requests, is_framework);
  });
  if (survey.project.image && survey.has_other_packages && !names_one) return true;
  return survey.unfollowed.empty() && !(survey.project.image && survey.project.image->cuda);
}

}  // namespace

std::optional<ProjectKind> project_kind(std::string_view name, std::string_view text) {
  const auto kind = kind_by_name(name);
  return kind ? kind : kind_by_form(text);
}

void add_project(Facts& facts, ProjectKind kind, const std::string& name, std::string text,
                 const ProjectOptions& options, const Tables& tables) {
  if (includes_by(facts.projects, name, &Project::file)) return;
  Survey survey{options, tables, platform_of(facts, tables.cuda)};
  if (kind == ProjectKind::dockerfile && !survey.platform.starts_with("linux"))
    survey.platform = "linux";
  survey.project = {
      .file = name,
      .python = options.python.value_or(options.likely_python.value_or(usual_python())).first(2),
      .python_assumed = !options.python,
      .complete = options.machine_is_known};
  read_kind(survey, kind, SourceFile(name, std::move(text)));
  const auto frameworks = resolve(survey);
  if (frameworks.empty() && may_hide_a_framework(survey)) {
    survey.note({name}, kind == ProjectKind::lock ? "it holds no framework that I know"
                                                  : "it names no framework that I know; a lock "
                                                    "file would show one that a package brings");
  }
  append(facts.frameworks, frameworks);
  append(facts.unmeasured, std::move(survey.unfollowed));
  facts.projects.push_back(std::move(survey.project));
}

}  // namespace gpucheck
