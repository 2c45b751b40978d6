#include <gmock/gmock.h>

#include "project/project_folder.hpp"

namespace gpucheck::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* uv_project = R"([project]
name = "demo"
requires-python = ">=3.10"
dependencies = ["numpy"]
[project.optional-dependencies]
cpu = ["torch==2.11.0"]
gpu = ["torchvision", "torch==2.11.0"]
all = ["demo[gpu]"]
[tool.uv.sources]
torch = [{ index = "cpu", extra = "cpu" }, { index = "cuda", extra = "gpu" }]
[[tool.uv.index]]
name = "cpu"
url = "https://download.pytorch.org/whl/cpu"
explicit = true
[[tool.uv.index]]
name = "cuda"
url = "https://download.pytorch.org/whl/cu130"
explicit = true
)";

TEST(Pyproject, ExtrasAndUvSourcesChooseTheBuild) {
  ProjectFolder project("pyproject.toml", uv_project);
  EXPECT_THAT(skipped_text(project.judge()),
              HasSubstr("--extra to judge these extras or groups: cpu, gpu"));
  EXPECT_EQ(project.taken({"--extra", "cpu"}), "torch 2.11.0+cpu");
  EXPECT_EQ(project.taken({"--extra", "all"}), "torch 2.11.0+cu130");
  EXPECT_THAT(project.mend({"--extra", "gpu", "--driver", "570"}), IsEmpty());
  EXPECT_THAT(project.text(), HasSubstr("url = \"https://download.pytorch.org/whl/cu128\""));
}

TEST(Pyproject, AnOverrideWinsAndAnUnknownExtraIsRefused) {
  const ProjectFolder project(
      "pyproject.toml",
      "[project]\ndependencies = ['torch==2.5.1']\n[tool.uv]\noverride-dependencies = "
      "['torch==2.9.1']\n");
  EXPECT_EQ(project.taken(), "torch 2.9.1");
  EXPECT_THAT(project.run({"--extra", "gpu"}).err, HasSubstr("no such extra"));
}

TEST(Pyproject, AnAccentOutsideQuotesIsRefused) {
  const Result result = ProjectFolder("pyproject.toml", "[project]\nété = 1\n").run({});
  EXPECT_THAT(result.err, testing::HasSubstr("this is not TOML"));
}

TEST(Pyproject, AnItemIsRewrittenWithinItsList) {
  ProjectFolder project("pyproject.toml",
                        "[project]\ndependencies = ['numpy', 'tensorflow[and-cuda]==2.20.0']\n");
  EXPECT_THAT(project.mend({"--gpu", "GTX 1080", "--driver", "570"}), IsEmpty());
  EXPECT_THAT(project.text(),
              HasSubstr("['numpy', 'tensorflow[and-cuda]==2.20.0', 'nvidia-cudnn-cu12"));
}

TEST(Pyproject, PoetrysRangesAndSourcesAreUnderstood) {
  const std::string start = "[tool.poetry.dependencies]\npython = \">=3.9,<3.12\"\n";
  EXPECT_EQ(ProjectFolder("pyproject.toml", start + "torch = \"~2.2\"").taken(), "torch 2.2");
  EXPECT_EQ(ProjectFolder("pyproject.toml", start + "torch = \"^1.11\"").taken(), "torch 1.13");
  EXPECT_EQ(ProjectFolder("pyproject.toml", start + R"(torch = [
  {version = "2.0.1", platform = "darwin"}, {version = "^2.1", source = "pt", platform = "linux"}]
[[tool.poetry.source]]
name = "pt"
url = "https://download.pytorch.org/whl/cu118"
priority = "explicit")")
                .taken(),
            "torch 2.7+cu118");
}

constexpr const char* uv_lock = R"(version = 1
requires-python = ">=3.11"

[[package]]
name = "demo"
source = { virtual = "." }
dependencies = [
    { name = "torch", version = "2.8.0", marker = "sys_platform == 'darwin'" },
    { name = "torch", version = "2.11.0+cu130", marker = "sys_platform == 'linux' and extra != 'extra-4-demo-cpu'" },
    { name = "whisper" },
]
[package.optional-dependencies]
cpu = [{ name = "torch", version = "2.11.0+cpu" }]

[[package]]
name = "torch"
version = "2.8.0"

[[package]]
name = "torch"
version = "2.11.0+cpu"

