#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpucheck/comparison.hpp"
#include "gpucheck/explanation.hpp"
#include "gpucheck/facts.hpp"
#include "gpucheck/finding.hpp"
#include "gpucheck/would_work.hpp"

namespace gpucheck {

inline constexpr int schema_version = 1;

/// This release of gpucheck: "0.2.0".
[[nodiscard]] std::string_view release_version();

enum class Status { pass, warn, fail };

/// The outcome of one --require expression.
struct RequirementResult {
  std::string expression;
  bool met = false;
  std::optional<std::string> found;  ///< Unknown when it could not be measured.
};

/// How a file's GPU code runs on one kind of GPU.
enum class CodeFit { machine_code, machine_code_and_ptx, ptx, in_part, ptx_too_new, no_code };

struct FileCoverage {
  std::string path;
  Version compute_capability;
  CodeFit fit = CodeFit::no_code;
};

struct Report {
  std::string command;  ///< "check", "devices", "bench"...
  Facts facts;
  std::vector<Finding> findings;  ///< Most serious first.
  std::vector<Skipped> skipped;
  std::vector<FrameworkOutlook> frameworks;  ///< One for each of the facts' frameworks.
  std::vector<BuildSetting> build_settings;
  std::vector<Explanation> explanations;  ///< One for each benchmark.
  std::optional<WouldWork> would_work;    ///< Only from `compat`.
  bool strict = false;                    ///< Whether a warning fails.
  std::vector<Finding> ignored;           ///< Set aside by --ignore: they do not count.
  std::vector<RequirementResult> requirements;
  std::optional<Comparison> comparison;
  std::vector<FileCoverage> coverage{};      ///< For each inspected file with kernels, on each GPU.
  std::optional<std::string> jetpack{};      ///< The JetPack release of a Jetson's system.
  std::vector<std::string> cuda_packages{};  ///< Names of the facts' packages that bear on CUDA.
  std::optional<std::string> saved_command{};  ///< What made the saved report that `read` opened.
  std::vector<Acceptance> acceptance{};        ///< One for each of the facts' stress runs.
  std::vector<ExtensionOutlook> extensions{};
};

/// The command that gathered the facts, however often `read` has judged them since.
[[nodiscard]] const std::string& first_command(const Report& report);
[[nodiscard]] Status status_of(const Report& report);
[[nodiscard]] std::string_view to_string(Status status);

/// Applies every rule to `facts`, with the built-in tables.
[[nodiscard]] Report judge(Facts facts);

enum class JsonLayout { indented, one_line };

[[nodiscard]] std::string write_json(const Report& report,
                                     JsonLayout layout = JsonLayout::indented);
/// Throws InputError for anything but a report that this release can read whole.
[[nodiscard]] Report read_json(std::string_view text);

}  // namespace gpucheck
