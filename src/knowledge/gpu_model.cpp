#include "knowledge/gpu_model.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/strings.hpp"
#include "knowledge/gpu_names.hpp"

namespace gpucheck {
namespace {

using Words = std::vector<std::string>;

constexpr double gibibyte = 1 << 30;
// Orin modules differ in little but their clock, and by as little as this.
constexpr double same_clock = 0.018;
constexpr double most_laptop_watts = 115;
constexpr int slot_watts = 75;

/// The name without what varies between drivers and MIG profiles.
Words plain_name(std::string_view name) {
  Words result = gpu_name_words(name);
  result.erase(std::ranges::find(result, "mig"), result.end());
  std::erase(result, "nvidia");
  std::erase(result, "nvgpu");
  return result;
}

bool is_anonymous(const Words& name) { return name.empty() || name == Words{"graphics", "device"}; }

bool has_capability(const RateClass& rates, const Version& capability) {
  // Thor was numbered 10.1 before CUDA 13.
  return rates.compute_capability == (capability == Version{10, 1} ? Version{11, 0} : capability);
}

bool is_named(const Datasheet& sheet, const Words& name) {
  return plain_name(sheet.product) == name ||
         std::ranges::any_of(sheet.names, [&](const auto& own) { return plain_name(own) == name; });
}

/// Other products share some PCI ids (A2 and A16, and virtual GPUs), so the name must not object.
bool has_pci_id(const Datasheet& sheet, const Device& device, const Words& name) {
  if (!device.pci_device_id || !includes(sheet.pci_ids, *device.pci_device_id)) return false;
  if (is_anonymous(name) || device.name->ends_with("...")) return true;
  const Words product = plain_name(sheet.product);
  const auto model = std::ranges::find_if(product, has_digit);
  const std::string& last = name.back();
  const bool virtual_gpu = includes(name, "grid") ||
                           (last.size() > 1 && parse_integer(last.substr(0, last.size() - 1)) &&
                            contains("abcq", last.substr(last.size() - 1)));
  return model != product.end() && includes(name, *model) && !virtual_gpu;
}

bool has_memory_of(const Datasheet& sheet, const Device& device) {
  if (!device.memory_bytes || sheet.memory_gb.empty()) return true;
  return std::ranges::any_of(sheet.memory_gb, [&](int size) {
    const double ratio = static_cast<double>(*device.memory_bytes) / gibibyte / size;
    return ratio > 0.78 && ratio < 1.12;
  });
}

/// Up to Turing a laptop part has the desktop part's name, but another PCI id and far less power.
bool is_laptop_namesake(const Datasheet& sheet, const RateClass& rates, const Device& device) {
  if (sheet.segment != "geforce" || rates.compute_capability >= Version{8}) return false;
  if (device.pci_device_id && !sheet.pci_ids.empty())
    return !includes(sheet.pci_ids, *device.pci_device_id);
  const auto watts = device.telemetry.default_power_limit_w;
  return watts && *watts < 0.7 * sheet.power_w.value_or(0);
}

bool fits(const Datasheet& sheet, const RateClass& rates, const GpuModel& model) {
  const Device& device = *model.device;
  if (device.compute_capability && !has_capability(rates, *device.compute_capability)) return false;
  if (model.mig) return device.sm_count && sheet.sm_count && device.sm_count <= sheet.sm_count;
  if (device.sm_count && sheet.sm_count && device.sm_count != sheet.sm_count) return false;
  if (is_laptop_namesake(sheet, rates, device)) return false;
  // A module with no PCI id shares its name with its whole family.
  if (sheet.segment != "embedded" || !sheet.pci_ids.empty()) return true;
  return device.sm_count && device.max_clock_mhz && sheet.clock_mhz &&
         std::abs(1.0 * *device.max_clock_mhz / *sheet.clock_mhz - 1) < same_clock &&
         has_memory_of(sheet, device);
}

const Datasheet* find_sheet(const GpuModel& model, const Words& name,
                            const DatasheetTables& tables) {
  const Datasheet* by_pci_id = nullptr;
  const Datasheet* by_name = nullptr;
  for (const Datasheet& sheet : tables.gpus) {
    if (!fits(sheet, *tables.rate_class(sheet.rate_class), model)) continue;
    if (has_pci_id(sheet, *model.device, name)) by_pci_id = &sheet;
    // The last row wins, so that a user's own row outranks a built-in one.
    const bool identifiable = !is_anonymous(name) || model.device->compute_capability;
    if (identifiable && is_named(sheet, name)) by_name = &sheet;
  }
  return by_name != nullptr ? by_name : by_pci_id;
}

const RateClass* find_rates(const Device& device, const Words& name,
                            const DatasheetTables& tables) {
  if (!device.compute_capability) return nullptr;
  const auto in_name = [&](const std::string& phrase) {
    return std::ranges::all_of(words(phrase),
                               [&](const auto& word) { return includes(name, word); });
  };
  const RateClass* usual = nullptr;
  bool varies = false;
  for (const RateClass& rates : tables.rates) {
    if (!has_capability(rates, *device.compute_capability)) continue;
    if (std::ranges::any_of(rates.name_words, in_name)) return &rates;
    if (rates.name_words.empty()) usual = &rates;
    varies = varies || !rates.name_words.empty();
  }
  return varies && is_anonymous(name) ? nullptr : usual;
}

std::optional<double> figure(const std::map<std::string, double>& figures, const std::string& key) {
  const auto found = figures.find(key);
  return found == figures.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> peak(std::optional<int> sms, std::optional<double> ops, double mhz) {
  if (!ops || sms.value_or(0) <= 0 || mhz < 1) return std::nullopt;
  return *sms * *ops * mhz / 1e6;
}

}  // namespace

GpuModel identify(const Device& device, const DatasheetTables& tables) {
  const std::string full_name = device.name.value_or("");
  const Words name = plain_name(full_name);
  GpuModel model{.device = &device, .mig = device.mig == true || contains(full_name, " MIG ")};
  model.sheet = find_sheet(model, name, tables);
  model.rates = model.sheet != nullptr ? tables.rate_class(model.sheet->rate_class)
                                       : find_rates(device, name, tables);
  model.embedded = device.integrated == true || includes(name, "orin") ||
                   includes(name, "xavier") || includes(name, "tegra") || includes(name, "thor") ||
                   device.compute_capability == Version{8, 7} ||
                   (model.sheet != nullptr && model.sheet->segment == "embedded");
  return model;
}

bool may_be_laptop(const GpuModel& model) {
  if (model.sheet != nullptr) return false;
  const Device& device = *model.device;
  const std::string name = lower(device.name.value_or(""));
  if (contains(name, "workstation") || contains(name, "tesla")) return false;
  for (const char* sign : {"laptop", "mobile", "max-q", " mx", "rtx 2050"}) {
    if (contains(name, sign)) return true;
  }
  // Up to Turing a laptop part has the desktop part's name, and a cut name may have lost the word.
  const bool unmarked =
      name.ends_with("...") || device.compute_capability.value_or(Version{8}) < Version{8};
  return unmarked && device.telemetry.default_power_limit_w.value_or(0) <= most_laptop_watts;
}

bool GpuModel::slot_powered() const {
  return sheet != nullptr && sheet->power_w && *sheet->power_w <= slot_watts;
}

std::optional<int> GpuModel::sm_count() const {
  return device->sm_count || sheet == nullptr ? device->sm_count : sheet->sm_count;
}

std::optional<double> GpuModel::ops_per_clock(const std::string& precision) const {
  return rates == nullptr ? std::nullopt : figure(rates->ops, precision);
}

std::optional<int> GpuModel::rated_clock(const std::string& precision) const {
  if (sheet == nullptr) return device->max_clock_mhz;
  const bool tensor_clock = sheet->tensor_clock_mhz && precision != "fp32" && precision != "fp64";
  return tensor_clock ? sheet->tensor_clock_mhz : sheet->clock_mhz;
}

std::optional<double> GpuModel::whole_dense(const std::string& precision) const {
  if (sheet == nullptr) return std::nullopt;
  if (const auto published = figure(sheet->dense, precision)) return published;
  return peak(sheet->sm_count, ops_per_clock(precision), rated_clock(precision).value_or(0));
}

std::optional<double> GpuModel::dense(const std::string& precision) const {
  if (sheet == nullptr) return peak_at(precision, device->max_clock_mhz.value_or(0));
  const auto whole = whole_dense(precision);
  if (!whole || !mig) return whole;
  if (*device->sm_count <= 0) return std::nullopt;
  return *whole * *device->sm_count / *sheet->sm_count;
}

std::optional<double> GpuModel::peak_at(const std::string& precision, double mhz) const {
  return peak(sm_count(), ops_per_clock(precision), mhz);
}

std::optional<double> GpuModel::listed_bandwidth() const {
  // A card sold with another memory size has another bus, and a slice has only part of one.
  if (sheet == nullptr || mig || !has_memory_of(*sheet, *device)) return std::nullopt;
  return sheet->bandwidth_gbs;
}

std::optional<double> GpuModel::computed_bandwidth() const {
  const int mhz = device->memory_clock_mhz.value_or(0);
  const int bits = device->memory_bus_bits.value_or(0);
  // Tegra reports a clock and a width that are not its memory's.
  if (embedded || mig || mhz <= 0 || bits <= 0) return std::nullopt;
  return 2.0 * mhz * bits / 8 / 1000;
}

}  // namespace gpucheck
