#include "rules/system/failures.hpp"

#include "base/path.hpp"
#include "base/strings.hpp"
#include "model/library_names.hpp"
#include "model/machine.hpp"
#include "rules/fixes.hpp"
#include "rules/messages/messages.hpp"
#include "rules/system/system_libraries.hpp"

namespace gpucheck {
namespace {

constexpr int uncorrectable_ecc_error = 214;

const Library* library_at(const Facts& facts, const std::optional<std::string>& path) {
  return path ? find_by(facts.libraries, path, &Library::path) : nullptr;
}

/// What a library needs in order to work: its own dependencies, and a libcuda that starts.
std::vector<FindingSubject> foundations_of(const std::string& file, const Facts& facts) {
  std::vector<FindingSubject> subjects;
  const Library* libcuda = loading_library(facts, "cuda");
  if (!facts.driver.init_result && !is_driver_library(file)) {
    subjects.push_back(the_file(libcuda != nullptr ? libcuda->path.value_or("")
                                                   : facts.driver.libcuda_path.value_or("")));
  }
  const Library* library = library_at(facts, file);
  if (library == nullptr || !library->loads) return subjects;
  subjects.push_back(the_library(library->name));
  for (const Dependency& item : library->dependencies) {
    if (item.loads && item.loads->path != file) subjects.push_back(the_file(item.loads->path));
  }
  return subjects;
}

/// A call into `file` that did not succeed.
Diagnosis failed_call(const Facts& facts, const std::string& file, std::optional<int> device,
                      std::optional<int> status, std::string evidence) {
  if (device && status == uncorrectable_ecc_error) {
    return {Code::memory_errors,
            Severity::error,
            the_gpu(*device),
            fmt::format("GPU {} hit an uncorrectable memory error", *device),
            {std::move(evidence)},
            {Advice{"stop its jobs and reboot; if errors return, have it replaced"}}};
  }
  Diagnosis fault{
      .code = Code::probe_crashed,
      .subject = the_file(file),
      .title = file + " does not work",
      .evidence = {std::move(evidence)},
      .fix =
          is_driver_library(file)
              ? read_driver_log(facts, "the driver's log shows whether it or the GPU is at fault:")
              : Steps{Advice{"reinstall the package that this file belongs to"}},
      .related = foundations_of(file, facts)};
  const bool has_another = std::ranges::any_of(facts.libraries, [&](const Library& other) {
    return other.soname == file_name(file) && other.path != file && !other.defect;
  });
  if (has_another && can_stop_searching(facts, folder_of(file))) {
    fault.fix =
        Fix{Advice{"use another copy:"}, stop_searching({folder_of(file)})}.otherwise_any_of(
            fault.fix);
  }
  return fault;
}

Diagnosis diagnose(const Facts& facts, const ProbeFailure& failure) {
  const std::string file = failure.file.value_or("a child process");
  const std::string where = failure.device ? fmt::format(" on GPU {}", *failure.device) : "";
  Diagnosis fault =
      failed_call(facts, file, failure.device, failure.status,
                  fmt::format("during {}{}: {}", failure.step, where, failure.detail));
  if (!failure.file)
    fault.fix = {Advice{is_windows(facts)
                            ? "check whether security software keeps gpucheck from starting itself"
                            : "check LD_PRELOAD and the limits on memory and processes"}};
  if (failure.missing_symbol) fault.code = Code::library_corrupt;
  if (failure.kind == FailureKind::crashed) fault.title = file + " crashed";
  if (failure.kind == FailureKind::timed_out) {
    fault.code = Code::probe_timeout;
    fault.title = file + " hangs";
    fault.fix.otherwise(
        {Advice{"if this machine is only slow, allow more time with --timeout 120"}});
  }
  return fault;
}

bool is_loaded_by_framework(const Facts& facts, const Library& library) {
  return std::ranges::any_of(facts.frameworks, [&](const Framework& framework) {
    return framework.dependencies &&
           std::ranges::any_of(*framework.dependencies, [&](const Dependency& dependency) {
             return dependency.loads && dependency.loads->path == library.path;
           });
  });
}

/// Lessens the failure of a cuDNN that programs do not get from the library path.
void weigh_by_use(Diagnosis& fault, const Library* library, const Facts& facts,
                  const Tables& tables) {
  if (library != nullptr && library->loads) {
    if (!frameworks_avoid(facts, *library, tables)) return;
    fault.severity = Severity::info;
    fault.evidence.emplace_back("no framework here loads this copy");
  } else if (fault.code == Code::probe_crashed) {
    // Its framework may load it with other libraries than gpucheck did.
    fault.severity = Severity::warning;
    fault.title = fmt::format("a simple convolution with {} failed", fault.subject.name);
    fault.fix = Fix{Advice{"see whether the frameworks fail too:"}, Run{{"gpucheck", "--deep"}}};
    fault.vague = true;
  } else {
    fault.severity = std::max(fault.severity, Severity::warning);
  }
}

/// cuDNN 8 prints which of its parts will not load, and then aborts.
void check_cudnn_crash(const Library& library, const ProbeFailure& failure,
                       const std::vector<MessageEvent>& said, const Facts& facts,
                       const Tables& tables, Findings& findings) {
  if (!library.loads && !is_loaded_by_framework(facts, library)) {
    return findings.skip(
        fmt::format("cuDNN convolution on GPU {}", *failure.device),
        fmt::format("nothing here loads {}, and it {}", *library.path, failure.detail));
  }
  Findings causes;
  check_messages(said, facts, tables, causes);
  std::erase_if(causes.found, [](const Diagnosis& cause) {
    return cause.vague || cause.severity != Severity::error;
  });
  for (Diagnosis& cause : causes.found) cause.evidence.push_back(*library.path + " then crashed");
  if (causes.found.empty()) causes.add(diagnose(facts, failure));
  for (Diagnosis& cause : causes.found) weigh_by_use(cause, &library, facts, tables);
  findings.take(std::move(causes));
}

void check_proofs(const Facts& facts, const Device& device, const Tables& tables,
                  Findings& findings) {
  const int index = device.index.value_or(0);
  if (const auto& launch = device.kernel_launch;
      launch && launch->outcome == ProofOutcome::failed) {
    Diagnosis fault =
        failed_call(facts, launch->library.value_or("libcuda.so.1"), index, launch->status,
                    fmt::format("during a kernel launch on GPU {}: {}", index,
                                launch->detail.value_or("it failed")));
    if (fault.code == Code::probe_crashed)
      fault.title = fmt::format("a simple kernel launch on GPU {} failed", index);
    fault.details.device = fault.code == Code::probe_crashed ? std::optional(index) : std::nullopt;
    findings.add(std::move(fault));
  }
  const auto& proof = device.convolution;
  if (!proof || proof->outcome != ProofOutcome::failed) return;
  const std::string file = proof->library.value_or("cuDNN");
  const std::string work = fmt::format("cuDNN convolution on GPU {}", index);
  const std::string detail = proof->detail.value_or("it failed");
  const Library* library = library_at(facts, proof->library);
  Diagnosis fault =
      failed_call(facts, file, index, proof->status, fmt::format("during a {}: {}", work, detail));
  if (fault.code == Code::probe_crashed) weigh_by_use(fault, library, facts, tables);
  findings.add(std::move(fault));
}

}  // namespace

void check_failures(const Facts& facts, const LastWords& last_words, const Tables& tables,
                    Findings& findings) {
  // The driver's failures come first, since the others may follow from them.
  auto failures = facts.failures;
  std::stable_partition(failures.begin(), failures.end(), is_in_libcuda);
  for (const ProbeFailure& failure : failures) {
    const Library* library = library_at(facts, failure.file);
    if (library != nullptr && library->name == "cudnn" && failure.device &&
        failure.kind == FailureKind::crashed) {
      check_cudnn_crash(*library, failure, last_words.at(failure.detail), facts, tables, findings);
    } else {
      findings.add(diagnose(facts, failure));
    }
  }
  for (const Library& library : facts.libraries) {
    if (!library.printed || !library.loads || !library.path) continue;
    findings.add({Code::library_prints,
                  Severity::info,
                  the_file(*library.path),
                  *library.path + " writes to standard output",
                  {"it printed: " + *library.printed},
                  {Advice{"turn its logging off, or it will mix into what your programs print"}}});
  }
  for (const Device& device : facts.devices) check_proofs(facts, device, tables, findings);
}

}  // namespace gpucheck
