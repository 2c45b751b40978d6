#include "rules/process.hpp"

#include "base/strings.hpp"
#include "model/library_names.hpp"
#include "model/process.hpp"

namespace gpucheck {
namespace {

Diagnosis command_failed(const WatchedProcess& process) {
  Diagnosis found{.code = Code::command_failed,
                  .title = fmt::format("{} {}", process.program, describe_ending(process)),
                  .evidence = {"nothing that gpucheck knows of CUDA or the GPU explains it"},
                  .fix = {Advice{"read its own output above"}},
                  .vague = true};
  constexpr int sigkill = 9;
  if (process.signal == sigkill) {
    found.fix = {Advice{"the kernel and job schedulers do that when the host's memory runs out:"},
                 Script{"sudo dmesg | grep -i 'out of memory'"}};
  }
  return found;
}

Diagnosis gpu_unused(const WatchedProcess& process) {
  const bool loaded_driver = std::ranges::any_of(
      process.libraries, [](const std::string& path) { return library_stem(path) == "cuda"; });
  Diagnosis found{
      .code = Code::gpu_unused,
      .severity = Severity::warning,
      .title = fmt::format("{} {} a GPU", process.program,
                           process.ended() ? "finished without using" : "is not using"),
      .evidence = {loaded_driver ? "it loaded the driver's library, but made no context on a GPU"
                                 : "it did not load the driver's CUDA library"}};
  if (process.processes > 1)
    found.evidence.push_back(fmt::format("{} processes were watched", process.processes));
  found.fix = {
      Advice{"if no other finding names a cause, the program itself chose the CPU: look at its "
             "device setting, and at whether its code sets CUDA_VISIBLE_DEVICES"}};
  return found;
}

}  // namespace

void check_process(const Facts& facts, Findings& findings) {
  if (!facts.process) return;
  if (facts.process->failed()) {
    findings.add(command_failed(*facts.process));
  } else if (facts.process->used_gpu == false) {
    findings.add(gpu_unused(*facts.process));
  }
}

}  // namespace gpucheck
