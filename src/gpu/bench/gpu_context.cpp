#include "gpu/bench/gpu_context.hpp"

#include <algorithm>

#include "gpu/bench/modules.hpp"

namespace gpucheck::bench {

GpuContext::GpuContext(const os::SharedLibrary& driver, int ordinal)
    : api_(driver),
      context_(api_, ordinal),
      module_(load_portable_module(api_)),
      flag_(api_, sizeof(std::uint32_t)),
      grid_{.blocks = static_cast<unsigned>(sm_count()) * 24, .threads = 256} {}

void GpuContext::watch(const std::string& uuid) {
  try {
    if (nvml_.emplace().init() == 0) gpu_ = nvml_->gpu_with_uuid(uuid);
  } catch (const os::LoadError&) {
    gpu_ = nullptr;  // The figures stand without it.
  }
}

std::optional<Telemetry> GpuContext::telemetry(bool whole) const {
  if (gpu_ == nullptr) return std::nullopt;
  return whole ? nvml_->read_telemetry(gpu_) : nvml_->read_load(gpu_);
}

bool GpuContext::listen_for_xids() {
  if (gpu_ != nullptr) xids_ = nvml_->listen_for_xids(gpu_);
  return xids_ != nullptr;
}

std::vector<int> GpuContext::new_xids(unsigned wait_ms) const {
  constexpr std::size_t most = 100;  // A failing GPU can raise them without end.
  std::vector<int> xids;
  while (xids_ != nullptr && xids.size() < most) {
    const auto xid = nvml_->next_xid(xids_, xids.empty() ? wait_ms : 0);
    if (!xid) break;
    xids.push_back(*xid);
  }
  return xids;
}

std::optional<int> GpuContext::distance_to(const GpuContext& other) const {
  if (gpu_ == nullptr || other.gpu_ == nullptr) return std::nullopt;
  return nvml_->distance(gpu_, other.gpu_);
}

std::size_t GpuContext::free_bytes() const {
  const std::size_t free = context_.free_bytes();
  return std::min(free, unused_bytes.value_or(free));
}

// An integrated GPU's memory is the system's.
std::size_t GpuContext::spare_bytes() const { return free_bytes() / 10 * (integrated() ? 4 : 8); }

}  // namespace gpucheck::bench
