#include "probe/device_properties.hpp"

#include <array>
#include <stdexcept>

#include "gpu/nvidia/pci_address.hpp"
#include "model/vocabulary.hpp"
#include "os/platform.hpp"

namespace gpucheck {
namespace {

struct Property {
  const char* name;
  CUdevice_attribute attribute;
};

constexpr auto properties = std::to_array<Property>({
    {"l2_cache_size", CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
    {"maximum_texture1d_width", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH},
    {"maximum_texture2d_width", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH},
    {"maximum_texture2d_height", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT},
    {"maximum_texture3d_width", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH},
    {"maximum_texture3d_height", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT},
    {"maximum_texture3d_depth", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH},
    {"maximum_texture1d_layered_width", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH},
    {"maximum_texture1d_layered_layers", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS},
    {"maximum_texture2d_layered_width", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH},
    {"maximum_texture2d_layered_height", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT},
    {"maximum_texture2d_layered_layers", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS},
    {"total_constant_memory", CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY},
    {"max_shared_memory_per_block", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK},
    {"max_shared_memory_per_block_optin", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
    {"max_shared_memory_per_multiprocessor",
     CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
    {"max_registers_per_block", CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK},
    {"warp_size", CU_DEVICE_ATTRIBUTE_WARP_SIZE},
    {"max_threads_per_multiprocessor", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
    {"max_threads_per_block", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
    {"max_block_dim_x", CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X},
    {"max_block_dim_y", CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y},
    {"max_block_dim_z", CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z},
    {"max_grid_dim_x", CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X},
    {"max_grid_dim_y", CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y},
    {"max_grid_dim_z", CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z},
    {"max_pitch", CU_DEVICE_ATTRIBUTE_MAX_PITCH},
    {"texture_alignment", CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT},
    {"gpu_overlap", CU_DEVICE_ATTRIBUTE_GPU_OVERLAP},
    {"async_engine_count", CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT},
    {"kernel_exec_timeout", CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT},
    {"can_map_host_memory", CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY},
    {"surface_alignment", CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT},
    {"ecc_enabled", CU_DEVICE_ATTRIBUTE_ECC_ENABLED},
    {"unified_addressing", CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING},
    {"managed_memory", CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY},
    {"compute_preemption_supported", CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED},
    {"cooperative_launch", CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH},
    {"cooperative_multi_device_launch", CU_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH},
    {"pci_domain_id", CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID},
    {"pci_bus_id", CU_DEVICE_ATTRIBUTE_PCI_BUS_ID},
    {"pci_device_id", CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID},
    {"compute_mode", CU_DEVICE_ATTRIBUTE_COMPUTE_MODE},
});

constexpr int most_sms = 10000;
constexpr int highest_major = 99;

}  // namespace

Device read_device(const nvidia::Cuda& cuda, int ordinal) {
  const CUdevice handle = cuda.device(ordinal);
  const auto ask = [&](CUdevice_attribute attribute) { return cuda.attribute(handle, attribute); };
  const auto megahertz = [&](CUdevice_attribute attribute) -> std::optional<int> {
    const int kilohertz = ask(attribute).value_or(0);
    return kilohertz > 0 ? std::optional(kilohertz / 1000) : std::nullopt;
  };

  const int major = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR).value_or(0);
  const int minor = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR).value_or(0);
  const int sms = ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT).value_or(0);
  if (major < 1 || major > highest_major || minor < 0 || minor > 9 || sms < 1 || sms > most_sms) {
    throw std::runtime_error(
        fmt::format("described a GPU of compute capability {}.{} with {} SMs", major, minor, sms));
  }

  Device device;
  device.name = cuda.name(handle);
  device.compute_capability = Version{major, minor};
  device.sm_count = sms;
  device.index = ordinal;
  device.uuid = cuda.uuid(handle);
  device.memory_bytes = cuda.memory_bytes(handle);
  device.max_clock_mhz = megahertz(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  device.memory_clock_mhz = megahertz(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  device.memory_bus_bits = ask(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  if (const auto integrated = ask(CU_DEVICE_ATTRIBUTE_INTEGRATED))
    device.integrated = *integrated != 0;
  if (const auto tcc = os::on_windows ? ask(CU_DEVICE_ATTRIBUTE_TCC_DRIVER) : std::nullopt)
    device.driver_model = to_name(*tcc != 0 ? DriverModel::TCC : DriverModel::WDDM);
  for (const Property& property : properties) {
    if (const auto value = ask(property.attribute)) device.properties[property.name] = *value;
  }
  const auto domain = ask(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID);
  const auto bus = ask(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
  const auto slot = ask(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID);
  if (domain && bus && slot) {
    device.pci_bus_id = nvidia::pci_address(
        static_cast<unsigned>(*domain), static_cast<unsigned>(*bus), static_cast<unsigned>(*slot));
  }
  return device;
}

}  // namespace gpucheck
