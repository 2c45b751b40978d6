#include <gmock/gmock.h>

#include "support/findings.hpp"
#include "support/run.hpp"

namespace gpucheck::test {
namespace {

Report read_project_file(const std::string& text) {
  return run_gpucheck({"read", "-", "--json"}, {}, "My file is:\n" + text).report();
}

TEST(ProjectFiles, AnIndexLineSaysWhichBuildOfTorchIsMeant) {
  for (const std::string option : {"--index-url ", "--extra-index-url=", "-i "}) {
    const Report report =
        read_project_file(option + "https://download.pytorch.org/whl/cu128/\r\ntorch==2.11.0\r\n");
    EXPECT_EQ(report.facts.frameworks.at(0).tag, "cu128") << option;
  }
  EXPECT_FALSE(read_project_file("# see download.pytorch.org/whl/cu128\ntorch==2.11.0\n")
                   .facts.frameworks.at(0)
                   .tag);
}

TEST(ProjectFiles, CondaPinsWithoutABuildAreKept) {
  const Report report = read_project_file(
      "name: a\ndependencies:\n  - python=3.11\n  - conda-forge::pytorch=2.5.1\n  - "
      "cuda-version=12.6\n"
      "  - numpy>=1.26\n  - pip:\n    - jax==0.7.0\n");
  ASSERT_EQ(report.facts.frameworks.size(), 2U);
  EXPECT_EQ(report.facts.frameworks[0].version, "2.5.1");
  EXPECT_EQ(report.facts.frameworks[0].installer, "conda");
}

}  // namespace
}  // namespace gpucheck::test
