#include "rules/project/edits.hpp"

#include <map>

#include "base/escape.hpp"
#include "base/strings.hpp"
#include "fix/shell.hpp"
#include "knowledge/packages.hpp"

namespace gpucheck {
namespace {

/// Gathers the new texts of parts of lines.
class Editor {
 public:
  /// False if the line cannot hold that many items.
  bool put(const ProjectLine& line, const std::vector<std::string>& items) {
    const bool in_range =
        line.offset >= 0 && line.length >= 0 && line.offset <= std::ssize(line.text) - line.length;
    const bool takes_one = line.style == LineStyle::version_only || line.style == LineStyle::image;
    const bool leaves_a_comma = line.style == LineStyle::list_item && items.empty();
    if (!in_range || line.style == LineStyle::fixed || leaves_a_comma ||
        (takes_one && items.size() != 1))
      return false;
    parts_[{line.place.file, line.place.line}][line.offset] = {line, items};
    return true;
  }

  [[nodiscard]] Rewriting finish() const {
    Rewriting result;
    for (const auto& [place, parts] : parts_) {
      const ProjectLine& line = parts.begin()->second.line;
      const auto lines =
          line.style == LineStyle::own_line ? own_lines(parts.begin()->second) : edited_line(parts);
      if (lines == std::vector{line.text}) continue;
      result.steps.emplace_back(
          Advice{fmt::format(fmt::runtime(lines.empty() ? "delete {}:{}" : "change {}:{} to:"),
                             place.first, place.second)});
      for (const std::string& text : lines)
        result.steps.emplace_back(Advice{"  " + std::string(trim(text))});
      result.edits.push_back({line.place, lines});
    }
    return result;
  }

 private:
  struct Part {
    ProjectLine line;
    std::vector<std::string> items;
  };

  /// By offset, from the right, so that one change does not move the next.
  using Parts = std::map<int, Part, std::greater<>>;

  /// Each item gets a copy of the line, with its indentation and its marker.
  static std::vector<std::string> own_lines(const Part& part) {
    const auto offset = static_cast<std::size_t>(part.line.offset);
    std::vector<std::string> lines;
    for (const std::string& item : part.items) {
      std::string text = part.line.text;
      const bool is_option = item.starts_with("--");
      if (is_option) text.resize(std::min(offset, text.find_first_of("\"'")));
      lines.push_back(is_option
                          ? text + item
                          : text.replace(offset, static_cast<std::size_t>(part.line.length), item));
    }
    return lines;
  }

  static std::vector<std::string> edited_line(const Parts& parts) {
    std::string text = parts.begin()->second.line.text;
    for (const auto& entry : parts) {
      const ProjectLine& line = entry.second.line;
      const auto offset = static_cast<std::size_t>(line.offset);
      auto items = entry.second.items;
      std::string separator = " ";
      if (line.style == LineStyle::list_item && offset > 0)
        separator = fmt::format("{0}, {0}", text[offset - 1]);
      for (std::string& item : items) {
        if (line.style == LineStyle::shell_word && !item.starts_with("--"))
          item = shell_quote(item);
      }
      text.replace(offset, static_cast<std::size_t>(line.length), join(items, separator));
    }
    return {text};
  }

  std::map<std::pair<std::string, int>, Parts> parts_;
};

/// Since 2.2, pytorch/pytorch has a tag for each CUDA of a release.
std::optional<std::string> torch_image(const ProjectImage& image, const Install& install) {
  const PackageSpec& spec = install.packages.front();
  const auto cuda = cuda_of_tag(split(install.index.value_or(""), '/').back());
  const auto release = Version::parse(spec.exactly.value_or(""));
  if (!cuda || !release || *release < Version{2, 2}) return std::nullopt;
  return fmt::format("{}:{}.{}.{}-cuda{}-cudnn{}-{}", image.name.substr(0, image.name.find(':')),
                     release->major(), release->minor(), release->patch(), *cuda,
                     *release < Version{2, 4} ? 8 : 9,
                     contains(image.name, "-devel") ? "devel" : "runtime");
}

/// Changes the lines of one Install, and of the Uninstall before it.
class Change {
 public:
  Change(const Project& project, const Install& install, std::vector<std::string> removed,
         const ProjectPackage* subject)
      : project_(project), install_(install), removed_(std::move(removed)) {
    anchor_ = entry_named(project, install.packages.front().name);
    if (anchor_ == nullptr) anchor_ = subject;
  }

  /// None if some line cannot be rewritten.
  std::optional<Rewriting> make() {
    if (anchor_ == nullptr || anchor_->lines.empty() ||
        from_conda(anchor_->package) != (install_.from == Repository::conda))
      return std::nullopt;
    const ProjectLine& line = anchor_->lines.front();
    if (line.style == LineStyle::image) {
      const auto image = project_.image ? torch_image(*project_.image, install_) : std::nullopt;
      return image ? std::optional(rewrite(line, *image)) : std::nullopt;
    }
    std::vector<std::string> beside_anchor;
    for (const PackageSpec& spec : install_.packages) {
      const ProjectPackage* entry = entry_named(project_, spec.name);
      if (entry == nullptr) beside_anchor.push_back(spec_text(spec, install_.from));
      if (entry != nullptr) items_[entry] = new_items(*entry, spec);
    }
    for (const std::string& name : removed_) {
      if (const ProjectPackage* entry = entry_named(project_, name)) items_.try_emplace(entry);
    }
    // Only cuda-version shows an environment of conda-forge's; other pins on CUDA would fight it.
    if (install_.from == Repository::conda && install_.packages.size() > 1 &&
        entry_named(project_, "cuda-version") == nullptr)
      return std::nullopt;
    free_dependents();
    auto& own = items_.try_emplace(anchor_, std::vector{anchor_->asked}).first->second;
    if (line.style == LineStyle::version_only && !beside_anchor.empty()) return std::nullopt;
    append(own, beside_anchor);
    if (!put_index(own) || !put_items()) return std::nullopt;
    Rewriting result = editor_.finish();
    if (!release_stays() && !anchor_->pin &&
        anchor_->asked.find_first_of("<>=") != std::string::npos)
      result.steps.emplace_back(
          Advice{"packages that depend on its release may have to change too"});
    return result;
  }

