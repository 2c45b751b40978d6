#include "probe/python.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "gpucheck/error.hpp"
#include "knowledge/tables.hpp"
#include "probe/distributions.hpp"
#include "support/findings.hpp"
#include "support/python_environment.hpp"

namespace gpucheck::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class FindPython : public ::testing::Test, public FakeVenv {
 protected:
  PythonEnvironment at(const std::string& relative) {
    return find_python({.python = files.path(relative)}, built_in_tables().frameworks).value();
  }
  std::string add_base() {
    write_elf(files, "base/bin/python3.12", {.executable = true});
    std::filesystem::permissions(files.path("base/bin/python3.12"),
                                 std::filesystem::perms::owner_all);
    files.link("base/bin/python3", "python3.12");
    return files.directory("base/lib/python3.12/site-packages");
  }
  const std::string own_site = files.path("venv/lib/python3.12/site-packages");
};

std::vector<std::string> listed(const PythonEnvironment& python) {
  std::vector<std::string> names;
  names.reserve(python.packages.size());
  for (const Package& package : python.packages)
    names.push_back(package.name + " " + package.version);
  return names;
}

TEST_F(FindPython, FollowsTheEnvironmentsThatUvLaysItsOwnOver) {
  const std::string one = files.directory("with");
  const std::string other = files.directory("project");
  files.write(site("_uv_ephemeral_overlay.pth"),
              "import site; site.addsitedir(\"" + one + "\"); site.addsitedir(\"" + other + "\");");
  EXPECT_THAT(at("venv").site_directories, ElementsAre(own_site, one, other));
}

TEST_F(FindPython, TakesAFolderOrItsInterpreterWithoutRunningIt) {
  add_package("nvidia-cudnn-cu12", "9.1.0.70");
  add_package("numpy", "2.0.0");
  add_package("torch", "2.8.0+cu128");
  for (const char* name : {"venv", "venv/", "venv/bin/python", "venv/bin/../bin/python"}) {
    const PythonEnvironment python = at(name);
    EXPECT_EQ(python.kind, "venv");
    EXPECT_EQ(python.version, v("3.12.3"));
    EXPECT_EQ(python.executable, files.path("venv/bin/python"));
    EXPECT_THAT(listed(python), ElementsAre("nvidia-cudnn-cu12 9.1.0.70", "torch 2.8.0+cu128"));
  }
}

TEST_F(FindPython, RefusesWhatIsNeither) {
  files.write("notes.txt", "text");
  files.write_script("tool", "exit 0");
  files.write_script("shims/python", "exit 1");
  const auto refused = [](const char* cause) {
    return ThrowsMessage<InputError>(HasSubstr(cause));
  };
  EXPECT_THAT([&] { at("absent"); }, refused("no such file"));
  EXPECT_THAT([&] { at("shims"); }, refused("not a Python environment"));
  for (const char* name : {"notes.txt", "tool", "shims/python"}) {
    EXPECT_THAT([&] { at(name); }, refused("not a working Python interpreter"));
  }
}

TEST_F(FindPython, AsksAShimWhatItStandsFor) {
  const std::string site = add_base();
  files.write_script("shims/python",
                     "echo noise; printf '\\0%s\\n' '" + files.path("base/bin/python3") + "'");
  EXPECT_THAT(at("shims/python").site_directories, ElementsAre(site));
}

TEST_F(FindPython, OrdersFoldersAsPythonDoes) {
  const std::string system = add_base();
  const std::string user = files.directory("home/.local/lib/python3.12/site-packages");
  const std::string extra = files.directory("extra");
  const std::string source = files.directory("my source");
  set("HOME", files.path("home"));
  set("PYTHONPATH", extra + "::/absent");
  files.write(site("a.pth"), "# comment\r\nimport os\r\n" + source + "\r\n");
  EXPECT_THAT(at("venv").site_directories, ElementsAre(extra, own_site, source));
  EXPECT_THAT(at("base/bin/python3").site_directories, ElementsAre(extra, user, system));

  files.write("venv/pyvenv.cfg", "home = " + files.path("base/bin") +
                                     "\nuv = 0.9\ninclude-system-site-packages = true\n");
  EXPECT_EQ(at("venv").kind, "uv");
  EXPECT_THAT(at("venv").site_directories, ElementsAre(extra, own_site, source, user, system));
  set("PYTHONNOUSERSITE", "1");
  EXPECT_THAT(at("venv").site_directories, ElementsAre(extra, own_site, source, system));
}

