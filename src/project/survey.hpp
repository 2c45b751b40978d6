#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "knowledge/pins.hpp"
#include "model/vocabulary.hpp"
#include "project/project.hpp"
#include "project/source_file.hpp"

// What the readers of the several formats have in common.
namespace gpucheck::project {

enum class IndexRole {
  primary,  ///< In place of the default index.
  extra,    ///< Beside it, as a page of links is too.
};

struct Index {
  std::string address;
  IndexRole role = IndexRole::primary;
  ProjectLine line;
};

/// One mention of a package.
struct Request {
  std::string name;
  std::string extras;
  std::string versions;  ///< As pip spells them: ">=2.4,<3".
  ProjectLine line;
  std::optional<std::string> build;  ///< conda's build string, or a pattern for it.
  std::optional<Index> index;        ///< The one index that it may come from.
  std::optional<std::string> wanted_by;
  bool only_limits = false;  ///< A constraint, which installs nothing.
  bool overrides = false;    ///< It replaces every other limit on the package.
  bool from_source = false;  ///< From a repository or a folder, so that no table describes it.
};

/// One run of an installer.
struct Batch {
  Installer installer = Installer::pip;
  std::vector<Request> requests;
  std::vector<Index> indexes;
  std::vector<std::string> removed;
  bool upgrade = false;
  bool best_match = false;        ///< uv was told to search every index, as pip does.
  bool of_image = false;          ///< It stands for what the base image holds.
  bool reads_uv_sources = false;  ///< Those of pyproject.toml, which pip passes over.
  bool reads_poetry_sources = false;
  std::string environment;  ///< In an image, as python_environments.hpp names them.
  bool without_dependencies = false;
  /// Something that was not followed may install a framework here, or choose its release.
  bool uncertain = false;
};

/// One project while its files are read.
struct Survey {
  const ProjectOptions& options;
  const Tables& tables;
  std::string platform;
  Project project;
  std::vector<Batch> batches;
  std::vector<Skipped> unfollowed;
  std::vector<std::string> files;         ///< Those that were opened.
  std::vector<std::string> environments;  ///< Those that a Dockerfile has made.
  std::string final_environment;          ///< The one that its `python` ends up in.
  bool has_other_packages = false;        ///< It asks for one that may bring a framework.

  /// The batch that is being filled.
  [[nodiscard]] Batch& batch() { return batches.back(); }
  void begin_batch(Installer installer) { batches.push_back({installer}); }
  /// Keeps the request if its package bears on CUDA.
  void add(Request request);
  [[nodiscard]] bool matters(std::string_view package) const;

  /// Settles the Python, unless the user has. An assumption yields to a statement.
  void use_python(const Version& python, bool assumed);
  /// Assumes the likeliest Python that a `requires-python` allows.
  void limit_python(const std::string& versions);
  /// Throws InputError if the user named an extra that the project's own file lacks.
  void require_extras(const SourceFile& file, const std::vector<std::string>& known) const;
  [[nodiscard]] MarkerValues markers(const std::vector<std::string>& extras = {}) const;

  /// None if there is no such file. Throws InputError if there is no end to the files.
  [[nodiscard]] std::optional<SourceFile> open(const std::string& path);
  void note(const SourcePlace& place, const std::string& reason);
  /// The same, for what may change which framework is installed.
  void lose_track(const SourcePlace& place, const std::string& reason);
};

/// A word of a command or of a requirements file.
struct Word {
  std::string text;
  ProjectLine line;
  bool unknown = false;  ///< It holds a variable or a command whose value is not known.
};

// In requirements.cpp.

/// From `torch[opt]>=2.4`, an address or a path, with no marker. None if it is none of these.
[[nodiscard]] std::optional<Request> parse_request(std::string_view text);
/// Adds a requirement if its marker holds. False if it is not a requirement.
bool add_requirement(Survey& survey, std::string_view text, ProjectLine line,
                     bool only_limits = false);
/// One line of a requirements file, which is `text` within that line of `file`.
void read_requirement_line(Survey& survey, const SourceFile& file, int number,
                           std::string_view text, bool only_limits = false);
void read_requirements(Survey& survey, const SourceFile& file, bool only_limits = false);

// In pip_arguments.cpp.

/// Opens a file that a command or another file names.
using Opener = std::function<std::optional<SourceFile>(const std::string& name)>;
/// What follows `pip install`, or a line of options in a requirements file.
void read_pip_arguments(Survey& survey, const std::vector<Word>& words, const Opener& open);

// In pyproject.cpp and lock_files.cpp.

void read_pyproject(Survey& survey, const SourceFile& file, const std::vector<std::string>& extras);
/// uv.lock, poetry.lock or pylock.toml.
void read_lock(Survey& survey, const SourceFile& file, const std::vector<std::string>& extras);

// In conda.cpp.

/// From "conda-forge::pytorch=2.5.*=cuda*" or "python >=3.10".
void add_conda_spec(Survey& survey, std::string_view text, ProjectLine line);
/// Returns the environment's name.
std::string read_conda_environment(Survey& survey, const SourceFile& file);

/// In dockerfile.cpp.
void read_dockerfile(Survey& survey, const SourceFile& file);

/// In resolve.cpp: fills in the project's packages from the batches, and returns its frameworks.
[[nodiscard]] std::vector<Framework> resolve(Survey& survey);

}  // namespace gpucheck::project
