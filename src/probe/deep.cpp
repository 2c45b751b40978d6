#include <atomic>
#include <future>
#include <thread>

#include "base/embedded.hpp"
#include "base/json.hpp"
#include "base/strings.hpp"
#include "binary/identify.hpp"
#include "knowledge/support.hpp"
#include "model/library_names.hpp"
#include "model/vocabulary.hpp"
#include "os/mapped_file.hpp"
#include "os/process.hpp"
#include "os/system.hpp"
#include "probe/frameworks.hpp"

namespace gpucheck {
namespace {

constexpr std::size_t channel_limit = std::size_t{1} << 20;

/// One import, in a process of its own.
struct Exercise {
  std::vector<std::string> arguments;
  std::optional<FrameworkRun>* run = nullptr;
  std::vector<std::string> own_files;  ///< Which of these it loads is recorded.
};

std::vector<Exercise> exercises_of(Facts& facts) {
  std::vector<Exercise> exercises;
  exercises.reserve(facts.frameworks.size() + facts.extensions.size());
  for (Framework& framework : facts.frameworks)
    exercises.push_back({{framework.name}, &framework.run});
  for (Extension& extension : facts.extensions) {
    if (!extension.module) continue;
    exercises.push_back({{*extension.module, extension.framework.value_or("")}, &extension.run});
    for (const ExtensionFile& file : extension.files)
      exercises.back().own_files.push_back(file.binary.path);
  }
  return exercises;
}

/// Each process takes a CUDA context and most of a gigabyte.
std::size_t processes_at_once(const Device* gpu) {
  constexpr std::int64_t memory_for_each = std::int64_t{2} << 30;
  std::int64_t most = 8;
  if (gpu != nullptr && gpu->memory_bytes)
    most = std::min(most, *gpu->memory_bytes / memory_for_each);
  if (gpu != nullptr && is_exclusive(*gpu)) most = 1;
  return static_cast<std::size_t>(
      std::max<std::int64_t>(1, std::min<std::int64_t>(most, std::thread::hardware_concurrency())));
}

std::string script() {
  return std::string(
      std::ranges::find(embedded_data(), "exercise_framework.py", &EmbeddedFile::name)->bytes);
}

/// Later lines replace the members of earlier ones. A framework may write here too, by accident.
Json merged_lines(const std::string& channel) {
  Json merged = Json::object();
  for (const std::string& line : split(channel, '\n')) {
    try {
      if (const Json members = parse_json(line); members.is_object()) merged.update(members);
    } catch (const InputError&) {
      continue;
    }
  }
  return merged;
}

std::optional<std::string> text_member(const Json& object, const char* name) {
  const Json* member = find_member(object, name);
  if (member == nullptr || !member->is_string()) return std::nullopt;
  return member->get<std::string>();
}

void read_libraries(const Json& answer, const Exercise& what, FrameworkRun& run) {
  for (const Json& entry : answer.value("libraries", Json::array())) {
    const std::string path = os::portable_path(entry.is_string() ? entry.get<std::string>() : "");
    for (const std::string& own : what.own_files) {
      if (os::file_id(own) == os::file_id(path)) run.libraries.push_back(own);
    }
    if (!is_cuda_library(path)) continue;
    run.libraries.push_back(path);
    const std::string stem = library_stem(path);
    if (stem == "cudart" || (stem == "nvrtc" && !run.cuda)) {
      const auto version = binary::identify_library(path).version;
      run.cuda = version ? std::optional(version->first(2)) : std::nullopt;
    }
    // cuDNN's front only passes calls on, so its version is that of the part behind it.
    if (stem == "cudnn_graph" || stem == "cudnn_ops_infer" || (stem == "cudnn" && !run.cudnn)) {
      run.cudnn = binary::identify_library(path).version;
    }
  }
}

/// The last thing that a framework printed is its reason for not using the GPU.
std::optional<std::string> last_words(std::string output) {
  constexpr std::size_t limit = 1000;
  std::erase(output, '\0');  // On Windows ONNX Runtime logs in UTF-16.
  const std::string text = join(words(output), " ");
  if (text.empty()) return std::nullopt;
  // The stack that follows an uncaught C++ exception is longer than the limit.
  const std::size_t tail = text.size() - std::min(text.size(), limit);
  return text.substr(std::min(text.rfind("terminate called"), tail), limit);
}

std::optional<FrameworkRun> exercise(os::Command command, const Exercise& what) {
  append(command.arguments, what.arguments);
  std::string channel;
  command.on_channel_output = [&](std::string_view bytes) {
    if (channel.size() < channel_limit) channel += bytes;
  };
  const os::Outcome outcome = os::run(command);
  const Json answer = merged_lines(channel);
  const auto step = text_member(answer, "step");
  if (!step || outcome.ending == os::Ending::interrupted) return std::nullopt;

  FrameworkRun run{.outcome = text_member(answer, "outcome").value_or(""),
                   .device = text_member(answer, "device"),
                   .detail = text_member(answer, "detail")};
  if (run.outcome.empty()) {
    run.outcome = to_name(outcome.ending == os::Ending::timed_out ? RunOutcome::timed_out
                                                                  : RunOutcome::crashed);
    run.detail = fmt::format("Python {} while {}", os::describe(outcome), *step);
    if (const auto said = last_words(outcome.output)) *run.detail += ": " + *said;
  }
  if (run.outcome == RunOutcome::cpu) run.detail = last_words(outcome.output);
  read_libraries(answer, what, run);
  return run;
}

const Device* first_free_gpu(const Facts& facts, const ProbeOptions& options) {
  const auto found = std::ranges::find_if(facts.devices, [&](const Device& device) {
    return device.index && (options.use_busy_gpus || !is_busy(device));
  });
  return found == facts.devices.end() ? nullptr : &*found;
}

std::optional<std::string> reason_to_refrain(const Facts& facts, const Device* gpu) {
  if (!facts.python || !facts.python->executable) return "the environment has no interpreter";
  const bool listed = !facts.devices.empty() && facts.devices.front().index;
  if (listed && (gpu == nullptr || (gpu->index != 0 && !gpu->uuid))) {
    return "the GPU is busy with other work";
  }
  // Called by root, NVIDIA's driver library creates device nodes even with no GPU to serve.
  if (facts.driver.libcuda_found == true && !suggests_gpu(facts)) return "there is no GPU";
  return std::nullopt;
}

}  // namespace

void probe_frameworks_deeply(Facts& facts, const ProbeOptions& options) {
  if (exercises_of(facts).empty()) return;
  const Device* gpu = first_free_gpu(facts, options);
  if (const auto reason = reason_to_refrain(facts, gpu)) {
    facts.unmeasured.push_back({"running the frameworks", *reason});
    return;
  }
  // Write no caches, and take no more GPU memory than the operation needs.
  os::Command command{.extra_environment = {{"PYTHONDONTWRITEBYTECODE", "1"},
                                            {"CUPY_CACHE_IN_MEMORY", "1"},
                                            {"XLA_PYTHON_CLIENT_PREALLOCATE", "false"},
                                            {"TF_FORCE_GPU_ALLOW_GROWTH", "true"}},
                      .timeout = options.timeout};
  // Some frameworks would otherwise open every GPU, the busy ones too.
  if (gpu != nullptr && gpu->uuid && std::ranges::any_of(facts.devices, is_busy))
    command.extra_environment["CUDA_VISIBLE_DEVICES"] = *gpu->uuid;

  command.arguments = {*facts.python->executable, "-c", script()};

  std::vector<Exercise> exercises = exercises_of(facts);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < exercises.size() && !os::interrupted(); index = next++)
      *exercises[index].run = exercise(command, exercises[index]);
  };
  std::vector<std::future<void>> workers(std::min(processes_at_once(gpu), exercises.size()));
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();

  for (const Exercise& done : exercises) {
    auto& run = *done.run;
    if (!run) {
      facts.unmeasured.push_back(
          {"running " + done.arguments.front(),
           os::interrupted() ? "interrupted"
                             : "the interpreter did not start the check, which needs Python 3.7"});
    } else if (run->outcome == RunOutcome::gpu && !run->device && gpu != nullptr) {
      run->device = gpu->name;
    }
  }
}

}  // namespace gpucheck
