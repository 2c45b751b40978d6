#include "fix/shell.hpp"

#include "base/escape.hpp"
#include "base/path.hpp"
#include "base/strings.hpp"
#include "model/machine.hpp"

namespace gpucheck {
namespace {

using Words = std::vector<std::string>;

/// `present` with the edit made.
Words edited(const EditPath& edit, Words present) {
  for (std::string& entry : present) {
    if (edit.replace.contains(entry)) entry = edit.replace.at(entry);
  }
  for (const Words* gone : {&edit.remove, &edit.add}) {
    for (const std::string& folder : *gone) {
      std::erase_if(present, [&](const std::string& entry) { return same_folder(entry, folder); });
    }
  }
  present.insert(present.begin(), edit.add.begin(), edit.add.end());
  return present;
}

class Shell {
 public:
  explicit Shell(const Facts& facts)
      : facts_(facts),
        python_(facts.python ? *facts.python : no_python_),
        windows_(is_windows(facts)) {}

  std::string operator()(const Advice& advice) const { return "# " + printable(advice.text); }

  std::string operator()(const Script& script) const {
    return windows_ ? "# on Linux, this would be: " + script.line : script.line;
  }

  std::string operator()(const Run& run) const {
    Words words;
    for (const std::string& word : run.words)
      words.push_back(windows_ ? powershell_quote(word) : shell_quote(word));
    const std::string line = join(words, " ");
    if (!windows_) return run.as_root ? "sudo " + line : line;
    // To PowerShell a quoted program is only a string.
    return (words.front() == run.words.front() ? "" : "& ") + line +
           (run.as_root ? "  # as administrator" : "");
  }

  std::string operator()(const SetVariable& set) const {
    if (!set.value) return (windows_ ? "Remove-Item Env:" : "unset ") + set.name;
    return windows_ ? fmt::format("$env:{} = {}", set.name, powershell_string(*set.value))
                    : fmt::format("export {}={}", set.name, shell_quote(*set.value));
  }

  std::string operator()(const EditPath& edit) const {
    const std::string name = path_variable(edit.list, facts_);
    if (windows_) return edit_in_powershell(name, edit);
    const bool known = facts_.source == Source::probe || facts_.source == Source::inspection ||
                       variable(facts_, name);
    if (edit.list != PathList::programs && known) {
      const std::string value =
          join(edited(edit, edit.list == PathList::preloads ? preloaded_files(facts_)
                                                            : search_path(facts_)),
               ":");
      return (*this)(SetVariable{name, value.empty() ? std::nullopt : std::optional(value)});
    }
    // What the variable holds is not known, and must not be lost.
    if (edit.add.empty())
      return (*this)(Advice{fmt::format("take {} off {}", join(edit.remove, " and "), name)});
    const std::string rest =
        edit.list == PathList::programs ? ":\"$PATH\"" : fmt::format("\"${{{0}:+:${0}}}\"", name);
    return fmt::format("export {}={}{}", name, shell_quote(join(edit.add, ":")), rest);
  }

  std::string operator()(const Install& install) const {
    Words words = install.from == Repository::conda ? conda() : pip("install");
    if (install.reinstall) words.emplace_back("--force-reinstall");
    if (install.without_dependencies) words.emplace_back("--no-deps");
    if (install.upgrade && install.from == Repository::pypi) words.emplace_back("--upgrade");
    for (const PackageSpec& spec : install.packages) words.push_back(spec_text(spec, install.from));
    if (install.index) append(words, {"--index-url", *install.index});
    return (*this)(Run{words});
  }

  std::string operator()(const Uninstall& uninstall) const {
    Words words = pip("uninstall");
    if (python_.kind != EnvironmentKind::uv) words.emplace_back("-y");
    append(words, uninstall.packages);
    return (*this)(Run{words});
  }

 private:
  static std::string powershell_string(const std::string& text) {
    const std::string quoted = powershell_quote(text);
    return quoted == text ? '"' + text + '"' : quoted;
  }

  static std::string edit_in_powershell(const std::string& name, const EditPath& edit) {
    Words gone;
    for (const std::string& folder : edit.remove)
      gone.push_back(powershell_string(with_backslashes(folder)));
    Words parts;
    if (!edit.add.empty())
      parts.push_back(powershell_string(with_backslashes(join(edit.add, ";")) + ";"));
    parts.push_back(
        gone.empty()
            ? "$env:" + name
            : fmt::format("(($env:{} -split ';' | Where-Object {{ $_ -notin {} }}) -join ';')",
                          name, join(gone, ", ")));
    return fmt::format("$env:{} = {}", name, join(parts, " + "));
  }

  [[nodiscard]] Words pip(const std::string& verb) const {
    const auto& executable = python_.executable;
    if (python_.kind == EnvironmentKind::uv) {
      return executable ? Words{"uv", "pip", verb, "--python", *executable}
                        : Words{"uv", "pip", verb};
    }
    return executable ? Words{*executable, "-m", "pip", verb} : Words{"pip", verb};
  }

  [[nodiscard]] Words conda() const {
    // The name comes from a saved report, which must not choose a program to run.
    Words words{
        to_name(from_name<Installer>(python_.manager.value_or("")).value_or(Installer::conda)),
        "install"};
    if (python_.prefix) append(words, {"-p", *python_.prefix});
    append(words, {"-c", "conda-forge"});
    return words;
  }

  const PythonEnvironment no_python_;
  const Facts& facts_;
  const PythonEnvironment& python_;
  bool windows_;
};

}  // namespace

std::string spec_text(const PackageSpec& spec, Repository from) {
  const std::string name = spec.name + (spec.extras ? "[" + *spec.extras + "]" : "");
  if (spec.build) return fmt::format("{}={}={}", name, spec.exactly.value_or("*"), *spec.build);
  if (spec.exactly) return name + (from == Repository::conda ? "=" : "==") + *spec.exactly;
  Words limits;
  if (spec.at_least) limits.push_back(">=" + spec.at_least->str());
  if (spec.below) limits.push_back("<" + spec.below->str());
  return name + join(limits, ",");
}

std::string shell_line(const Action& action, const Facts& facts) {
  return std::visit(Shell(facts), action);
}

std::string path_variable(PathList list, const Facts& facts) {
  if (list == PathList::libraries) return search_path_name(facts);
  return list == PathList::programs ? "PATH" : "LD_PRELOAD";
}

}  // namespace gpucheck
