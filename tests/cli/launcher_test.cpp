#include <gmock/gmock.h>

#include "support/fake_machine.hpp"
#include "support/paths.hpp"

namespace gpucheck::test {
namespace {

class Launcher : public testing::Test, public FakeMachine {
 protected:
  std::string add_venv(const std::string& name) {
    files.write(name + "/pyvenv.cfg", "version = 3.12.3\n");
    files.directory(name + "/lib/python3.12/site-packages");
    files.write_script(name + "/bin/python", "exit 1");
    return files.path(name);
  }

  /// The environment that a gpucheck installed in `own` checks, with that one first on PATH.
  std::string checked_from(const std::string& own) {
    environment["PATH"] = add_venv(own) + "/bin:" + add_venv("user") + "/bin:/usr/bin:/bin";
    const std::string program = files.copy(own + "/bin/gpucheck", build_path("gpucheck"));
    const Result result = run_program({program, "--no-bench", "--json"}, environment);
    return result.report().facts.python.value().prefix.value();
  }
};

TEST_F(Launcher, TheEnvironmentOfUvxOrPipxIsPassedOver) {
  files.write("cache/CACHEDIR.TAG", "");
  files.write("tools/gpucheck-cli/uv-receipt.toml", "");
  files.write("pipx/gpucheck-cli/pipx_metadata.json", "");
  for (const char* own : {"cache/archive-v0/x", "tools/gpucheck-cli", "pipx/gpucheck-cli"})
    EXPECT_EQ(checked_from(own), files.path("user")) << own;
}

TEST_F(Launcher, UnderUvxAProjectsEnvironmentIsFoundFromItsSubfolder) {
  files.write("cache/CACHEDIR.TAG", "");
  add_venv("cache/archive-v0/x");
  const std::string project = add_venv("project/.venv");
  const Result result =
      run_program({"/usr/bin/env", "-C", files.directory("project/src"), "UV=uv",
                   files.copy("cache/archive-v0/x/bin/gpucheck", build_path("gpucheck")),
                   "--no-bench", "--json"},
                  environment);

  EXPECT_EQ(result.report().facts.python.value().prefix, project);
}

TEST_F(Launcher, AnEnvironmentThatTheUserInstalledItIntoIsChecked) {
  files.write("project/.venv/CACHEDIR.TAG", "");
  EXPECT_EQ(checked_from("project/.venv"), files.path("project/.venv"));
}

}  // namespace
}  // namespace gpucheck::test
