#include "app/watch.hpp"

#include <thread>

#include "app/judge.hpp"
#include "base/path.hpp"
#include "base/strings.hpp"
#include "gpucheck/error.hpp"
#include "input/paste.hpp"
#include "os/files.hpp"
#include "os/system.hpp"
#include "os/watch/foreground.hpp"
#include "probe/watch/process_facts.hpp"

namespace gpucheck {
namespace {

// What a program says of errors that it recovered from is no fault.
bool needs_explaining(const WatchedProcess& process) {
  return process.failed() || process.used_gpu != true;
}

void add_error_output(const os::Excerpt& errors, const Tables& tables, Facts& facts) {
  // Only the messages are taken: the probe knows the machine better than they do.
  Facts said = read_paste(errors.text, tables);
  append(facts.messages, std::move(said.messages));
  append(facts.events, std::move(said.events));
  append(facts.user_names, std::move(said.user_names));
  append(facts.host_names, std::move(said.host_names));
  // Of a program that succeeded, only what it said of the GPU can explain a fallback.
  for (UnknownError& error : said.unknown_errors) {
    if (error.about_gpu || facts.process->failed())
      facts.unknown_errors.push_back(std::move(error));
  }
  if (errors.left_out == 0) return;
  facts.unmeasured.push_back(
      {"the middle of its error output",
       fmt::format("only the start and the end are kept, which left out {} KiB",
                   errors.left_out >> 10U)});
}

Report judge_observation(Observation seen, const std::optional<os::Excerpt>& errors,
                         const ProbeOptions& options, const Tables& tables) {
  const bool explain = needs_explaining(seen.process);
  Facts facts = seen.main.foreign
                    ? probe_beside(std::move(seen), options.timeout, tables)
                    : probe_as_seen_by(std::move(seen), explain && errors ? errors->text : "",
                                       options.timeout, tables);
  if (explain && errors) add_error_output(*errors, tables, facts);
  if (explain && !errors) facts.unmeasured.push_back({"its error output", "it was not captured"});
  return judge(std::move(facts), tables);
}

}  // namespace

Report run_watched(const RunOptions& options, const Tables& tables,
                   std::optional<os::Outcome>& ending) {
  const std::string program = os::portable_path(options.command.front());
  const auto command = os::ForegroundCommand::launch(options.command, !options.leave_streams);
  std::optional<Watcher> watcher;
  try {
    watcher.emplace(command->pid(), true, options.probe.timeout);
    while (!ending) ending = command->wait_for(watcher->sample());
  } catch (const std::exception&) {
    while (!ending) ending = command->wait_for(std::chrono::seconds(1));
    static_cast<void>(command->errors());
    throw;
  }
  if (ending->ending == os::Ending::not_started)
    throw InputError(fmt::format("{} {}", program, os::describe(*ending)));

  Observation seen = watcher->finish();
  seen.process.program = file_name(program);
  (ending->ending == os::Ending::exited ? seen.process.exit_status : seen.process.signal) =
      ending->code;
  if (seen.main.start.executable.empty()) {
    // The loader may have refused it before it could be seen.
    const std::string path =
        contains(program, "/") ? program : os::find_program(program).value_or("");
    seen.main.start = {
        .executable = os::real_path(path).value_or(""), .first_argument = program, .folder = "."};
  }
  return judge_observation(std::move(seen), command->errors(), options.probe, tables);
}

Report inspect_process(int pid, const ProbeOptions& options, const Tables& tables) {
  const auto state = os::process_state(pid);
  if (!state || state->zombie)
    throw InputError(fmt::format("--pid {}: no such process is running here", pid));
  if (!os::mapped_files(pid)) {
    throw InputError(fmt::format(
        "--pid {}: this user lacks permission to read that process; run gpucheck as its owner",
        pid));
  }
  const std::string program = file_name(os::process_executable(pid));
  if (program.empty() && state->address_bytes == 0)
    throw InputError(fmt::format("--pid {}: that is a kernel thread, or has just ended", pid));
  Watcher watcher(pid, false, options.timeout);
  const auto give_up = std::chrono::steady_clock::now() + options.timeout;
  for (auto pause = watcher.sample();
       !watcher.has_figures() && std::chrono::steady_clock::now() < give_up;
       pause = watcher.sample()) {
    std::this_thread::sleep_for(pause);
  }
  Observation seen = watcher.finish();
  seen.process.program = program;
  return judge_observation(std::move(seen), os::file_excerpt(os::error_stream_of(pid)), options,
                           tables);
}

}  // namespace gpucheck
