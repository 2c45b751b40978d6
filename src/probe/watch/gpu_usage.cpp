#include "probe/watch/gpu_usage.hpp"

#include "base/strings.hpp"
#include "model/library_names.hpp"
#include "os/platform.hpp"

namespace gpucheck {
namespace {

struct Share {
  bool present = false;
  bool alone = false;
  std::optional<std::int64_t> memory;
};

Share share_of(const GpuSample& gpu, const std::map<int, GpuTraces>& ours, bool ids_match) {
  // Under other ids, its processes can only be counted against ours that have this GPU mapped.
  const auto holders = static_cast<std::size_t>(std::ranges::count_if(ours, [&](const auto& entry) {
    return entry.second.context && entry.second.minors.contains(gpu.minor.value_or(-1));
  }));
  Share share;
  std::size_t counted = 0;
  for (const auto& [pid, memory] : gpu.processes) {
    const auto own = ours.find(pid);
    if (ids_match ? own == ours.end() || !own->second.driver : gpu.processes.size() > holders)
      continue;
    ++counted;
    if (memory) share.memory = share.memory.value_or(0) + *memory;
  }
  share.present = ids_match ? counted > 0 : holders > 0 && !gpu.processes.empty();
  share.alone = counted == gpu.processes.size();
  return share;
}

}  // namespace

GpuTraces gpu_traces(const std::vector<std::string>& mapped_files) {
  constexpr std::string_view node = "/dev/nvidia";
  GpuTraces traces;
  for (const std::string& path : mapped_files) {
    if (path == "/dev/kfd" || path.starts_with("/dev/dri/")) traces.other_maker = true;
    if (os::on_windows && lower(path).ends_with("/directml.dll")) traces.other_maker = true;
    if (!path.starts_with(node)) {
      const bool may_be_driver = os::on_windows || contains(path, "/libcuda");
      traces.driver = traces.driver || (may_be_driver && library_stem(path) == "cuda");
      continue;
    }
    traces.driver = true;
    // cuInit opens this device, but only a context maps it.
    if (path == "/dev/nvidia-uvm") traces.context = true;
    const auto number = parse_integer(path.substr(node.size()));
    if (number) traces.minors.insert(static_cast<int>(*number));
  }
  return traces;
}

bool GpuUsage::add(const std::vector<GpuSample>& gpus, const std::map<int, GpuTraces>& ours) {
  const bool ids_match = std::ranges::any_of(ours, [&](const auto& entry) {
    return entry.second.driver && std::ranges::any_of(gpus, [&](const GpuSample& gpu) {
             return gpu.processes.contains(entry.first);
           });
  });
  bool any = false;
  for (std::size_t index = 0; index < gpus.size(); ++index) {
    const GpuSample& gpu = gpus[index];
    const Share share = share_of(gpu, ours, ids_match);
    if (!share.present) continue;
    any = true;
    Total& total = totals_[index];
    total.use.name = gpu.name;
    total.use.pci_bus_id = gpu.pci_bus_id;
    total.use.peak_memory_bytes = std::max(total.use.peak_memory_bytes, share.memory);
    if (!share.alone || !gpu.utilization_percent) continue;
    total.utilization += *gpu.utilization_percent;
    total.use.utilization_percent = total.utilization / static_cast<double>(++total.samples);
  }
  return any;
}

std::vector<GpuUse> GpuUsage::uses() const {
  std::vector<GpuUse> all;
  all.reserve(totals_.size());
  for (const auto& entry : totals_) all.push_back(entry.second.use);
  return all;
}

}  // namespace gpucheck
