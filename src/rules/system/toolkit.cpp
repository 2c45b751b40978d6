#include "rules/system/toolkit.hpp"

#include "base/strings.hpp"
#include "knowledge/support.hpp"
#include "rules/fixes.hpp"
#include "rules/software/consumer.hpp"

namespace gpucheck {
namespace {

struct ToolkitCheck {
  const Facts& facts;
  const CudaTables& tables;
  const Toolkit& toolkit;
  /// Frameworks are judged by what they load, so beside one the toolkit is only for building.
  Severity severity;
};

std::vector<std::string> toolkit_evidence(const ToolkitCheck& check) {
  std::vector<std::string> evidence;
  if (check.toolkit.nvcc) evidence.push_back("nvcc on PATH is " + *check.toolkit.nvcc);
  if (check.severity != Severity::error) {
    evidence.emplace_back("this affects only what is built with or linked to this toolkit");
  }
  return evidence;
}

Steps switch_to_installed_toolkit(const ToolkitCheck& check) {
  for (const Toolkit& other : check.facts.toolkits) {
    if (other.active || !other.nvcc || !other.path ||
        !cuda_suits(check.facts, check.tables, other.version))
      continue;
    return {SetVariable{is_windows(check.facts) ? "CUDA_PATH" : "CUDA_HOME", other.path},
            EditPath{.list = PathList::programs, .add = {*other.path + "/bin"}}};
  }
  return {};
}

void check_toolkit_against_driver(const ToolkitCheck& check, Findings& findings) {
  const Facts& facts = check.facts;
  const Version& cuda = check.toolkit.version;
  const auto level = driver_cuda(facts, check.tables);
  Consumer programs{the_toolkit(), "the toolkit", cuda};
  programs.other_build = switch_to_installed_toolkit(check);
  if (programs.other_build.empty() && level)
    programs.other_build = {
        Advice{fmt::format("use CUDA {} or older", check.tables.release_within(*level))}};
  if (auto fault = check_driver_for(programs, facts, check.tables)) {
    if (fault->severity == Severity::error) {
      fault->severity = check.severity;
      fault->title = fmt::format("{} cannot run programs built with CUDA {}",
                                 describe_driver(facts, check.tables), cuda.first(2));
      fault->evidence = toolkit_evidence(check);
    }
    findings.add(std::move(*fault));
  } else if (level && level->surely_older_than(cuda) && facts.source != Source::probe &&
             facts.frameworks.empty() && facts.messages.empty()) {
    findings.add({Code::ptx_too_new,
                  Severity::info,
                  the_toolkit(),
                  fmt::format("CUDA {} runs on {}, but its PTX does not", cuda.first(2),
                              describe_driver(facts, check.tables)),
                  {"minor-version compatibility covers machine code only"},
                  {Advice{"build machine code for your GPU, as nvcc -arch=native does"}}});
  }
}

// PyTorch's extensions are compiled on the spot. Other frameworks only load the toolkit's
// libraries.
bool may_be_built_with(const ToolkitCheck& check) {
  const Facts& facts = check.facts;
  return facts.frameworks.empty() || !facts.messages.empty() ||
         includes_by(facts.frameworks, "torch", &Framework::name);
}

void check_toolkit_against_gpu(const ToolkitCheck& check, const Device& gpu, Findings& findings) {
  const Version& capability = *gpu.compute_capability;
  const Version cuda = check.toolkit.version.first(2);
  const Architecture* own = check.tables.architecture(capability);
  if (own == nullptr || own->supported_by(cuda)) return;

  Diagnosis fault{Code::toolkit_gpu_unsupported,
                  check.severity,
                  the_toolkit(),
                  "",
                  toolkit_evidence(check),
                  switch_to_installed_toolkit(check),
                  {.needed = own->dropped_by(cuda) ? own->last_cuda : own->first_cuda,
                   .found = cuda,
                   .device = position_of(gpu, check.facts)}};
  if (own->dropped_by(cuda)) {
    fault.title = fmt::format("CUDA {} has dropped {}; {} is the last for it", cuda, describe(gpu),
                              *own->last_cuda);
    fault.fix.otherwise({Advice{fmt::format("install CUDA {}", *own->last_cuda)}});
    return findings.add(std::move(fault));
  }
  fault.title = fmt::format("CUDA {} cannot compile for {}, which needs {} or newer", cuda,
                            describe(gpu), own->first_cuda);
  fault.fix.otherwise({Advice{fmt::format("install CUDA {} or newer", own->first_cuda)}});
  fault.severity = std::max(fault.severity, severity_by(own->unverified, "first_cuda"));
  const Version target = newest_target(capability, cuda, check.tables);
  if (!own->tegra && target != capability && target.major() == capability.major()) {
    fault.severity = may_be_built_with(check) ? Severity::warning : Severity::info;
    fault.fix.otherwise({Advice{fmt::format("build for {}, whose code runs on this GPU", target)}});
  }
  findings.add(std::move(fault));
}

struct CompilerLimit {
  int actual;
  std::optional<int> newest;
  bool verified = true;
  std::optional<int> oldest;
};

// People state MSVC as a year (2022), _MSC_VER (1940), cl (19.40), toolset (14.40) or IDE (17.10).
CompilerLimit msvc_limit(const Version& version, const Toolkit& toolkit,
                         const CudaRelease* release) {
  static const std::map<int, std::pair<int, int>> ide_year_and_first{
      {15, {2017, 1910}}, {16, {2019, 1920}}, {17, {2022, 1930}}, {18, {2026, 1950}}};
  const int major = version.major();
  const int minor = std::min(version.minor(), 99);
  int year = major >= 2000 ? major : 0;
  int msc = major >= 1900 && major < 2000 ? major : 0;
  if (major == 19 && version.size() > 1) msc = 1900 + minor;
  // Toolset 14.3 is short for 14.30.
  if (major == 14 && version.size() > 1) msc = 1900 + (minor < 10 ? 10 * minor : minor);
  for (const auto& [ide, known] : ide_year_and_first) {
    if (ide == major) msc = known.second + (ide == 17 ? minor : 0);
    if (msc >= known.second) year = known.first;
  }
  if (msc != 0 && toolkit.max_msc_ver) return {msc, toolkit.max_msc_ver, true, toolkit.min_msc_ver};
  if (release == nullptr) return {major};
  if (msc != 0 && release->max_msc_ver)
    return {msc, release->max_msc_ver, true, release->min_msc_ver};
  return {year, release->max_visual_studio, !includes(release->unverified, "max_visual_studio")};
}

CompilerLimit limit_for(const ToolkitCheck& check, const Compiler& compiler) {
  const bool gcc = compiler.name == "gcc";
  const int major = compiler.version.major();
  const Version& cuda = check.toolkit.version;
  const CudaRelease* release = cuda.size() < 2 ? nullptr : check.tables.release(cuda);
  if (compiler.name == "msvc") return msvc_limit(compiler.version, check.toolkit, release);
  if (const auto own = gcc ? check.toolkit.max_gcc : check.toolkit.max_clang) return {major, own};
  if (release == nullptr) return {major};
  return {major, gcc ? release->max_gcc : release->max_clang,
          !includes(release->unverified, gcc ? "max_gcc" : "max_clang")};
}

void check_compiler(const ToolkitCheck& check, Findings& findings) {
  const Facts& facts = check.facts;
  const auto& compiler = facts.host.compiler;
  // Debian's nvcc is a wrapper that picks a compiler of its own.
  if (!compiler || check.toolkit.nvcc == "/usr/bin/nvcc") return;
  if (contains(variable(facts, "NVCC_PREPEND_FLAGS").value_or("") +
                   variable(facts, "NVCC_APPEND_FLAGS").value_or(""),
               "allow-unsupported-compiler")) {
    return;
  }
  const Version cuda = check.toolkit.version.first(2);
  const CompilerLimit limit = limit_for(check, *compiler);
  if (!limit.newest) {
    findings.skip("host compiler",
                  fmt::format("CUDA {}'s limit for {} is not known", cuda, compiler->name));
    return;
  }
  const bool too_old = limit.actual < limit.oldest;
  if (!too_old && limit.actual <= *limit.newest) return;

  // Found on a machine rather than asked about, it may never be used for CUDA.
  const bool decisive = limit.verified && facts.source == Source::description;
  Diagnosis fault{Code::compiler_unsupported,
                  decisive ? check.severity : Severity::warning,
                  the_toolkit(),
                  fmt::format("nvcc {} rejects {} {}; it accepts {} {}", cuda, compiler->name,
                              compiler->version, too_old ? "from" : "up to",
                              too_old ? *limit.oldest : *limit.newest),
                  {"this stops builds only; what is already built runs"}};
  if (compiler->path) fault.evidence.push_back("the host compiler is " + *compiler->path);
  if (too_old) {
    fault.fix = {Advice{"install a newer Visual Studio, or its Build Tools"}};
  } else if (compiler->name == "msvc") {
    fault.fix = {
        Advice{"install an older MSVC toolset or a newer CUDA, or pass nvcc "
               "-allow-unsupported-compiler at your own risk"}};
  } else {
    const std::string program =
        fmt::format("{}-{}", compiler->name == "gcc" ? "g++" : "clang++", *limit.newest);
    fault.fix = {Advice{fmt::format("install {}, then:", program)},
                 SetVariable{"CUDAHOSTCXX", program},
                 SetVariable{"NVCC_PREPEND_FLAGS", "-ccbin " + program}};
  }
  findings.add(std::move(fault));
}

}  // namespace

void check_toolkit(const Facts& facts, const Tables& tables, Findings& findings) {
  const Toolkit* toolkit = active_toolkit(facts);
  if (toolkit == nullptr || facts.source == Source::inspection) return;
  if (tables.cuda.releases.back().cuda.surely_older_than(toolkit->version)) {
    findings.skip("toolkit",
                  fmt::format("CUDA {} is newer than I know", toolkit->version.first(2)));
  }
  const ToolkitCheck check{facts, tables.cuda, *toolkit,
                           facts.frameworks.empty() ? Severity::error : Severity::warning};
  // With the wrong libcuda loaded, the level that it reports is not the driver's.
  if (facts.driver.init_result.value_or(0) == 0) check_toolkit_against_driver(check, findings);
  for (const Device* gpu : distinct_gpus(facts)) check_toolkit_against_gpu(check, *gpu, findings);
  check_compiler(check, findings);
}

}  // namespace gpucheck
