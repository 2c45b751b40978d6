#include <map>
#include <set>

#include "base/strings.hpp"
#include "knowledge/packages.hpp"
#include "project/survey.hpp"
#include "project/toml_file.hpp"

// A lock file holds the packages of every platform and extra, of which only some are installed.
namespace gpucheck::project {
namespace {

std::string name_of(TomlView package) { return normalise_package_name(string_of(package["name"])); }

Request locked(const SourceFile& file, TomlView package, const std::string& index) {
  const TomlView version = package["version"];
  Request request{.name = name_of(package),
                  .versions = "==" + string_of(version),
                  .line = line_of(file, version ? version : package["name"], LineStyle::fixed),
                  .from_source = !version || package["vcs"] || package["source"]["git"] ||
                                 string_of(package["source"]["type"]) == "git"};
  if (!index.empty()) request.index = {without_passwords(index), IndexRole::primary, request.line};
  return request;
}

/// Follows uv.lock's dependencies from the project's own packages.
class UvWalk {
 public:
  UvWalk(Survey& survey, const SourceFile& file, TomlView root, std::vector<std::string> extras)
      : survey_(survey), file_(file), extras_(std::move(extras)) {
    std::vector<std::string> names = extras_;
    const auto members = strings_of(root["manifest"]["members"]);
    for (const TomlView package : items_of(root["package"])) {
      const std::string name = name_of(package);
      by_name_.emplace(name, package);
      const TomlView source = package["source"];
      if (string_of(source["virtual"]) + string_of(source["editable"]) != "." &&
          !includes(members, name))
        continue;
      roots_.push_back(package);
      // uv's names for extras and groups that conflict.
      for (const std::string& extra : extras_) {
        for (const char* kind : {"extra", "group"})
          names.push_back(fmt::format("{}-{}-{}-{}", kind, name.size(), name, extra));
      }
    }
    markers_ = survey.markers(names);
    follow(root["manifest"]["requirements"], std::nullopt);
  }

  void walk() {
    for (const TomlView root : roots_) start_from(root);
    survey_.require_extras(file_, known_extras_);
    if (roots_.empty() && waiting_.empty())
      survey_.lose_track({file_.path()}, "the project's own package is not in it");
    while (!waiting_.empty()) {
      const auto [list, by] = std::move(waiting_.back());
      waiting_.pop_back();
      for (const TomlView dependency : items_of(list)) take(dependency, by);
    }
  }

 private:
  using Wanter = std::optional<std::string>;

  void follow(TomlView list, const Wanter& by) {
    if (list && seen_.insert(list.node()).second) waiting_.emplace_back(list, by);
  }

  void start_from(TomlView root) {
    follow(root["dependencies"], std::nullopt);
    std::vector<std::string> unread;
    for (const char* key : {"optional-dependencies", "dev-dependencies"}) {
      for (const auto& [name, list] : members_of(root[key])) {
        known_extras_.push_back(name);
        const auto matters = [&](TomlView item) { return survey_.matters(name_of(item)); };
        if (name == "dev" || includes(extras_, name)) {
          follow(list, std::nullopt);
        } else if (std::ranges::any_of(items_of(list), matters)) {
          unread.push_back(name);
        }
      }
    }
    if (unread.empty()) return;
    survey_.note({file_.path()},
                 "give --extra to judge these extras or groups: " + join(unread, ", "));
  }

  [[nodiscard]] TomlView package_for(TomlView dependency) const {
    const auto [first, last] = by_name_.equal_range(name_of(dependency));
    const auto found = std::find_if(first, last, [&](const auto& entry) {
      const auto agrees = [](TomlView asked, TomlView has) {
        return !asked || string_of(asked) == string_of(has);
      };
      return agrees(dependency["version"], entry.second["version"]) &&
             agrees(dependency["source"]["registry"], entry.second["source"]["registry"]);
    });
    return found == last ? TomlView() : found->second;
  }

