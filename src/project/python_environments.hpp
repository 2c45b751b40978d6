#pragma once

#include <optional>
#include <string>
#include <vector>

#include "project/shell_words.hpp"

// Which Python environment each of a Dockerfile's commands works in. One that the Dockerfile makes
// goes by the last part of its path, and the image's own by the empty name.
namespace gpucheck::project {

/// The environment that a stage's shell starts in.
struct ShellStart {
  std::string profile;  ///< The one that .bashrc activates.
  bool reads_profile = false;
  std::string wrapper;  ///< The one that SHELL runs everything in.
};

/// Follows one script.
class PythonEnvironments {
 public:
  PythonEnvironments(std::vector<std::string>& made, ShellStart& start, const Variables& variables);

  /// Notes what a command makes, activates or leaves.
  void watch(const std::vector<Word>& words);
  /// Notes a SHELL instruction.
  void use_shell(const std::vector<Word>& words);
  /// The one that `python` belongs to.
  [[nodiscard]] std::string current() const;

  [[nodiscard]] std::string of_pip(const std::vector<Word>& words);
  [[nodiscard]] std::string of_uv_pip(const std::vector<Word>& words) const;
  [[nodiscard]] std::string of_uv_project();
  [[nodiscard]] std::string of_poetry();
  /// `in_file` is the name in the environment.yml that the command reads.
  [[nodiscard]] std::string of_conda(const std::vector<Word>& words, const std::string& in_file);

  /// What `source activate` chose, which ends with its shell.
  std::optional<std::string> activated;

 private:
  std::string make(const std::string& path);
  [[nodiscard]] std::string known(const std::string& path) const;
  [[nodiscard]] std::string holding(const std::string& path) const;
  [[nodiscard]] std::optional<std::string> activated_by(
      const std::vector<std::string>& words) const;
  [[nodiscard]] std::string value_of(const char* variable) const;

  std::vector<std::string>& made_;
  ShellStart& start_;
  const Variables& variables_;
};

}  // namespace gpucheck::project
