#include "app/projects.hpp"

#include "app/judge.hpp"
#include "base/encoding.hpp"
#include "base/strings.hpp"
#include "gpucheck/error.hpp"
#include "input/framework_spec.hpp"
#include "input/log.hpp"
#include "model/vocabulary.hpp"
#include "os/files.hpp"
#include "os/system.hpp"
#include "project/project.hpp"
#include "rules/would_work.hpp"

namespace gpucheck {
namespace {

constexpr std::size_t max_project_bytes = 128 * os::mebibyte;

std::optional<std::string> load_named_file(const std::string& path) {
  return os::is_file(path) ? std::optional(os::read_text(path, max_project_bytes)) : std::nullopt;
}

ProjectOptions project_options(const CompatOptions& options) {
  ProjectOptions result{.extras = options.extras,
                        .target = options.target,
                        .machine_is_known = options.here,
                        .load = load_named_file};
  if (options.python) {
    result.python = Version::parse(*options.python);
    if (!result.python || result.python->size() < 2)
      throw InputError(
          fmt::format("--python-version \"{}\": give a version like 3.12", *options.python));
  }
  for (const std::string& argument : options.build_arguments) {
    const auto value = text_after(argument, "=");
    if (!value) throw InputError(fmt::format("--build-arg \"{}\": give NAME=VALUE", argument));
    result.build_arguments[argument.substr(0, argument.find('='))] = *value;
  }
  return result;
}

/// The project gets an environment of its own, so only the Python's version is kept of this one.
Facts this_machine(const CompatOptions& options, ProjectOptions& project, const Tables& tables) {
  os::catch_interrupts();
  Facts facts = probe(options.probe, tables);
  if (facts.python) project.likely_python = facts.python->version;
  facts.python.reset();
  facts.frameworks.clear();
  facts.extensions.clear();
  std::erase_if(facts.libraries,
                [](const Library& library) { return library.origin == Origin::wheel; });
  std::erase_if(facts.unmeasured,
                [](const Skipped& item) { return item.topic != CheckTopic::other; });
  describe_frameworks(facts, options.description.frameworks, tables.frameworks);
  return facts;
}

void add_file(Facts& facts, const std::string& path, const ProjectOptions& options,
              const Tables& tables) {
  std::string text = os::read_text(path, max_project_bytes);
  const std::string name = path == "-" ? "standard input" : path;
  // A list of exact pins can have any name.
  auto kind = project_kind(name, text);
  if (!kind &&
      (path == "-" || path.ends_with(".txt") || path.ends_with(".in") || path.ends_with(".lock")))
    kind = ProjectKind::requirements;
  if (!kind && (path.ends_with(".yml") || path.ends_with(".yaml"))) kind = ProjectKind::conda;
  if (!kind) {
    throw InputError(name +
                     " is not a requirements file, pyproject.toml, uv.lock, poetry.lock, "
                     "pylock.toml, environment.yml or Dockerfile");
  }
  add_project(facts, *kind, name, std::move(text), options, tables);
}

bool describes_nothing(const Facts& facts) {
  return facts.devices.empty() && !facts.driver.version && !facts.driver.cuda &&
         facts.toolkits.empty() && facts.libraries.empty() && !facts.python &&
         !facts.host.compiler && !facts.host.os && facts.projects.empty();
}

}  // namespace

Report run_compat(const CompatOptions& options, const Tables& tables) {
  ProjectOptions project = project_options(options);
  Facts facts =
      options.here ? this_machine(options, project, tables) : facts_of(options.description, tables);
  for (const std::string& path : options.files) add_file(facts, path, project, tables);
  if (describes_nothing(facts)) {
    throw InputError(
        "compat needs a set-up or a project's file to judge, such as --gpu 'RTX 4090' or --driver "
        "550 (see gpucheck compat --help)");
  }
  if (project.python && facts.projects.empty())
    (facts.python ? *facts.python : facts.python.emplace()).version = project.python;
  Report report = judge(std::move(facts), tables);
  report.would_work = what_would_work(report, tables);
  return report;
}

Report run_read(std::vector<NamedText> inputs, bool follow_files, const Tables& tables) {
  std::vector<NamedText> others;
  std::vector<std::pair<ProjectKind, NamedText>> projects;
  for (NamedText& input : inputs) {
    input.bytes = decode_text(std::move(input.bytes), input.name, max_log_bytes);
    if (const auto kind = project_kind(input.name, input.bytes)) {
      projects.emplace_back(*kind, std::move(input));
    } else {
      others.push_back(std::move(input));
    }
  }
  Report report = others.empty() ? Report{.facts = {.source = Source::paste}}
                                 : read_texts(std::move(others), tables);
  ProjectOptions options;
  if (report.facts.python) options.likely_python = report.facts.python->version;
  if (follow_files) options.load = load_named_file;
  for (auto& [kind, input] : projects)
    add_project(report.facts, kind, input.name, std::move(input.bytes), options, tables);
  return judge_again(std::move(report), tables);
}

}  // namespace gpucheck