 private:
  [[nodiscard]] bool release_stays() const {
    const auto release = Version::parse_prefix(install_.packages.front().exactly.value_or(""));
    const auto present = Version::parse_prefix(anchor_->package.version);
    return release && present && release->agrees_with(*present);
  }

  /// A package that pins the framework must be free to move with it.
  void free_dependents() {
    for (const ProjectPackage& entry : project_.packages) {
      if (entry.pin && !entry.lines.empty() && anchor_->package.name.ends_with(entry.pin->on) &&
          !release_stays())
        items_.try_emplace(&entry, new_items(entry, {entry.package.name}));
    }
  }

  [[nodiscard]] std::vector<std::string> new_items(const ProjectPackage& entry,
                                                   PackageSpec spec) const {
    const bool is_bare = !spec.exactly && !spec.at_least && !spec.below;

    // A companion keeps its release if the framework does.
    if (is_bare && release_stays() && !entry.assumed && !entry.package.version.empty())
      spec.exactly = public_version(entry.package.version);
    const std::string text = spec_text(spec, install_.from);
    if (entry.lines.front().style != LineStyle::version_only) return {text};
    if (spec.extras && !contains(entry.asked, *spec.extras)) return {};
    const std::size_t limits = text.find_first_of("<>=");
    return {limits == std::string::npos ? "*" : text.substr(limits)};
  }

  bool put_index(std::vector<std::string>& own) {
    if (!install_.index)
      return !anchor_->index ||
             !includes_by(install_.packages, anchor_->package.name, &PackageSpec::name);
    if (anchor_->index) return editor_.put(*anchor_->index, {*install_.index});
    const LineStyle style = anchor_->lines.front().style;
    own.insert(style == LineStyle::own_line ? own.begin() : own.end(),
               "--extra-index-url " + *install_.index);
    return style == LineStyle::own_line || style == LineStyle::shell_word;
  }

  bool put_items() {
    for (const auto& [entry, items] : items_) {
      if (!editor_.put(entry->lines.front(), items)) return false;
      // Another mention, such as a constraint, must not hold the old release.
      for (std::size_t index = 1; index < entry->lines.size(); ++index) {
        if (!editor_.put(entry->lines[index],
                         items.empty() ? items : std::vector{entry->package.name}))
          return false;
      }
    }
    return true;
  }

  const Project& project_;
  const Install& install_;
  std::vector<std::string> removed_;
  const ProjectPackage* anchor_ = nullptr;
  std::map<const ProjectPackage*, std::vector<std::string>> items_;
  Editor editor_;
};

/// For a lock file, and for lines that cannot be rewritten.
Steps in_words(const Install& install, std::vector<std::string> removed, const Project& project) {
  std::erase_if(removed, [&](const std::string& name) {
    return entry_named(project, name) == nullptr ||
           includes_by(install.packages, name, &PackageSpec::name);
  });
  const ProjectPackage* entry = entry_named(project, install.packages.front().name);
  const bool of_image =
      entry != nullptr && project.image && entry->lines.front().text == project.image->line.text;
  Steps steps{Advice{fmt::format(
      "{}{}:", removed.empty() ? "" : fmt::format("in place of {}, ", join(removed, " and ")),
      of_image ? "start from an image that has this, or install it over the image's own"
               : "ask for this where the project lists its dependencies, and lock it again if it "
                 "is locked")}};
  std::string source = install.index ? " from the index " + *install.index : "";
  if (install.from == Repository::conda) source = " from conda-forge";
  for (const PackageSpec& spec : install.packages)
    steps.emplace_back(Advice{"  " + spec_text(spec, install.from) + source});
  if (project.image && install.index && entry != nullptr && !entry->index && !of_image)
    steps.emplace_back(Advice{"pip reads no index from pyproject.toml: give it --extra-index-url"});
  return steps;
}

}  // namespace

const ProjectPackage* entry_named(const Project& project, const std::string& name) {
  const auto found = std::ranges::find_if(project.packages, [&](const ProjectPackage& entry) {
    return entry.package.name == name && !entry.lines.empty();
  });
  return found == project.packages.end() ? nullptr : &*found;
}

Rewriting rewrite(const ProjectLine& line, const std::string& text) {
  Editor editor;
  return editor.put(line, {text}) ? editor.finish() : Rewriting{{Advice{"use " + text}}};
}

Rewriting rewrite(const Steps& steps, const Project& project, const ProjectPackage* subject) {
  Rewriting result;
  std::vector<std::string> removed;
  for (const Action& action : steps) {
    const auto* install = std::get_if<Install>(&action);
    if (const auto* uninstall = std::get_if<Uninstall>(&action)) {
      append(removed, uninstall->packages);
    } else if (install == nullptr) {
      result.steps.push_back(action);
    } else if (auto change = Change(project, *install, removed, subject).make();
               change && !change->edits.empty()) {
      append(result.steps, std::move(change->steps));
      append(result.edits, std::move(change->edits));
    } else {
      append(result.steps, in_words(*install, removed, project));
    }
  }
  return result;
}

}  // namespace gpucheck
