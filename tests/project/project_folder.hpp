#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/strings.hpp"
#include "support/findings.hpp"
#include "support/run.hpp"
#include "support/temp_dir.hpp"

namespace gpucheck::test {

using Arguments = std::vector<std::string>;

inline Arguments old_driver() { return {"--gpu", "RTX 3090", "--driver", "550.54.14"}; }

/// A project's files, of which the first is given to `compat`.
class ProjectFolder {
 public:
  ProjectFolder(const std::string& name, const std::string& text) : main_(name) { add(name, text); }

  ProjectFolder& add(const std::string& name, const std::string& text) {
    texts_[folder_.write(name, text)] = text;
    return *this;
  }
  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path(name); }
  [[nodiscard]] std::string text() const { return texts_.at(path(main_)); }

  [[nodiscard]] Result run(Arguments arguments) const {
    arguments.insert(arguments.begin(), {"compat", path(main_)});
    return run_gpucheck(arguments);
  }
  [[nodiscard]] Report judge(Arguments arguments = {}) const {
    arguments.emplace_back("--json");
    return run(arguments).report();
  }

  /// The first framework, as "torch 2.8+cu126". Empty if there is none.
  [[nodiscard]] std::string taken(const Arguments& arguments = {}) const {
    const auto frameworks = judge(arguments).facts.frameworks;
    return frameworks.empty() ? "" : frameworks[0].name + " " + frameworks[0].version.value_or("?");
  }

  /// Makes the first finding's edits, and returns the problems that are left.
  std::vector<std::string> mend(const Arguments& arguments) {
    auto edits = judge(arguments).findings.at(0).edits;
    std::ranges::reverse(edits);
    for (const LineEdit& edit : edits) {
      auto lines = split(texts_.at(edit.place.file), '\n');
      const auto at = lines.erase(lines.begin() + edit.place.line - 1);
      lines.insert(at, edit.lines.begin(), edit.lines.end());
      add(edit.place.file.substr(folder_.path().size() + 1), join(lines, "\n"));
    }
    return problems(judge(arguments));
  }

 private:
  TempDir folder_;
  std::string main_;
  std::map<std::string, std::string> texts_;
};

inline std::string skipped_text(const Report& report) {
  std::string text;
  for (const Skipped& item : report.skipped) text += item.check + ": " + item.reason + "\n";
  return text;
}

}  // namespace gpucheck::test
