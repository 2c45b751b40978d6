#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/packages.hpp"
#include "knowledge/supply.hpp"
#include "model/machine.hpp"
#include "rules/fixes.hpp"
#include "rules/frameworks/neighbours.hpp"
#include "rules/frameworks/supply.hpp"

namespace gpucheck {
namespace {

using Copies = std::vector<InstalledCopy>;

template <class Fits>
const InstalledCopy* first_copy(const Copies& copies, Fits fits) {
  const auto found = std::ranges::find_if(copies, fits);
  return found == copies.end() ? nullptr : &*found;
}

const InstalledCopy* wheel_of_major(const Copies& copies, int major) {
  return first_copy(copies, [&](const InstalledCopy& copy) {
    return copy.wheel && copy.version.major() == major;
  });
}

bool knows_wheels(const FrameworkCheck& check) {
  return check.build != nullptr && check.build->extras && check.kind.wheels != WheelUse::never;
}

/// Of stated copies, the one that a framework without its own gets, or else is offered in vain.
template <class Accepts>
const InstalledCopy* choose_copy(const FrameworkCheck& check, const Copies& copies, int major,
                                 Accepts accepts) {
  // Wheels that it finds by itself come before the system's, and have the same file names.
  const InstalledCopy* wheel = wheel_of_major(copies, major);
  if (wheel != nullptr && knows_wheels(check) && check.kind.wheels != WheelUse::on_request)
    return wheel;
  const InstalledCopy* accepted =
      first_copy(copies, [&](const InstalledCopy& copy) { return accepts(copy.version); });
  return accepted != nullptr || copies.empty() ? accepted : &copies.front();
}

/// Whether a copy that the facts do not list is absent.
bool all_copies_are_known(const Facts& facts) {
  return facts.source == Source::description && facts.python && facts.python->packages_complete;
}

Supply supply_of(const FrameworkCheck& check, const InstalledCopy* copy, const Copies& copies,
                 bool surely_gets_it) {
  if (copy == nullptr) return {};
  Supply supply{copy->version};
  if (copy->wheel) supply.evidence = {"that is the version of NVIDIA's wheels in the package list"};
  // A paste may leave out wheels that would serve, or a system CUDA that would.
  const Facts& facts = check.facts;
  const bool wheels_unlisted = facts.source == Source::paste && knows_wheels(check) &&
                               !(facts.python && facts.python->packages_complete);
  if (!surely_gets_it && facts.source != Source::probe && !all_copies_are_known(facts) &&
      (copies.front().wheel || wheels_unlisted))
    supply.certainty = Certainty::doubtful;
  return supply;
}

void report_unknown(FrameworkCheck& check, bool cuda, bool cudnn) {
  if ((cuda || cudnn) && all_copies_are_known(check.facts))
    return check.findings.add(absent_libraries(check, cuda));
  const std::string& name = check.consumer.name;
  if (cudnn) check.findings.skip("cuDNN for " + name, "no cuDNN version is known");
  if (cuda) check.findings.skip("CUDA for " + name, "no CUDA version is known");
}

Supplies borrowed_supplies(FrameworkCheck& check, const Copies& cudas, const Copies& cudnns) {
  const Consumer& needs = check.consumer;
  const InstalledCopy* cuda = choose_copy(check, cudas, needs.cuda->major(),
                                          [&](const Version& v) { return check.accepts_cuda(v); });
  Supplies supplies{supply_of(check, cuda, cudas, false)};
  bool from_wheels = cuda != nullptr && cuda->wheel;
  bool lacks_cudnn = false;
  const auto fit = [&] {
    return (!supplies.cuda.version || check.accepts_cuda(*supplies.cuda.version)) &&
           (!supplies.cudnn.version || check.accepts_cudnn(*supplies.cudnn.version));
  };
  if (needs.cudnn && check.kind.cudnn_rule != CudnnRule::none) {
    const InstalledCopy* cudnn =
        choose_copy(check, cudnns, needs.cudnn->major(),
                    [&](const Version& v) { return check.accepts_cudnn(v); });
    supplies.cudnn =
        supply_of(check, cudnn, cudnns,
                  knows_wheels(check) && cudnn == wheel_of_major(cudnns, needs.cudnn->major()));
    from_wheels = from_wheels || (cudnn != nullptr && cudnn->wheel);
    // What the system lacks, an imported torch can supply.
    const auto torch =
        check.kind.wheels == WheelUse::on_request && !fit() ? lending_torch(check) : std::nullopt;
    if (torch && check.accepts_cuda(*torch->cuda)) {
      supplies = {{torch->cuda}, {torch->cudnn}};
      from_wheels = true;
    }
    lacks_cudnn = !supplies.cudnn.version;
  }
  report_unknown(check, !supplies.cuda.version, lacks_cudnn);
  if (const auto& version = supplies.cuda.version; version && check.accepts_cuda(*version))
    check.outlook.cuda = version->first(2);
  if (const auto& version = supplies.cudnn.version; version && check.accepts_cudnn(*version))
    check.outlook.cudnn = version;
  if (from_wheels && fit()) supplies.preloading = ways_to_preload(check);
  return supplies;
}

Supply own_cudnn(const FrameworkCheck& check, const Copies& copies) {
  const Version& wanted = *check.consumer.cudnn;
  const bool conda = check.framework.installer == Installer::conda;
  Supply supply{check.bundles() && !conda ? check.consumer.cudnn : std::nullopt};
  // Installed together, the extras get the release that torch pins.
  if (const FrameworkBuild* torch = torch_with_cudnn_wheel(check.facts, check.tables, check.kind);
      torch != nullptr && check.facts.source == Source::description && !check.bundles() &&
      torch->cuda.major() == check.consumer.cuda->major())
    supply = {torch->cudnn, Certainty::by_table, {"that is the release that torch pins"}};
  // Before cuDNN 8.5 there were no wheels, and until torch 2.2 only PyPI's builds used them.
  if (!conda && !is_windows(check.facts) && (!check.framework.tag || wanted >= Version{8, 9})) {
    const InstalledCopy* wheel = wheel_of_major(copies, wanted.major());
    const InstalledCopy* any = check.bundles() && wanted.major() >= 9
                                   ? find_by(copies, true, &InstalledCopy::wheel)
                                   : nullptr;
    if (wheel != nullptr || any != nullptr)
      supply = supply_of(check, wheel != nullptr ? wheel : any, copies, wheel != nullptr);
  }
  // The loader prefers the search path to the RUNPATH of a bundled cuDNN.
  const InstalledCopy* ahead = first_copy(copies, [&](const InstalledCopy& copy) {
    return !copy.wheel && copy.path && copy.version.major() == wanted.major() &&
           !is_windows(check.facts) && on_search_path(check.facts, folder_of(*copy.path));
  });
  if (ahead == nullptr || (supply.version && !check.accepts_cudnn(*supply.version))) return supply;
  return {ahead->version,
          Certainty::by_table,
          {fmt::format("loads {}, on {}", *ahead->path, search_path_name(check.facts))},
          stop_searching({folder_of(*ahead->path)})};
}

std::optional<Diagnosis> check_borrowed_file(const FrameworkCheck& check, const Copies& copies) {
  const CudnnDefect* defect = check.tables.cuda.cudnn_defect(check.outlook.cudnn);
  if (defect == nullptr || !defect->borrows_from || is_windows(check.facts)) return std::nullopt;
  const InstalledCopy* lender = first_copy(copies, [&](const InstalledCopy& copy) {
    return !copy.wheel && copy.version.major() == defect->version.major() &&
           copy.version >= *defect->borrows_from;
  });
  if (lender == nullptr) return std::nullopt;
  const PackageSpec fixed{.name = wheel_name(*cuda_library("cudnn"), check.consumer.cuda->major()),
                          .at_least = defect->fixed_in,
                          .below = Version{defect->version.major() + 1}};
  return Diagnosis{
      Code::cudnn_mixed,
      Severity::error,
      check.consumer.subject,
      fmt::format("{} brings cuDNN {}, which will take one library from the system's {}",
                  check.consumer.name, *check.outlook.cudnn, lender->version),
      {fmt::format("the {} wheel {}", defect->version, defect->effect)},
      {Install{{fixed}}}};
}

}  // namespace

Supplies supplies_from_versions(FrameworkCheck& check) {
  if (!check.consumer.cuda) return {};
  const Copies cudas = installed_copies(check.facts, Component::cuda);
  const Copies cudnns = installed_copies(check.facts, Component::cudnn);
  if (!check.has_own_libraries()) return borrowed_supplies(check, cudas, cudnns);

  Supplies supplies;
  if (check.consumer.cudnn) supplies.cudnn = own_cudnn(check, cudnns);
  check.outlook.cuda = check.consumer.cuda;
  check.outlook.cudnn = supplies.cudnn.version;
  if (check.outlook.cudnn && check.accepts_cudnn(*check.outlook.cudnn))
    check.findings.add_if(check_borrowed_file(check, cudnns));
  const bool system_serves = first_copy(cudas,
                                        [&](const InstalledCopy& copy) {
                                          return !copy.wheel && check.accepts_cuda(copy.version);
                                        }) != nullptr &&
                             first_copy(cudnns, [&](const InstalledCopy& copy) {
                               return !copy.wheel && check.accepts_cudnn(copy.version);
                             }) != nullptr;
  if (check.framework.with_wheels == true && !system_serves)
    supplies.preloading = ways_to_preload(check);
  return supplies;
}

}  // namespace gpucheck
