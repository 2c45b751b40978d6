#include <memory>

#include "app/projects.hpp"
#include "base/strings.hpp"
#include "cli/command.hpp"
#include "input/log.hpp"
#include "os/files.hpp"

namespace gpucheck::cli {

Command add_read(CLI::App& root) {
  auto files = std::make_shared<std::vector<std::string>>();
  CLI::App* app = root.add_subcommand("read", "Judge a saved report or pasted tool output");
  app->add_option("FILE", *files, "Text or a JSON report from one machine; - is standard input")
      ->required();
  app->footer(
      "Examples:\n"
      "  gpucheck read issue.md\n"
      "  gpucheck read report.json error.log\n"
      "  ssh node 'nvidia-smi; pip list' | gpucheck read -");
  return {.app = app, .run = [files](const Tables& tables) {
            std::vector<NamedText> inputs;
            inputs.reserve(files->size());
            for (const std::string& file : *files) {
              inputs.push_back(
                  {file == "-" ? "standard input" : file, os::read_input(file, max_log_bytes)});
            }
            // What is pasted must not choose files of this machine to open.
            return run_read(std::move(inputs), !includes(*files, "-"), tables);
          }};
}

}  // namespace gpucheck::cli