[[package]]
name = "torch"
version = "2.11.0+cu130"
wheels = [
    { url = "https://example.org/torch.whl", hash = "sha256:00" },
]

[[package]]
name = "whisper"
version = "1"
dependencies = [{ name = "onnxruntime" }]

[[package]]
name = "onnxruntime"
version = "1.22.0"
)";

TEST(LockFile, OnlyWhatUvWouldInstallIsJudged) {
  const ProjectFolder project("uv.lock", uv_lock);
  const Report report = project.judge(old_driver());
  EXPECT_THAT(problems(report), ElementsAre("error:driver-too-old"));
  EXPECT_EQ(report.findings.at(0).place->line, 25);
  EXPECT_THAT(report.findings.at(0).edits, IsEmpty());
  EXPECT_THAT(finding_text(report, "driver-too-old"), HasSubstr("torch==2.11.0 from the index"));
  EXPECT_EQ(project.taken({"--extra", "cpu"}), "torch 2.11.0+cpu");
}

TEST(LockFile, OneThatIsCutShortIsRefused) {
  const std::string text = uv_lock;
  EXPECT_EQ(ProjectFolder("uv.lock", text.substr(0, text.find("[[package]]\nname = \"whisper")))
                .run({})
                .status,
            2);
  EXPECT_EQ(
      ProjectFolder("poetry.lock", "[[package]]\nname = \"a\"\nversion = \"1\"\n").run({}).status,
      2);
  EXPECT_EQ(ProjectFolder("uv.lock", "[=]\n").run({}).status, 2);
  EXPECT_THAT(ProjectFolder("uv.lock", "version = 1\n<<<<<<< HEAD\n").run({}).err,
              HasSubstr("uv.lock:2: this is not TOML"));
}

TEST(LockFile, PoetrysAndTheStandardOneHaveMarkers) {
  const std::string packages = R"(
[[TABLE]]
name = "torch"
version = "2.2.2"
MARKER = "sys_platform == 'darwin'"
[[TABLE]]
name = "torch"
version = "2.7.1"
MARKER = "sys_platform != 'darwin'"
)";
  const auto spelt = [&](const std::string& table, const std::string& marker) {
    std::string text = packages;
    while (contains(text, "TABLE")) text.replace(text.find("TABLE"), 5, table);
    while (contains(text, "MARKER")) text.replace(text.find("MARKER"), 6, marker);
    return text;
  };
  EXPECT_EQ(ProjectFolder("poetry.lock", spelt("package", "markers") + "[metadata]\n").taken(),
            "torch 2.7.1");
  EXPECT_EQ(
      ProjectFolder("pylock.toml", "lock-version = '1.0'" + spelt("packages", "marker")).taken(),
      "torch 2.7.1");
}

TEST(CondaEnvironment, ItsFrameworkIsBuiltForTheCudaBesideIt) {
  const ProjectFolder project("environment.yml", R"(name: demo
dependencies:
  - python=3.10
  - pytorch::pytorch 2.5.*
  - "pytorch-cuda=12.4"
  - pip:
      - torch>=2
      - tensorflow
)");
  const Report report = project.judge({"--driver", "470.82.01"});
  ASSERT_EQ(report.facts.frameworks.size(), 2U);
  EXPECT_EQ(report.facts.frameworks[0].installer, "conda");
  EXPECT_EQ(report.facts.frameworks[0].built_cuda, v("12.4"));
  EXPECT_EQ(report.facts.projects.at(0).python, v("3.10"));
  EXPECT_EQ(finding(report, "driver-too-old").place->line, 4);
}

TEST(CondaEnvironment, EditsKeepTheIndentation) {
  ProjectFolder by_pip("environment.yml", "dependencies:\n  - pip:\n    - torch==2.11.0\n");
  EXPECT_THAT(by_pip.mend(old_driver()), IsEmpty());
  EXPECT_THAT(
      by_pip.text(),
      HasSubstr("\n    - --extra-index-url https://download.pytorch.org/whl/cu128\n    - torch"));
  ProjectFolder by_conda("environment.yml", "dependencies:\n- pytorch=2.10\n- cuda-version=13.0\n");
  EXPECT_THAT(by_conda.mend(old_driver()), IsEmpty()) << by_conda.text();
}

}  // namespace
}  // namespace gpucheck::test