  void take(TomlView dependency, const Wanter& by) {
    if (!marker_holds(string_of(dependency["marker"]), markers_)) return;
    const TomlView package = package_for(dependency);
    if (!package) {
      file_.refuse(line_of(file_, dependency["name"], LineStyle::fixed).place.line,
                   fmt::format("{} is not locked: the file is cut short", name_of(dependency)));
    }
    const std::string name = name_of(package);
    const auto extras = strings_of(dependency["extra"]);
    follow(package["dependencies"], name);
    for (const std::string& extra : extras) follow(package["optional-dependencies"][extra], name);
    if ((!taken_.insert(package.node()).second && extras.empty()) || !survey_.matters(name)) return;
    Request request = locked(file_, package, string_of(package["source"]["registry"]));
    request.extras = join(extras, ",");
    request.wanted_by = by;
    survey_.add(std::move(request));
  }

  Survey& survey_;
  const SourceFile& file_;
  std::vector<std::string> extras_;
  std::vector<std::string> known_extras_;
  MarkerValues markers_;
  std::multimap<std::string, TomlView> by_name_;
  std::vector<TomlView> roots_;
  std::vector<std::pair<TomlView, Wanter>> waiting_;
  std::set<const toml::node*> seen_;
  std::set<const toml::node*> taken_;
};

/// Poetry gives one marker, or one for each group.
bool marker_allows(TomlView package, const MarkerValues& values) {
  const TomlView markers = package["markers"];
  if (!markers.is_table())
    return marker_holds(string_of(markers) + string_of(package["marker"]), values);
  return std::ranges::any_of(strings_of(package["groups"]), [&](const std::string& group) {
    return marker_holds(string_of(markers[group]), values);
  });
}

/// For each package of a poetry.lock, one that depends on it.
std::map<std::string, std::string> wanters(const std::vector<TomlView>& packages) {
  std::map<std::string, std::string> wanted_by;
  for (const TomlView package : packages) {
    for (const auto& dependency : members_of(package["dependencies"]))
      wanted_by.emplace(normalise_package_name(dependency.first), name_of(package));
    for (const TomlView dependency : items_of(package["dependencies"]))
      wanted_by.emplace(name_of(dependency), name_of(package));
  }
  return wanted_by;
}

/// poetry.lock and pylock.toml, where each package has a marker of its own.
void read_flat_lock(Survey& survey, const SourceFile& file, TomlView root,
                    const std::vector<std::string>& extras) {
  const auto packages = items_of(root["packages"] ? root["packages"] : root["package"]);
  const MarkerValues values = survey.markers(extras);
  const auto wanted_by = wanters(packages);
  std::vector<std::string> optional;
  std::set<std::string> taken;
  for (const TomlView package : packages) {
    const std::string name = name_of(package);
    if (!survey.matters(name)) continue;
    const bool is_optional = package["optional"].value_or(false);
    if (!marker_allows(package, values) || (is_optional && extras.empty())) {
      if (is_optional && survey.tables.frameworks.kind_of_package(name) != nullptr)
        add_once(optional, name);
      continue;
    }
    const std::string index = string_of(package["index"]) + string_of(package["source"]["url"]);
    Request request = locked(file, package, index);
    if (const auto by = wanted_by.find(name); by != wanted_by.end()) request.wanted_by = by->second;
    if (wanted_by.empty() && packages.size() > 1) request.wanted_by = "a package of the lock file";
    if (!taken.insert(name).second) {
      survey.note(request.line.place,
                  fmt::format("{} is locked twice, with no marker to tell which applies", name));
      request.from_source = true;
    }
    survey.add(std::move(request));
  }
  std::erase_if(optional, [&](const std::string& name) { return taken.contains(name); });
  if (!optional.empty())
    survey.note({file.path()},
                "give --extra to judge the extras that hold " + join(optional, ", "));
}

}  // namespace

void read_lock(Survey& survey, const SourceFile& file, const std::vector<std::string>& extras) {
  const toml::table document = parse_toml(file);
  const TomlView root(&document);
  survey.limit_python(join(words(string_of(root["requires-python"])), ""));
  if (root["version"].is_integer()) return UvWalk(survey, file, root, extras).walk();
  if (!root["lock-version"] && !root["metadata"])
    file.refuse(file.line_count(), "this is not a whole uv.lock, poetry.lock or pylock.toml");
  read_flat_lock(survey, file, root, extras);
}

}  // namespace gpucheck::project
