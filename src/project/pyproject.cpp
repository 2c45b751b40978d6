#include "base/strings.hpp"
#include "knowledge/packages.hpp"
#include "project/survey.hpp"
#include "project/toml_file.hpp"

// pyproject.toml: the standard tables, and those of uv and Poetry.
namespace gpucheck::project {
namespace {

/// "^2.4" is ">=2.4,<3", and "~2.4.1" is ">=2.4.1,<2.5".
std::string poetry_clause(const std::string& clause) {
  if (clause == "*") return "";
  if (Version::parse_prefix(clause)) return "==" + clause;
  const bool caret = clause.starts_with('^');
  const auto version = Version::parse_prefix(clause.substr(clause.empty() ? 0 : 1));
  if (clause.starts_with('=') && version) return "=" + clause;
  if ((!caret && !clause.starts_with('~')) || !version) return clause;
  const bool by_major = version->size() == 1 || (caret && version->major() > 0);
  return fmt::format(
      ">={},<{}", *version,
      by_major ? Version{version->major() + 1} : Version{version->major(), version->minor() + 1});
}

/// Of alternatives the last, which by custom is the newest.
std::string poetry_versions(const std::string& text) {
  std::string spaced = split(text, '|').back();
  std::ranges::replace(spaced, ',', ' ');
  std::vector<std::string> clauses;
  std::string relation;
  for (const std::string& word : words(spaced)) {
    relation += word;
    if (relation.find_first_not_of("<>=!~^") == std::string::npos) continue;
    if (auto clause = poetry_clause(std::exchange(relation, {})); !clause.empty())
      clauses.push_back(std::move(clause));
  }
  return join(clauses, ",");
}

class PyprojectReader {
 public:
  PyprojectReader(Survey& survey, const SourceFile& file, const std::vector<std::string>& extras)
      : survey_(survey), file_(file), document_(parse_toml(file)), root_(&document_) {
    for (const std::string& extra : extras) extras_.push_back(normalise_package_name(extra));
  }

  void read() {
    require_extras();
    const TomlView poetry = root_["tool"]["poetry"];
    survey_.limit_python(string_of(root_["project"]["requires-python"]));
    survey_.limit_python(poetry_versions(string_of(poetry["dependencies"]["python"])));
    const std::size_t first = survey_.batch().requests.size();
    add_list(root_["project"]["dependencies"]);
    add_extras();
    add_groups();
    for (const auto& [name, value] : members_of(poetry["dependencies"])) add_poetry(name, value);
    for (const auto& group : members_of(poetry["group"])) {
      if (group.second["optional"].value_or(false) && !includes(extras_, group.first)) continue;
      for (const auto& [name, value] : members_of(group.second["dependencies"]))
        add_poetry(name, value);
    }
    if (survey_.batch().installer == Installer::uv) apply_tool_settings(first);
    note_unread();
  }

 private:
  /// `pip install .` learns only the dependencies, not where uv or Poetry would get them.
  void apply_tool_settings(std::size_t first_request) {
    add_list(root_["tool"]["uv"]["constraint-dependencies"], true);
    add_overrides();
    if (survey_.batch().reads_poetry_sources) add_poetry_indexes();
    if (!survey_.batch().reads_uv_sources) return;
    add_uv_indexes();
    auto& requests = survey_.batch().requests;
    for (std::size_t index = first_request; index < requests.size(); ++index)
      use_uv_source(requests[index]);
  }

  void add_list(TomlView list, bool only_limits = false) {
    const std::string own = normalise_package_name(string_of(root_["project"]["name"]));
    for (const TomlView item : items_of(list)) {
      if (!item.is_string()) continue;
      const std::string text = string_of(item);
      const ProjectLine line = line_of(file_, item, LineStyle::list_item);
      const auto request = parse_request(text.substr(0, text.find(';')));
      if (!request) file_.refuse(line.place.line, "this is not a requirement");
      if (request->name != own) {
        add_requirement(survey_, text, line, only_limits);
        continue;
      }
      for (const std::string& extra : split(request->extras, ','))
        add_once(extras_, normalise_package_name(extra));
    }
  }

