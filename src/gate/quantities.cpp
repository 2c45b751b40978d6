#include "gate/quantities.hpp"

#include <array>
#include <map>

#include "base/strings.hpp"
#include "knowledge/support.hpp"
#include "model/benchmark_kinds.hpp"
#include "model/figures.hpp"
#include "model/library_names.hpp"
#include "model/vanished_gpus.hpp"

namespace gpucheck {
namespace {

using Answers = std::vector<Answer>;

Answers of_version(const std::optional<Version>& version, std::string_view note = "") {
  if (!version) return {};
  return {{.text = fmt::format("{}{}", *version, note), .version = version}};
}

Answers of_count(std::size_t count, std::string_view note = "") {
  return {{.text = fmt::format("{}{}", count, note), .number = static_cast<double>(count)}};
}

bool is_usable(const Facts& facts, const Device& device) {
  if (facts.driver.init_result.value_or(0) != 0) return false;
  if (facts.source == Source::probe && !device.index) return false;
  const bool failed = std::ranges::any_of(facts.failures, [&](const ProbeFailure& failure) {
    return failure.device && failure.device == device.index && is_in_libcuda(failure);
  });
  if (failed || is_prohibited(device)) return false;
  return !device.kernel_launch || device.kernel_launch->outcome == ProofOutcome::passed;
}

Answers gpus(const Report& report, const Tables& /*tables*/, std::string_view /*name*/) {
  const Facts& facts = report.facts;
  if (facts.devices.empty() && facts.source != Source::probe) return {};
  struct Counts {
    std::size_t usable = 0;
    std::size_t others = 0;
  };
  // A paste may hold several machines, and each must have enough.
  std::map<std::string, Counts> machines;
  for (const Device& device : facts.devices) {
    Counts& counts = machines[device.machine ? " on " + *device.machine : ""];
    ++(is_usable(facts, device) ? counts.usable : counts.others);
  }
  if (machines.empty()) return of_count(0);
  Answers answers;
  for (const auto& [place, counts] : machines) {
    const std::string others =
        counts.others == 0 ? "" : fmt::format(" (CUDA cannot use {})", counts.others);
    append(answers, of_count(counts.usable, place + others));
  }
  for (const MessageEvent& event : facts.events) {
    if (const auto left = gpus_left(event))
      append(answers, of_count(*left, " in a later snapshot"));
  }
  return answers;
}

Answers reports(const Report& report, const Tables& /*tables*/, std::string_view /*name*/) {
  if (!report.comparison) return {};
  const std::size_t repeats = report.comparison->repeats.size();
  const auto all = static_cast<std::size_t>(std::max(report.comparison->reports, 0));
  return of_count(all - std::min(all, repeats),
                  repeats == 0 ? "" : fmt::format(" (and {})", count_of(repeats, "repeat")));
}

Answers gpu_used(const Report& report, const Tables& /*tables*/, std::string_view /*name*/) {
  if (!report.facts.process) return {};
  const std::optional<bool>& used = report.facts.process->used_gpu;
  if (!used) return {{.text = "not known", .usable = false}};
  return {{.text = *used ? "true" : "false", .number = *used ? 1 : 0}};
}

Answers driver(const Report& report, const Tables& /*tables*/, std::string_view /*name*/) {
  return of_version(report.facts.driver.version);
}

Answers driver_level(const Report& report, const Tables& tables, std::string_view /*name*/) {
  return of_version(driver_cuda(report.facts, tables.cuda));
}

Answers toolkit(const Report& report, const Tables& /*tables*/, std::string_view /*name*/) {
  const Toolkit* active = active_toolkit(report.facts);
  return active == nullptr ? Answers() : of_version(active->version, " (toolkit)");
}

// The copies that frameworks and inspected files load, which need not be the system's.
Answers loaded_by_programs(const Facts& facts, std::string_view name) {
  Answers answers;
  const auto take = [&](const std::vector<Dependency>& dependencies, const std::string& user) {
    for (const Dependency& item : dependencies) {
      if (library_stem(item.soname) != name || !item.loads || !item.loads->version) continue;
      answers.push_back({.text = fmt::format("{} (loaded by {})", *item.loads->version, user),
                         .version = item.loads->version,
                         .usable = !item.loads->defect});
    }
  };
  for (const Framework& item : facts.frameworks) {
    if (item.dependencies) take(*item.dependencies, item.name);
  }
  for (const Binary& item : facts.binaries) take(item.dependencies, item.path);
  return answers;
}

Answers library(const Report& report, const Tables& /*tables*/, std::string_view name) {
  Answers answers = loaded_by_programs(report.facts, name);
  if (!answers.empty()) return answers;
  if (const Library* copy = loading_library(report.facts, name)) {
    return copy->defect ? Answers{{.text = *copy->defect, .usable = false}}
                        : of_version(copy->version);
  }
  // With no loader to ask, a stated copy is taken at its word.
  for (const Library& copy : report.facts.libraries) {
    if (copy.name != name || !copy.version) continue;
    const bool usable = report.facts.source != Source::probe || copy.origin == Origin::wheel;
    answers.push_back({.text = copy.version->str() + (usable ? "" : " (not on the library path)"),
                       .version = copy.version,
                       .usable = usable});
  }
  if (std::ranges::any_of(answers, &Answer::usable)) {
    std::erase_if(answers, [](const Answer& answer) { return !answer.usable; });
  }
  return answers;
}

// The CUDA that software here uses: the toolkit's, else its frameworks', else the driver's level.
Answers cuda(const Report& report, const Tables& tables, std::string_view name) {
  Answers answers = toolkit(report, tables, name);
  if (!answers.empty()) return answers;
  for (const Framework& item : report.facts.frameworks) {
    if (!item.built_cuda) continue;
    answers.push_back({.text = fmt::format("{} (of {})", *item.built_cuda, item.name),
                       .version = item.built_cuda});
  }
  if (answers.empty()) answers = library(report, tables, "cudart");
  if (!answers.empty()) return answers;
  return of_version(driver_cuda(report.facts, tables.cuda), " (the driver's level)");
}

Answers python(const Report& report, const Tables& /*tables*/, std::string_view /*name*/) {
  return report.facts.python ? of_version(report.facts.python->version) : Answers();
}

// While an image is built there is no GPU, and a CUDA build is all that can be asked for.
std::optional<std::string> why_not_on_gpu(const Report& report, const Framework& framework) {
  if (framework.gpu_build == false) return "built without CUDA";
  const auto outlook = std::ranges::find_if(report.frameworks, [&](const FrameworkOutlook& item) {
    return item.name == framework.name && item.project == framework.project;
  });
  if (outlook == report.frameworks.end() || outlook->uses_gpu != false) return std::nullopt;
  if (!suggests_gpu(report.facts)) return std::nullopt;
  return "will not use the GPU";
}

Answers framework(const Report& report, const Tables& /*tables*/, std::string_view name) {
  Answers answers;
  for (const Framework& item : report.facts.frameworks) {
    if (item.name != name) continue;
    const std::string version = item.version.value_or("of unknown version");
    const auto* outlook = find_by(report.frameworks, item.name, &FrameworkOutlook::name);
    const bool doubtful = outlook != nullptr && outlook->doubtful;
    const auto why_not = doubtful ? outlook->remark : why_not_on_gpu(report, item);
    answers.push_back({.text = why_not ? fmt::format("{} ({})", version, *why_not) : version,
                       .version = Version::parse_prefix(version),
                       .tag = item.tag.value_or(std::string(text_after(version, "+").value_or(""))),
                       .usable = !doubtful,
                       .on_gpu = !why_not});
  }
  return answers;
}

template <class Read>
Answers for_each_gpu(const Facts& facts, Read read) {
  Answers answers;
  answers.reserve(facts.devices.size());
  for (const Device& device : facts.devices) {
    const auto position = static_cast<int>(answers.size());
    Answer answer =
        read(device, position).value_or(Answer{.text = "not measured", .usable = false});
    answer.text = fmt::format("{} on GPU {}", answer.text, position);
    answers.push_back(std::move(answer));
  }
  return answers;
}

Answers capability(const Report& report, const Tables& /*tables*/, std::string_view /*name*/) {
  return for_each_gpu(report.facts, [](const Device& device, int) -> std::optional<Answer> {
    if (!device.compute_capability) return std::nullopt;
    return of_version(device.compute_capability).front();
  });
}

Answers memory(const Report& report, const Tables& /*tables*/, std::string_view /*name*/) {
  return for_each_gpu(report.facts, [](const Device& device, int) -> std::optional<Answer> {
    if (!device.memory_bytes) return std::nullopt;
    const double gibibytes = static_cast<double>(*device.memory_bytes) / (1U << 30U);
    return Answer{.text = fmt::format("{:.1f} GiB", gibibytes), .number = gibibytes};
  });
}

Answer of_benchmark(const Benchmark& result) {
  Answer answer{.text = benchmark_figure(result),
                .number = result.value,
                .usable = result.verified.value_or(true)};
  if (result.datasheet.value_or(0) > 0) answer.percent = 100 * result.value / *result.datasheet;
  return answer;
}

// A GPU's best real work counts, not the register-only ceiling; a wrong result spoils the rest.
std::optional<Answer> best_speed(const Facts& facts, int device, std::string_view name) {
  const Benchmark* best = nullptr;
  for (const Benchmark& result : facts.benchmarks) {
    const bool wanted = name == "bandwidth"
                            ? result.engine == Engine::memory && !is_transfer(result)
                            : result.precision == name && result.work != Work::ceiling;
    if (!wanted || result.device != device) continue;
    if (result.verified == false) return of_benchmark(result);
    if (best == nullptr || result.value > best->value) best = &result;
  }
  return best == nullptr ? std::nullopt : std::optional(of_benchmark(*best));
}

// A GPU that bench was asked to measure has a result or a skip. --device leaves neither.
bool was_left_out(const Report& report, int device) {
  const Facts& facts = report.facts;
  return (first_command(report) == CommandName::bench || facts.stressed) &&
         std::ranges::count(facts.benchmarks, device, &Benchmark::device) == 0 &&
         std::ranges::none_of(facts.unmeasured,
                              [&](const Skipped& item) { return item.device == device; });
}

Answers speed(const Report& report, const Tables& /*tables*/, std::string_view name) {
  if (report.facts.benchmarks.empty()) return {};
  Answers answers = for_each_gpu(report.facts, [&](const Device& /*device*/, int position) {
    return best_speed(report.facts, position, name);
  });
  for (auto position = static_cast<int>(answers.size()) - 1; position >= 0; --position) {
    if (was_left_out(report, position)) answers.erase(answers.begin() + position);
  }
  return answers;
}

constexpr auto subjects = std::to_array<Quantity>({
    {"gpus", QuantityKind::count, gpus},
    {"gpu-used", QuantityKind::count, gpu_used},
    {"sm", QuantityKind::version, capability},
    {"vram", QuantityKind::gibibytes, memory},
    {"driver", QuantityKind::version, driver},
    {"driver-cuda", QuantityKind::version, driver_level},
    {"cuda", QuantityKind::version, cuda},
    {"toolkit", QuantityKind::version, toolkit},
    {"cudart", QuantityKind::version, library},
    {"cublas", QuantityKind::version, library},
    {"cudnn", QuantityKind::version, library},
    {"nccl", QuantityKind::version, library},
    {"python", QuantityKind::version, python},
    {"fp64", QuantityKind::speed, speed},
    {"fp32", QuantityKind::speed, speed},
    {"tf32", QuantityKind::speed, speed},
    {"fp16", QuantityKind::speed, speed},
    {"bf16", QuantityKind::speed, speed},
    {"fp8", QuantityKind::speed, speed},
    {"int8", QuantityKind::speed, speed},
    {"bandwidth", QuantityKind::speed, speed},
    {"reports", QuantityKind::count, reports},
});

}  // namespace

std::vector<Quantity> requirement_subjects(const Tables& tables) {
  std::vector<Quantity> all(subjects.begin(), subjects.end());
  for (const FrameworkKind& kind : tables.frameworks.kinds) {
    all.push_back({kind.name, QuantityKind::framework, framework});
  }
  return all;
}

}  // namespace gpucheck
