#include <sstream>

#include "app/launcher.hpp"
#include "app/tables.hpp"
#include "base/escape.hpp"
#include "base/strings.hpp"
#include "cli/command.hpp"
#include "cli/common.hpp"
#include "cli/help.hpp"
#include "cli/slips.hpp"
#include "gate/gate.hpp"
#include "gpucheck/error.hpp"
#include "model/vocabulary.hpp"
#include "os/output.hpp"
#include "os/system.hpp"

namespace gpucheck::cli {
namespace {

enum ExitCode { passed = 0, failed = 1, bad_usage = 2, internal_error = 3, interrupted = 130 };

ExitCode execute(const Command& command, const CommonOptions& options) {
  // Whatever can be refused is refused before any probing.
  const Tables tables = load_tables(options.data_files);
  const Gate gate = make_gate(options.strict, options.ignored_codes, options.requirements, tables);
  refuse_slips(command, options, gate);
  const Delivery delivery(options.output, command.console);

  Report report = command.run(tables);
  report.command =
      command.app->get_parent() == nullptr ? to_name(CommandName::check) : command.app->get_name();
  if (command.judges) apply_gate(gate, tables, report);
  delivery.send(report);
  if (os::interrupted() && report.facts.interrupted) return interrupted;
  return status_of(report) == Status::fail ? failed : passed;
}

ExitCode run(int argc, const char* const* argv, std::function<void()>& finish) {
  CLI::App app("Checks whether CUDA software will run here, and how fast the GPU is.", "gpucheck");
  app.allow_windows_style_options(false);  // What starts with a slash is a path there too.
  app.require_subcommand(0, 1);
  const std::vector<Command> commands{
      add_check(app),   add_run(app, {argv, argv + argc}),
      add_devices(app), add_bench(app),
      add_stress(app),  add_inspect(app),
      add_compat(app),  add_read(app),
      add_explain(app), add_compare(app),
  };
  CommonOptions options;
  add_common_options(app, commands, options);
  add_help(app, commands);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) {
      throw InputError(fmt::format("{} (see gpucheck --help)", error.what()));
    }
    std::ostringstream help;
    app.exit(error, help);
    os::write_standard_output(help.str());
    return passed;
  }
  const Command& command = chosen_command(commands, options);
  finish = command.finish;
  return execute(command, options);
}

ExitCode complain(ExitCode code, const char* kind, const std::exception& error) {
  try {
    os::write_standard_error(fmt::format("gpucheck: {}{}\n", kind, printable(error.what())));
  } catch (const os::OutputError&) {
    return code;  // There is nowhere left to say it.
  }
  return code;
}

ExitCode run_or_complain(int argc, const char* const* argv, std::function<void()>& finish) {
  try {
    serve_if_probe_child(argc, argv);
    os::survive_failed_writes();
    leave_launcher_environment();
    return run(argc, argv, finish);
  } catch (const InputError& error) {
    // A program that was stopped can look like one that does not work.
    if (os::interrupted()) return interrupted;
    return complain(bad_usage, "", error);
  } catch (const os::OutputError& error) {
    return complain(internal_error, "", error);
  } catch (const std::exception& error) {
    return complain(internal_error, "internal error: ", error);
  }
}

}  // namespace
}  // namespace gpucheck::cli

int main(int argc, char** argv) {
  std::function<void()> finish;
  const int status = gpucheck::cli::run_or_complain(argc, argv, finish);
  if (finish) finish();
  return status;
}