  /// One extra can switch on another, so the list may grow.
  void add_extras() {
    for (std::size_t done = 0; done < extras_.size();) {
      const std::string extra = extras_[done++];
      for (const auto& [name, list] : members_of(root_["project"]["optional-dependencies"])) {
        if (normalise_package_name(name) == extra) add_list(list);
      }
    }
  }

  void add_overrides() {
    auto& requests = survey_.batch().requests;
    std::size_t index = requests.size();
    add_list(root_["tool"]["uv"]["override-dependencies"], true);
    for (; index < requests.size(); ++index) requests[index].overrides = true;
  }

  void require_extras() const {
    std::vector<std::string> known;
    const TomlView poetry = root_["tool"]["poetry"];
    for (const TomlView table : {root_["project"]["optional-dependencies"],
                                 root_["dependency-groups"], poetry["extras"], poetry["group"]}) {
      for (const auto& member : members_of(table)) known.push_back(member.first);
    }
    survey_.require_extras(file_, known);
  }

  void add_groups() {
    auto groups = strings_of(root_["tool"]["uv"]["default-groups"]);
    // As `uv sync` does, but not `pip install .`.
    if (groups.empty() && survey_.batch().installer == Installer::uv) groups = {"dev"};
    append(groups, extras_);
    for (const auto& [name, list] : members_of(root_["dependency-groups"])) {
      if (!includes(groups, normalise_package_name(name))) continue;
      add_list(list);
      add_once(extras_, normalise_package_name(name));
    }
  }

  [[nodiscard]] bool is_chosen_by_poetry_extra(const std::string& package) const {
    return std::ranges::any_of(
        members_of(root_["tool"]["poetry"]["extras"]), [&](const auto& extra) {
          return includes(extras_, extra.first) && includes(strings_of(extra.second), package);
        });
  }

  [[nodiscard]] bool applies(TomlView choice) const {
    const MarkerValues values = survey_.markers(extras_);
    const std::string platform = string_of(choice["platform"]);
    const Pin python{.versions = poetry_versions(string_of(choice["python"]))};
    const auto version = Version::parse(values.at("python_full_version"));
    return marker_holds(string_of(choice["markers"]) + string_of(choice["marker"]), values) &&
           (platform.empty() || platform == values.at("sys_platform")) &&
           (!version || allows(python, *version));
  }

  void add_poetry(const std::string& key, TomlView value) {
    const std::string name = normalise_package_name(key);
    if (!survey_.matters(name)) return;
    for (const TomlView choice : items_of(value)) {
      if (!applies(choice)) continue;
      const TomlView version = choice.is_string() ? choice : choice["version"];
      Request request{name, join(strings_of(choice["extras"]), ","),
                      poetry_versions(string_of(version)),
                      line_of(file_, version ? version : choice,
                              version ? LineStyle::version_only : LineStyle::fixed)};
      if (const auto wheel = parse_request(string_of(choice["url"]) + string_of(choice["path"]))) {
        request.versions = wheel->versions;
        request.from_source = wheel->versions.empty();
      }
      request.from_source = request.from_source || choice["git"];
      if (survey_.batch().reads_poetry_sources)
        request.index = named_index(root_["tool"]["poetry"]["source"], string_of(choice["source"]));
      // Beside a list of dependencies, Poetry's table only adds to what that says.
      request.only_limits = static_cast<bool>(root_["project"]["dependencies"]);
      if (choice["optional"].value_or(false) && !is_chosen_by_poetry_extra(key)) {
        add_once(unread_, "those that hold " + name);
      } else {
        survey_.add(std::move(request));
      }
    }
  }

  [[nodiscard]] Index index_at(TomlView address, IndexRole role) const {
    return {without_passwords(string_of(address)), role,
            line_of(file_, address, LineStyle::list_item)};
  }

