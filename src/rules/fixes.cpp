#include "rules/fixes.hpp"

#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/support.hpp"
#include "model/library_names.hpp"

namespace gpucheck {

bool can_stop_searching(const Facts& facts, const std::string& folder) {
  if (is_windows(facts)) return false;  // Programs are found along the same PATH.
  const auto is_in = [](const Library& library, const std::string& place) {
    return library.path && same_folder(folder_of(*library.path), place);
  };
  // Another fix may take a folder with a damaged file off the path too.
  const auto stays = [&](const Library& copy) {
    return copy.path && !is_in(copy, folder) &&
           std::ranges::none_of(facts.libraries, [&](const Library& neighbour) {
             return neighbour.defect && is_in(neighbour, folder_of(*copy.path));
           });
  };
  const auto would_be_lost = [&](const Library& library) {
    return is_in(library, folder) && !library.defect && is_driver_library(*library.path) &&
           std::ranges::none_of(facts.libraries, [&](const Library& copy) {
             return copy.name == library.name && stays(copy);
           });
  };
  return on_search_path(facts, folder) && std::ranges::none_of(facts.libraries, would_be_lost);
}

Action show_driver_log(const Facts& facts) {
  if (is_windows(facts)) return Advice{"look for nvlddmkm in the Event Viewer's System log"};
  return Script{"sudo dmesg | grep -E 'NVRM|Xid'"};
}

Steps read_driver_log(const Facts& facts, const std::string& why) {
  return {Advice{why}, show_driver_log(facts)};
}

Steps upgrade_driver(const Facts& facts, const CudaTables& tables, const Version& cuda) {
  if (is_jetson(facts, tables)) {
    return {Advice{fmt::format("upgrade to a JetPack with CUDA {}: it holds the driver", cuda)}};
  }
  const auto minimum = tables.minimum_driver(cuda, has_windows_driver(facts));
  std::optional<int> last;
  for (const Architecture* row : architectures_of(facts, tables)) {
    // No driver makes a GPU run a CUDA that has dropped it.
    if (row->dropped_by(cuda)) return {};
    if (row->last_driver_branch && (!last || row->last_driver_branch < last))
      last = row->last_driver_branch;
  }
  if (minimum && last && minimum->major() > *last) return {};

  std::string wanted = minimum ? fmt::format("{} or newer", *minimum)
                               : fmt::format("one that supports CUDA {}", cuda.first(2));
  if (last) wanted += fmt::format(" (branch {} is the last for this GPU)", *last);
  if (has_windows_driver(facts)) return {Advice{"upgrade the Windows NVIDIA driver to " + wanted}};
  if (facts.host.container == true)
    return {Advice{"upgrade the host's NVIDIA driver to " + wanted}};
  Steps fix{Advice{"upgrade the NVIDIA driver to " + wanted + ", then reboot"}};
  if (facts.host.distribution.value_or("").starts_with("Ubuntu")) {
    fix.emplace_back(Run{{"ubuntu-drivers", "install"}, true});
  }
  return fix;
}

}  // namespace gpucheck
