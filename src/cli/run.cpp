#include <memory>

#include "app/watch.hpp"
#include "cli/command.hpp"
#include "os/watch/foreground.hpp"

namespace gpucheck::cli {
namespace {

constexpr const char* run_examples = R"(Examples:
  gpucheck run -- python train.py
  gpucheck run --require gpu-used --output gpu.json -- pytest tests/gpu

The report goes to standard error.
The exit status is the command's, unless that is 0.)";

}  // namespace

Command add_run(CLI::App& root, std::span<const char* const> arguments) {
  auto options = std::make_shared<RunOptions>();
  auto ending = std::make_shared<std::optional<os::Outcome>>();
  CLI::App* app = root.add_subcommand("run", "Run a command, and say whether it used the GPU");
  const CLI::Option* command =
      app->add_option("COMMAND", options->command, "A program and its arguments")
          ->required()
          ->type_name("");
  app->positionals_at_end();
  app->add_flag("--no-capture", options->leave_streams, "Do not read the command's error output");
  add_timeout_option(*app, options->probe);
  app->footer(run_examples);
  return {.app = app,
          .run =
              [=](const Tables& tables) {
                // CLI11 rewrites values such as "[a,b]", so the words are taken as they were given.
                const auto given = arguments.last(
                    static_cast<std::size_t>(std::ranges::count(app->parse_order(), command)));
                options->command.assign(given.begin(), given.end());
                return run_watched(*options, tables, *ending);
              },
          .console = os::Stream::error,
          .finish =
              [ending] {
                if (*ending) os::end_like(**ending);
              }};
}

}  // namespace gpucheck::cli