TEST_F(FindPython, TheFirstCopyOfAPackageHidesTheRest) {
  add_package("torch", "2.8.0");
  files.write("extra/torch.egg-info/PKG-INFO", "Name: torch\nVersion: 2.9.0a0\n");
  set("PYTHONPATH", files.path("extra"));
  EXPECT_THAT(listed(at("venv")), ElementsAre("torch 2.9.0a0"));
}

TEST_F(FindPython, ReadsCondasOwnRecords) {
  add_base();
  files.write("base/conda-meta/pytorch-2.5.1-cuda126_generic_py311_h1_213.json", "{}");
  files.write("base/conda-meta/zlib-1.3-0.json", "{}");
  files.write("base/lib/python3.12/site-packages/torch-2.5.1.dist-info/INSTALLER", "conda");
  const PythonEnvironment python = at("base");
  EXPECT_EQ(python.kind, "conda");
  EXPECT_THAT(listed(python), ElementsAre("pytorch 2.5.1"));
  EXPECT_EQ(python.packages.at(0).build, "cuda126_generic_py311_h1_213");
}

TEST_F(FindPython, FindsTheActiveEnvironment) {
  add_base();
  set("PATH", files.directory("empty"));
  EXPECT_FALSE(find_python({}, built_in_tables().frameworks));
  set("PATH", files.path("base/bin"));
  EXPECT_EQ(find_python({}, built_in_tables().frameworks)->kind, "system");
  set("VIRTUAL_ENV", files.path("venv"));
  EXPECT_EQ(find_python({}, built_in_tables().frameworks)->kind, "venv");
  files.directory("base/conda-meta");
  EXPECT_EQ(find_python({}, built_in_tables().frameworks)->kind, "conda");
}

TEST(PackageMetadata, GivesTheOldestAcceptedCudnn) {
  EXPECT_EQ(required_cudnn("Requires-Dist: nvidia-cudnn-cu12<10.0,>=9.8; extra == \"1\""),
            v("9.8"));
  EXPECT_EQ(required_cudnn("Requires-Dist: nvidia-cudnn-cu12 (==8.9.2.26) ; x"), v("8.9.2"));
  EXPECT_EQ(required_cudnn(R"("depends": ["cudnn >=9.3.0.75,<10.0a0"])"), v("9.3.0"));
  EXPECT_FALSE(
      required_cudnn("Requires-Dist: nvidia-cudnn-cu13; extra == \"1\"\nRequires-Dist: x==1"));
}

TEST(PackageMetadata, FindsAVersionOnlyAfterItsOwnKey) {
  EXPECT_EQ(quoted_version("__all__ = ['cuda', 'hip']\ncuda = '11.8'\n", "cuda"), "11.8");
  EXPECT_EQ(quoted_version(R"({"cuda": "12.x"})", "cuda"), "12.x");
  EXPECT_FALSE(quoted_version("cuda: Optional[str] = None\nhip = '6.2'\n", "cuda"));
  EXPECT_FALSE(quoted_version("no_cuda = '1'\ncuda_x = '2'\ncuda", "cuda"));
}

TEST_F(FindPython, LearnsTheManagerFromTheLastChange) {
  add_base();
  for (const auto& [program, manager] : {std::pair{"/opt/conda/bin/conda", "conda"},
                                         {"/opt/miniforge/bin/mamba", "mamba"},
                                         {"micromamba", "micromamba"},
                                         {"/opt/mamba/lib/conda/__main__.py", "conda"}}) {
    files.write("base/conda-meta/history",
                std::string("# cmd: mamba create\n+zlib\n# cmd: ") + program + " install mamba\n");
    EXPECT_EQ(at("base").manager, manager);
  }
}

}  // namespace
}  // namespace gpucheck::test
