#include "report/devices.hpp"

#include <array>

#include "base/strings.hpp"

namespace gpucheck {
namespace {

enum class Form { numbers, bytes, yes_no };

struct Line {
  const char* label;
  Form form;
  const char* properties;  ///< Names, separated by spaces.
};

constexpr auto lines = std::to_array<Line>({
    {"L2 cache", Form::bytes, "l2_cache_size"},
    {"Constant memory", Form::bytes, "total_constant_memory"},
    {"Shared memory per block", Form::bytes, "max_shared_memory_per_block"},
    {"Shared memory per block, opt-in", Form::bytes, "max_shared_memory_per_block_optin"},
    {"Shared memory per SM", Form::bytes, "max_shared_memory_per_multiprocessor"},
    {"Registers per block", Form::numbers, "max_registers_per_block"},
    {"Warp size", Form::numbers, "warp_size"},
    {"Threads per SM", Form::numbers, "max_threads_per_multiprocessor"},
    {"Threads per block", Form::numbers, "max_threads_per_block"},
    {"Largest block", Form::numbers, "max_block_dim_x max_block_dim_y max_block_dim_z"},
    {"Largest grid", Form::numbers, "max_grid_dim_x max_grid_dim_y max_grid_dim_z"},
    {"Largest 1D texture", Form::numbers, "maximum_texture1d_width"},
    {"Largest 2D texture", Form::numbers, "maximum_texture2d_width maximum_texture2d_height"},
    {"Largest 3D texture", Form::numbers,
     "maximum_texture3d_width maximum_texture3d_height maximum_texture3d_depth"},
    {"Layered 1D texture, layers", Form::numbers,
     "maximum_texture1d_layered_width maximum_texture1d_layered_layers"},
    {"Layered 2D texture, layers", Form::numbers,
     "maximum_texture2d_layered_width maximum_texture2d_layered_height "
     "maximum_texture2d_layered_layers"},
    {"Largest memory pitch", Form::bytes, "max_pitch"},
    {"Texture alignment", Form::bytes, "texture_alignment"},
    {"Surface alignment", Form::bytes, "surface_alignment"},
    {"Concurrent copy and kernel", Form::yes_no, "gpu_overlap"},
    {"Copy engines", Form::numbers, "async_engine_count"},
    {"Run time limit on kernels", Form::yes_no, "kernel_exec_timeout"},
    {"Maps page-locked host memory", Form::yes_no, "can_map_host_memory"},
    {"ECC", Form::yes_no, "ecc_enabled"},
    {"Unified addressing", Form::yes_no, "unified_addressing"},
    {"Managed memory", Form::yes_no, "managed_memory"},
    {"Compute preemption", Form::yes_no, "compute_preemption_supported"},
    {"Cooperative launch", Form::yes_no, "cooperative_launch"},
    {"Multi-device cooperative launch", Form::yes_no, "cooperative_multi_device_launch"},
    {"PCI domain, bus, device", Form::numbers, "pci_domain_id pci_bus_id pci_device_id"},
});

void write(Page& page, std::string_view label, const std::string& value) {
  page.line({{fmt::format("  {:<33}", label), Ink::dim}, {value}});
}

template <class Value>
void write(Page& page, std::string_view label, const std::optional<Value>& value,
           std::string_view unit = "") {
  if (value) write(page, label, fmt::format("{} {}", *value, unit));
}

void write_property(Page& page, const Device& device, const Line& line) {
  std::vector<std::string> values;
  for (const std::string& name : words(line.properties)) {
    const auto found = device.properties.find(name);
    if (found == device.properties.end()) return;
    const char* answer = found->second != 0 ? "yes" : "no";
    values.push_back(line.form == Form::yes_no ? answer : std::to_string(found->second));
  }
  write(page, line.label, join(values, ", ") + (line.form == Form::bytes ? " bytes" : ""));
}

void write_identity(Page& page, const Device& device) {
  write(page, "Compute capability", device.compute_capability);
  write(page, "Multiprocessors (SMs)", device.sm_count);
  if (const auto cores = device.properties.find("cores_per_multiprocessor");
      cores != device.properties.end() && device.sm_count) {
    write(page, "CUDA cores",
          fmt::format("{} ({} per SM)", cores->second * *device.sm_count, cores->second));
  }
  write(page, "Maximum clock", device.max_clock_mhz, "MHz");
  if (device.memory_bytes) {
    write(page, "Global memory",
          fmt::format("{} MiB ({} bytes)", *device.memory_bytes >> 20, *device.memory_bytes));
  }
  write(page, "Memory clock", device.memory_clock_mhz, "MHz");
  write(page, "Memory bus", device.memory_bus_bits, "bits");
  if (device.integrated)
    write(page, "Integrated, sharing host memory", *device.integrated ? "yes" : "no");
}

void write_state(Page& page, const Device& device) {
  constexpr std::array modes{"default", "exclusive thread", "prohibited", "exclusive process"};
  const auto mode = device.properties.find("compute_mode");
  if (mode != device.properties.end() && static_cast<std::size_t>(mode->second) < modes.size()) {
    write(page, "Compute mode", modes.at(static_cast<std::size_t>(mode->second)));
  }
  write(page, "Driver model", device.driver_model);
  write(page, "UUID", device.uuid);
  write(page, "Power limit", device.telemetry.power_limit_w, "W");
  write(page, "Temperature", device.telemetry.temperature_c, "C");
}

}  // namespace

void write_devices(Page& page, const Facts& facts) {
  write(page, "Driver", facts.driver.version);
  write(page, "Driver's CUDA level", facts.driver.cuda);
  for (const Library& library : facts.libraries) {
    if (library.name == "cudart" && library.loads) write(page, "CUDA runtime", library.version);
  }
  for (std::size_t index = 0; index < facts.devices.size(); ++index) {
    const Device& device = facts.devices[index];
    page.gap();
    page.line(
        {{fmt::format("GPU {}: {}", index, device.name.value_or("not identified")), Ink::bold}});
    write_identity(page, device);
    for (const Line& line : lines) write_property(page, device, line);
    write_state(page, device);
  }
}

}  // namespace gpucheck
