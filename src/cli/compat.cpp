#include <memory>

#include "app/projects.hpp"
#include "cli/command.hpp"

namespace gpucheck::cli {
namespace {

constexpr const char* compat_examples = R"(Examples:
  gpucheck compat requirements.txt --here
  gpucheck compat uv.lock Dockerfile --gpu T4 --driver 550
  gpucheck compat --gpu 'GTX 1080 Ti'
  gpucheck compat --driver 535.104.05 --framework torch=2.9.0+cu130
  gpucheck compat --gpu 4090 --cuda 12.8 --cudnn 8.9 --framework tensorflow=2.18
  gpucheck compat --os windows --cuda 12.1 --compiler msvc=17.10)";

}  // namespace

Command add_compat(CLI::App& root) {
  auto options = std::make_shared<CompatOptions>();
  Description* description = &options->description;
  CLI::App* app = root.add_subcommand(
      "compat", "Judge a project's files or a described set-up, before installing");
  app->add_option("FILE", options->files,
                  "requirements.txt, pyproject.toml, a lock file, environment.yml or a Dockerfile")
      ->type_name("");
  auto* here =
      app->add_flag("--here", options->here, "Judge for this machine, not a described one");
  // Binding the optional itself would read an empty value as "not stated".
  const auto add = [&](const char* name, std::optional<std::string>& value, const char* type,
                       const char* help) {
    return app
        ->add_option_function<std::string>(
            name, [&value](const std::string& text) { value = text; }, help)
        ->type_name(type);
  };
  add("--os", description->os, "NAME", "linux, windows or wsl");
  auto* gpu = add("--gpu", description->gpu, "NAME", "The GPU, as you would type it");
  add("--sm", description->sm, "X.Y", "Or its compute capability")->excludes(gpu);
  auto* driver = add("--driver", description->driver, "V", "The driver's version");
  add("--driver-cuda", description->driver_cuda, "V", "Or the CUDA version that nvidia-smi shows")
      ->excludes(driver);
  add("--cuda", description->cuda, "V", "The system's CUDA toolkit");
  add("--cudnn", description->cudnn, "V", "The system's cuDNN");
  add("--compiler", description->compiler, "NAME=V", "gcc, clang or msvc, with its version");
  app->add_option("--framework", description->frameworks, "A package as pip spells it; repeatable")
      ->type_name("PACKAGE[=V][+TAG]");
  for (const char* name :
       {"--os", "--gpu", "--sm", "--driver", "--driver-cuda", "--cuda", "--cudnn", "--compiler"})
    here->excludes(name);
  add("--python-version", options->python, "X.Y", "The Python to install for");
  app->add_option("--extra", options->extras, "An extra or a group of the project; repeatable")
      ->allow_extra_args(false)
      ->type_name("NAME")
      ->needs("FILE");
  app->add_option("--build-arg", options->build_arguments, "A Dockerfile's argument; repeatable")
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE")
      ->needs("FILE");
  add("--target", options->target, "STAGE", "The Dockerfile's stage, if not the last")
      ->needs("FILE");
  app->footer(compat_examples);
  return {.app = app,
          .run = [options](const Tables& tables) { return run_compat(*options, tables); }};
}

}  // namespace gpucheck::cli
