#include "input/tool_output.hpp"

#include <array>
#include <utility>

#include "base/strings.hpp"
#include "input/formats.hpp"
#include "input/merge.hpp"
#include "input/snapshots.hpp"

namespace gpucheck {
namespace {

using Reader = std::vector<Facts> (*)(const SearchableText&);

// The readers that identify a GPU best come first, so that the others find it.
constexpr std::array gpu_listers{read_smi_query, read_smi_table, read_smi_list};
// These need their lines to follow each other, so they too get one source at a time.
constexpr auto block_readers = std::to_array<Reader>({read_device_query, read_collect_env});
constexpr auto line_readers =
    std::to_array<Reader>({read_nvcc, read_framework_logs, read_package_list, read_system_lines});

struct Blocks {
  std::array<Machines, gpu_listers.size()> machines;
  std::vector<Facts> others;

  void read(const SearchableText& text, const std::string& source) {
    for (std::size_t index = 0; index < gpu_listers.size(); ++index) {
      gpu_listers.at(index)(
          text, [&](Facts&& facts) { machines.at(index).add(source, std::move(facts)); });
    }
    for (const Reader reader : block_readers) append(others, reader(text));
  }
};

/// The lines of each source. None if there is only one.
std::vector<std::vector<std::size_t>> lines_by_source(const Log& log) {
  if (log.sources.size() < 2) return {};
  std::vector<std::vector<std::size_t>> lines(log.sources.size());
  for (std::size_t index = 0; index < log.size(); ++index)
    lines.at(static_cast<std::size_t>(log[index].source)).push_back(index);
  const auto used = static_cast<std::size_t>(
      std::ranges::count_if(lines, [](const auto& own) { return !own.empty(); }));
  return used > 1 ? lines : decltype(lines)();
}

/// False if there is only one source.
bool read_sources_apart(const Log& log, Blocks& blocks) {
  const auto sources = lines_by_source(log);
  for (std::size_t source = 0; source < sources.size(); ++source) {
    std::string own;
    for (const std::size_t index : sources[source]) (own += log[index].text) += '\n';
    if (!own.empty()) blocks.read(SearchableText(own), log.sources[source]);
  }
  return !sources.empty();
}

}  // namespace

bool read_tool_output(const Log& log, const Tables& tables, Facts& facts,
                      const std::function<void(const SearchableText&)>& also) {
  bool recognised = false;
  const auto add = [&](const std::vector<Facts>& parts) {
    for (const Facts& part : parts) merge_facts(facts, part);
    recognised = recognised || !parts.empty();
  };
  Blocks blocks;
  // First, so that a source's copy and the whole text's are never in memory together.
  const bool apart = read_sources_apart(log, blocks);
  const SearchableText text(log.text());
  auto other_work = std::async(launch_for(log), also, std::cref(text));
  if (!apart) blocks.read(text, "");
  for (Machines& machines : blocks.machines) add(machines.finish());
  add(blocks.others);
  for (const Reader reader : line_readers) add(reader(text));
  // A GPU that is known only by its compute capability must meet one whose capability is known.
  for (Device& device : facts.devices) {
    if (device.compute_capability || !device.name) continue;
    device.compute_capability = look_up_gpu(tables.gpu_names, *device.name).compute_capability;
  }
  add(read_tensor_core_gemm(text));
  other_work.get();
  return recognised;
}

}  // namespace gpucheck
