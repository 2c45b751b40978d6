#include "rules/system/environment.hpp"

#include <array>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/support.hpp"

namespace gpucheck {
namespace {

struct Switch {
  const char* name;
  const char* value;
  Severity severity;
  const char* effect;
};

// Those that people set on purpose, for good, are only noted.
constexpr auto switches = std::to_array<Switch>({
    {"CUDA_LAUNCH_BLOCKING", "1", Severity::warning, "makes every kernel launch wait for its end"},
    {"CUDA_FORCE_PTX_JIT", "1", Severity::warning,
     "discards all machine code, so libraries start slowly or find no kernel"},
    {"CUDA_DISABLE_PTX_JIT", "1", Severity::warning,
     "stops programs that have only PTX for this GPU"},
    {"PYTORCH_NO_CUDA_MEMORY_CACHING", "1", Severity::warning, "slows every PyTorch allocation"},
    {"CUDA_CACHE_DISABLE", "1", Severity::info, "makes the driver compile PTX again on every run"},
    {"NVIDIA_TF32_OVERRIDE", "0", Severity::info, "keeps fp32 work off the tensor cores"},
});

// "export CUDA_HOME=$CUDA_HOME:/usr/local/cuda" is a widely copied mistake.
void check_cuda_home(const Facts& facts, Findings& findings) {
  const std::string home = variable(facts, "CUDA_HOME").value_or("");
  if (is_windows(facts) || !contains(home, ":/")) return;
  auto entries = split(home, ':');
  std::erase(entries, "");
  std::stable_partition(entries.begin(), entries.end(),
                        [](const std::string& entry) { return contains(entry, "cuda"); });
  findings.add({.code = Code::harmful_env_var,
                .severity = Severity::warning,
                .subject = the_variable("CUDA_HOME"),
                .title = "CUDA_HOME is a list, but build tools read it as one folder",
                .evidence = {"CUDA_HOME=" + home},
                .fix = {SetVariable{"CUDA_HOME", entries.front()}}});
}

// Guides have people put the folders that belong on PATH here. Programs add "bin" to it themselves.
void check_cuda_path(const Facts& facts, Findings& findings) {
  const std::string value = variable(facts, "CUDA_PATH").value_or("");
  auto entries = split(value, ';');
  std::erase(entries, "");
  if (!is_windows(facts) || entries.empty()) return;
  std::string root = entries.front();
  std::erase(root, '"');
  root.resize(root.find_last_not_of("/\\") + 1);
  const bool inside = includes(std::array{"bin", "libnvvp"}, lower(file_name(root)));
  if (!inside && value.find_first_of(";\"") == std::string::npos) return;
  findings.add({.code = Code::harmful_env_var,
                .severity = Severity::warning,
                .subject = the_variable("CUDA_PATH"),
                .title = "CUDA_PATH must be the toolkit's own folder, and nothing else",
                .evidence = {"CUDA_PATH=" + value},
                .fix = {SetVariable{"CUDA_PATH", inside ? folder_of(root) : root}}});
}

void check_library_path(const Facts& facts, Findings& findings) {
  EditPath edit;
  std::vector<std::string> evidence;
  for (const std::string& entry : search_path(facts)) {
    const auto wrapper = [](char letter) { return contains("<>\"'", {&letter, 1}); };
    // Windows takes the quotes off.
    if (is_windows(facts) || entry.empty() || !wrapper(entry.front())) continue;
    evidence.push_back("the loader takes this literally: " + entry);
    std::erase_if(edit.replace[entry] = entry, wrapper);
  }
  if (evidence.empty()) return;
  findings.add({Code::harmful_env_var,
                Severity::warning,
                the_variable(search_path_name(facts)),
                search_path_name(facts) + " has brackets or quotes around a folder",
                evidence,
                {edit}});
}

}  // namespace

Diagnosis harmful_setting(const std::string& name, const std::string& value,
                          std::string_view effect, std::string why) {
  return {.code = Code::harmful_env_var,
          .subject = the_variable(name),
          .title = fmt::format("{}={} {}", name, value, effect),
          .evidence = {std::move(why)},
          .fix = {SetVariable{name}}};
}

void check_environment(const Facts& facts, Findings& findings) {
  for (const Switch& known : switches) {
    if (variable(facts, known.name) != known.value) continue;
    Diagnosis fault =
        harmful_setting(known.name, known.value, known.effect, "it is set in the environment");
    fault.severity = known.severity;
    findings.add(std::move(fault));
  }
  check_cuda_home(facts, findings);
  check_cuda_path(facts, findings);
  check_library_path(facts, findings);
}

}  // namespace gpucheck