  [[nodiscard]] std::optional<Index> named_index(TomlView list, const std::string& name) const {
    for (const TomlView index : items_of(list)) {
      if (!name.empty() && string_of(index["name"]) == name)
        return index_at(index["url"], IndexRole::primary);
    }
    return std::nullopt;
  }

  void add_uv_indexes() {
    const TomlView uv = root_["tool"]["uv"];
    auto& indexes = survey_.batch().indexes;
    for (const TomlView index : items_of(uv["index"])) {
      if (index["explicit"].value_or(false)) continue;
      const bool is_default = index["default"].value_or(false);
      indexes.push_back(index_at(index["url"], is_default ? IndexRole::primary : IndexRole::extra));
    }
    for (const TomlView address : items_of(uv["extra-index-url"]))
      indexes.push_back(index_at(address, IndexRole::extra));
    if (uv["index-url"]) indexes.push_back(index_at(uv["index-url"], IndexRole::primary));
    if (string_of(uv["index-strategy"]) == "unsafe-best-match") survey_.batch().best_match = true;
  }

  void add_poetry_indexes() {
    for (const TomlView source : items_of(root_["tool"]["poetry"]["source"])) {
      const std::string priority = string_of(source["priority"]);
      if (source["url"] && (priority.empty() || priority == "primary"))
        survey_.batch().indexes.push_back(index_at(source["url"], IndexRole::extra));
    }
  }

  void use_uv_source(Request& request) const {
    for (const auto& [name, sources] : members_of(root_["tool"]["uv"]["sources"])) {
      if (normalise_package_name(name) != request.name) continue;
      for (const TomlView source : items_of(sources)) {
        const std::string extra = string_of(source["extra"]) + string_of(source["group"]);
        if (!applies(source) ||
            (!extra.empty() && !includes(extras_, normalise_package_name(extra))))
          continue;
        request.index = named_index(root_["tool"]["uv"]["index"], string_of(source["index"]));
        const auto wheel = parse_request(string_of(source["url"]) + string_of(source["path"]));
        if (wheel && !wheel->versions.empty()) {
          request.versions = wheel->versions;
          request.line.style = LineStyle::fixed;
        }
        request.from_source = !source["index"] && (!wheel || wheel->versions.empty());
      }
    }
  }

  void note_unread() {
    for (const TomlView table :
         {root_["project"]["optional-dependencies"], root_["dependency-groups"]}) {
      for (const auto& [name, list] : members_of(table)) {
        const bool matters = std::ranges::any_of(strings_of(list), [&](const std::string& text) {
          return survey_.matters(parse_wheel_requirement(text).on);
        });
        if (matters && !includes(extras_, normalise_package_name(name))) unread_.push_back(name);
      }
    }
    if (!unread_.empty()) {
      survey_.note({file_.path()}, fmt::format("give --extra to judge these extras or groups: {}",
                                               join(unread_, ", ")));
    }
    if (includes(strings_of(root_["project"]["dynamic"]), "dependencies") &&
        !root_["tool"]["poetry"])
      follow_dynamic();
  }

  void follow_dynamic() {
    const auto names = strings_of(root_["tool"]["setuptools"]["dynamic"]["dependencies"]["file"]);
    if (names.empty()) survey_.note({file_.path()}, "its dependencies are worked out by its build");
    for (const std::string& name : names) {
      if (const auto list = survey_.open(file_.beside(name))) {
        read_requirements(survey_, *list);
      } else {
        survey_.lose_track({file_.path()}, name + " was not found");
      }
    }
  }

  Survey& survey_;
  const SourceFile& file_;
  const toml::table document_;
  const TomlView root_;
  std::vector<std::string> extras_;
  std::vector<std::string> unread_;
};

}  // namespace

void read_pyproject(Survey& survey, const SourceFile& file,
                    const std::vector<std::string>& extras) {
  PyprojectReader(survey, file, extras).read();
}

}  // namespace gpucheck::project
