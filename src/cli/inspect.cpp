#include <memory>

#include "app/watch.hpp"
#include "cli/command.hpp"
#include "gpucheck/error.hpp"

namespace gpucheck::cli {
namespace {

constexpr const char* inspect_examples = R"(Examples:
  gpucheck inspect build/app
  gpucheck inspect dist/*.whl --sm 8.6,9.0,12.0 --driver-cuda 12.8
  gpucheck inspect --pid 4242)";

}  // namespace

Command add_inspect(CLI::App& root) {
  auto options = std::make_shared<InspectOptions>();
  CLI::App* app = root.add_subcommand("inspect", "Say whether a binary will load and run");
  auto pid = std::make_shared<std::optional<int>>();
  app->add_option("PATH", options->paths,
                  "Programs, libraries, wheels, GPU code or folders; none is run")
      ->type_name("");
  app->add_option("--sm", options->capabilities,
                  "Judge for this compute capability, not this machine; takes a list")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("X.Y");
  app->add_option_function<std::string>(
         "--driver-cuda", [options](const std::string& text) { options->driver_cuda = text; },
         "Judge for a driver of this CUDA version, as nvidia-smi shows it")
      ->type_name("V");
  app->add_option("--pid", *pid, "Or a running process: is it using the GPU, and with what?")
      ->type_name("N")
      ->excludes("PATH", "--sm", "--driver-cuda");
  add_timeout_option(*app, options->probe);
  app->footer(inspect_examples);
  return {.app = app, .run = [options, pid](const Tables& tables) {
            if (*pid) return inspect_process(**pid, options->probe, tables);
            if (options->paths.empty())
              throw InputError("inspect needs a PATH or --pid (see gpucheck --help)");
            os::catch_interrupts();
            return run_inspect(*options, tables);
          }};
}

}  // namespace gpucheck::cli
