#include "rules/health/expectation.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "model/library_names.hpp"

namespace gpucheck {
namespace {

// Shares of the lowest public result: one machine each, so chips and cooling need room.
constexpr double burst_margin = 0.8;
constexpr double recorded_burst_margin = 0.88;
constexpr double sustained_margin = 0.72;
constexpr double other_precision_margin = 0.75;
// Public results reach 87-98% of the datasheet in a read, and 78-94% in a copy.
constexpr double read_share = 0.72;
constexpr double copy_share = 0.62;
constexpr double inline_ecc_share = 0.85;
// Of cuBLASLt's speed. wgmma was measured at 0.98, and mma.sync is known only by its kind.
constexpr double wgmma_margin = 0.95;
constexpr double mma_sync_margin = 0.8;
// No healthy GPU on mains power holds less of its maximum clock.
constexpr double lowest_clock_share = 0.35;
constexpr double noisy_spread_percent = 25;

std::optional<std::pair<double, double>> reached(const Datasheet& sheet,
                                                 const Benchmark& benchmark) {
  std::optional<std::pair<double, double>> range;
  for (const auto& [precision, percent] : sheet.reached_percent) {
    const bool alike = is_16_bit(benchmark) && (precision == "fp16" || precision == "bf16");
    if (!alike && precision != benchmark.precision) continue;
    if (!range) range = {percent.front(), percent.back()};
    range = {std::min(range->first, percent.front()), std::max(range->second, percent.back())};
  }
  return range;
}

/// The lowest share of the dense figure that healthy cards of this part are taken to reach.
double usual_share(const GpuModel& model, const Benchmark& benchmark) {
  const Datasheet& sheet = *model.sheet;
  const bool geforce = sheet.segment == "geforce" && is_16_bit(benchmark);
  // Some public results are on constant inputs, which draw less power and so run faster.
  double most = geforce ? 0.85 : 0.75;
  if (model.slot_powered() && !model.embedded) most = 0.4;
  if (model.embedded) most = 0.5;
  const auto range = reached(sheet, benchmark);
  const double unrecorded = geforce ? most : 0.5;
  return std::min(most, range ? range->first / 100 : unrecorded);
}

/// GDDR has no spare wires for ECC, which then takes some of the bandwidth. HBM has.
bool has_inline_ecc(const Device& device) {
  constexpr int narrowest_hbm_bits = 1024;
  const auto ecc = device.properties.find("ecc_enabled");
  return ecc != device.properties.end() && ecc->second != 0 &&
         device.memory_bus_bits < narrowest_hbm_bits;
}

/// Of an unlisted GPU's peak at the clock that it held. Unless it is a GeForce, it may have half
/// the rate that is usual for its compute capability, as the L20 and the A10G have.
double unlisted_share(const GpuModel& model) {
  if (model.embedded) return 0.3;
  return contains(model.device->name.value_or(""), "GeForce") ? 0.6 : 0.42;
}

double gemm_threshold(const Benchmark& benchmark, const GpuModel& model) {
  double peak = *benchmark.datasheet;
  const auto held = model.peak_at(*benchmark.precision, clock_held(benchmark).value_or(0));
  // A module's power mode sets its clock, and no mode is a fault.
  if (held && model.embedded) peak = std::min(peak, *held);
  if (model.sheet == nullptr) {
    if (held && !model.embedded) peak = std::max(*held, lowest_clock_share * peak);
    return peak * unlisted_share(model);
  }
  const bool recorded = is_16_bit(benchmark) && !model.embedded && reached(*model.sheet, benchmark);
  const double burst = recorded ? recorded_burst_margin : burst_margin;
  return peak * usual_share(model, benchmark) *
         (benchmark.mode == LoadMode::burst ? burst : sustained_margin);
}

std::optional<Version> library_cuda(const Benchmark& benchmark, const Facts& facts) {
  if (!benchmark.library) return std::nullopt;
  for (const Library& library : facts.libraries) {
    if (library.path == benchmark.library && library.version) return library.version;
  }
  return library_stem(*benchmark.library) == "cublasLt"
             ? Version::parse_prefix(library_suffix(*benchmark.library))
             : std::nullopt;
}

std::optional<std::string> old_library(const Benchmark& benchmark, const Device& device,
                                       const Facts& facts, const CudaTables& tables) {
  const auto version = library_cuda(benchmark, facts);
  if (benchmark.engine != Engine::cublaslt || !version || !device.compute_capability)
    return std::nullopt;
  const Architecture* architecture = tables.architecture(*device.compute_capability);
  if (architecture == nullptr) return std::nullopt;
  // CUDA 11.8 runs on Ada and Hopper, but their tuned kernels came with 12.
  const Version tuned =
      architecture->first_cuda == Version{11, 8} ? Version{12, 0} : architecture->first_cuda;
  if (!version->surely_older_than(tuned)) return std::nullopt;
  return fmt::format("cuBLASLt {} has no kernels tuned for this GPU; those came with CUDA {}",
                     *version, tuned);
}

}  // namespace

bool is_16_bit(const Benchmark& benchmark) {
  return benchmark.precision == "fp16" || benchmark.precision == "bf16";
}

bool cannot_reach_the_rate(const Benchmark& benchmark, const GpuModel& model) {
  if (benchmark.engine != Engine::native ||
      benchmark.instruction.value_or("") == Instruction::wgmma)
    return false;
  // Hopper, data-centre Blackwell and Thor keep their full rate for instructions of their own.
  const int major = model.rates != nullptr ? model.rates->compute_capability.major() : 0;
  return major >= 9 && major <= 11;
}

std::optional<double> slow_below(const Benchmark& benchmark, const GpuModel& model) {
  if (!benchmark.datasheet || is_transfer(benchmark)) return std::nullopt;
  if (benchmark.engine == Engine::memory) {
    if (benchmark.datasheet_computed) return std::nullopt;
    return (benchmark.work == Work::read ? read_share : copy_share) * *benchmark.datasheet *
           (has_inline_ecc(*model.device) ? inline_ecc_share : 1);
  }
  if (!is_tuned_gemm(benchmark) || cannot_reach_the_rate(benchmark, model)) return std::nullopt;
  double margin = is_16_bit(benchmark) ? 1 : other_precision_margin;
  if (benchmark.engine == Engine::native)
    margin =
        benchmark.instruction.value_or("") == Instruction::wgmma ? wgmma_margin : mma_sync_margin;
  return gemm_threshold(benchmark, model) * margin;
}

std::optional<std::string> public_record(const Benchmark& benchmark, const GpuModel& model) {
  if (model.sheet == nullptr || benchmark.engine != Engine::cublaslt) return std::nullopt;
  const auto range = reached(*model.sheet, benchmark);
  if (!range) return std::nullopt;
  if (range->first == range->second) {
    return fmt::format("a public result for this part reaches {:.0f}%", range->first);
  }
  return fmt::format("public results for this part reach {:.0f}-{:.0f}%", range->first,
                     range->second);
}

std::optional<std::string> excuse(const Benchmark& benchmark, const GpuState& gpu,
                                  const Facts& facts, const CudaTables& tables) {
  if (gpu.busy) return "another process was using the GPU";
  if (!benchmark.full_size) return "this size may not fill the GPU";
  if (benchmark.spread_percent > noisy_spread_percent) return "the timings varied too much";
  if (gpu.model.embedded && (benchmark.engine == Engine::memory || !clock_held(benchmark))) {
    return "the power mode may hold the clocks down; see nvpmodel -q";
  }
  if (benchmark.precision == "int8")
    return "cuBLASLt's int8 speed varies with its release and the layout";
  return old_library(benchmark, *gpu.model.device, facts, tables);
}

std::optional<std::string> doubt_about_clock(const Benchmark& benchmark, const GpuModel& model) {
  if (!benchmark.datasheet_computed || !benchmark.precision) return std::nullopt;
  const auto held = model.peak_at(*benchmark.precision, clock_held(benchmark).value_or(0));
  if (!held) return "its peak is computed, and the clock that it held is not known";
  if (may_be_laptop(model) && *held < lowest_clock_share * *benchmark.datasheet)
    return "a laptop may hold so low a clock on battery: plug it in and measure again";
  return std::nullopt;
}

bool only_power_capped(const Benchmark& benchmark, const GpuState& gpu) {
  if (!benchmark.precision || gpu.lowered_limit || gpu.slowdown ||
      !had_reason(benchmark, "power_cap"))
    return false;
  const auto peak = gpu.model.peak_at(*benchmark.precision, clock_held(benchmark).value_or(0));
  if (!peak || !benchmark.datasheet || benchmark.value < 0.75 * *peak) return false;
  // A card that claims the cap while drawing little, or below any base clock, is not well.
  const Telemetry load = benchmark.under_load.value_or(Telemetry{});
  const double limit =
      load.power_limit_w.value_or(gpu.model.device->telemetry.power_limit_w.value_or(0));
  const bool draws_it =
      benchmark.mode == LoadMode::burst || load.power_w.value_or(limit) >= 0.8 * limit;
  return draws_it && *peak >= 0.35 * *benchmark.datasheet;
}

}  // namespace gpucheck
