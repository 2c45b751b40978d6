#include <gmock/gmock.h>

#include "project/project_folder.hpp"

namespace gpucheck::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string taken_from(const std::string& text, const Arguments& arguments = {}) {
  return ProjectFolder("requirements.txt", text).taken(arguments);
}

TEST(RequirementsFile, ARangeIsTheReleaseThatPipWouldPick) {
  EXPECT_EQ(taken_from("torch>=2.4,<2.9"), "torch 2.8");
  EXPECT_EQ(taken_from("torch ~= 2.4.1"), "torch 2.4");
  EXPECT_EQ(taken_from("torch<=2.5.1"), "torch 2.5.1");
  EXPECT_EQ(taken_from("torch>=2,<2.8,!=2.7.*"), "torch 2.6");
  EXPECT_EQ(taken_from("Torch==2.3.*"), "torch 2.3");
  EXPECT_EQ(taken_from("torch", {"--python-version", "3.8"}), "torch 2.4");
  EXPECT_EQ(taken_from("tensorflow<2.19"), "tensorflow 2.18");
  EXPECT_EQ(taken_from("jax[cuda12]<0.5"), "jax 0.4.38");
  EXPECT_EQ(taken_from("torchvision==0.20.1\ntorch"), "torch 2.5");
  EXPECT_EQ(taken_from("torchaudio==2.1.2"), "torch 2.1");
}

TEST(RequirementsFile, AnIndexChoosesTheBuildAsPipDoes) {
  const std::string address = "https://download.pytorch.org/whl/cu121";
  EXPECT_EQ(taken_from("-i " + address + "\ntorch"), "torch 2.5+cu121");
  EXPECT_EQ(taken_from("--extra-index-url=" + address + "/\ntorch==2.4.1"), "torch 2.4.1+cu121");
  // PyPI's is newer, so it wins.
  EXPECT_EQ(taken_from("-i " + address +
                       "\n--extra-index-url https://pypi.example.org/simple\ntorch<2.9"),
            "torch 2.8");
  EXPECT_EQ(taken_from("--extra-index-url " + address + "\ntorch<2.9"), "torch 2.8");
  EXPECT_EQ(taken_from("-i https://download.pytorch.org/whl/cpu\ntorch==2.8.0"), "torch 2.8.0+cpu");
  EXPECT_EQ(taken_from("torch @ " + address + "/torch-2.1.0%2Bcu121-cp310-cp310-linux_x86_64.whl"),
            "torch 2.1.0+cu121");
}

TEST(RequirementsFile, MarkersAndIncludesAreFollowed) {
  ProjectFolder project("requirements.txt", "-r deps/gpu.txt\n-c limits.txt\nnumpy # torch==1.0\n");
  project
      .add("deps/gpu.txt",
           "torch>=2 ; sys_platform == 'linux'\ntorch==2.1.0; sys_platform=='win32'\n")
      .add("limits.txt", "torch<2.7\ntensorflow==2.10\n");
  EXPECT_EQ(project.taken(), "torch 2.6");
  EXPECT_EQ(project.judge().facts.frameworks.size(), 1U);
  EXPECT_EQ(project.taken({"--os", "windows"}), "torch 2.1.0");
}

TEST(RequirementsFile, WhatCannotBeFollowedIsListedAndNotGuessed) {
  for (const std::string text :
       {"-r absent.txt\ntorch", "vllm==0.10.2\ntorch", "torch @ git+https://example.org/torch.git",
        "-f https://download.pytorch.org/whl/torch_stable.html\ntorch==1.13.1"}) {
    const Report report = ProjectFolder("requirements.txt", text).judge(old_driver());
    EXPECT_THAT(report.facts.frameworks, IsEmpty()) << text;
    EXPECT_THAT(skipped_text(report), HasSubstr("requirements.txt:")) << text;
  }
}

TEST(RequirementsFile, AFindingNamesItsLineAndItsFixIsTheCorrectedLine) {
  ProjectFolder project("requirements.txt",
                        "numpy\ntorch==2.11.0  # pinned\ntorchvision==0.26.0\n");
  const Finding fault = finding(project.judge(old_driver()), "driver-too-old");
  EXPECT_EQ(fault.place->line, 2);
  EXPECT_THAT(fault.fix, testing::Each(testing::StartsWith("#")));
  EXPECT_THAT(project.run({"--gpu", "3090", "--driver", "550", "--format", "github"}).out,
              HasSubstr("::error file=" + project.path("requirements.txt") +
                        ",line=2,title=driver-too-old::"));
  EXPECT_THAT(project.mend(old_driver()), IsEmpty());
  EXPECT_EQ(project.text(),
            "numpy\n--extra-index-url https://download.pytorch.org/whl/cu128\ntorch==2.11.0  # "
            "pinned\ntorchvision==0.26.0\n");
}

TEST(RequirementsFile, EveryKindOfEditEndsItsFinding) {
  const Arguments pascal{"--gpu", "GTX 1080", "--driver", "570.86.10"};
  const auto cases = std::to_array<std::pair<const char*, Arguments>>(
      {{"torch\ntorchvision\n", old_driver()},
       {"-i "
        "https://download.pytorch.org/whl/cu128\ntorch==2.8.0+cu128\ntorchvision==0.23.0+cu128\n",
        pascal},
       {"tensorflow[and-cuda]==2.20.0 ; sys_platform == 'linux'\n", pascal},
       {"jax[cuda13]\n", old_driver()},
       {"jax==0.6.2\n", old_driver()},
       {"cupy-cuda13x\n", old_driver()},
       {"onnxruntime==1.20.1\nonnxruntime-gpu==1.20.1\n", old_driver()},
       {"tensorflow==2.15.1\n", {"--python-version", "3.13"}}});
  for (const auto& [text, machine] : cases) {
    ProjectFolder project("requirements.txt", text);
    ASSERT_THAT(problems(project.judge(machine)), Not(IsEmpty())) << text;
    EXPECT_THAT(project.mend(machine), IsEmpty()) << text << "became\n" << project.text();
  }
}

TEST(RequirementsFile, PackagesThatPinTorchMoveWithIt) {
  ProjectFolder old("requirements.txt", "torch==2.1.2\nxformers==0.0.23\ntorchvision==0.16.2\n");
  EXPECT_THAT(old.mend({"--gpu", "5090", "--driver", "580", "--python-version", "3.11"}),
              IsEmpty());
  EXPECT_THAT(old.text(), HasSubstr("\nxformers\ntorchvision\n"));
  ProjectFolder mixed("requirements.txt", "torch==2.4.1\ntorchvision==0.22.0\n");
  EXPECT_THAT(problems(mixed.judge()), ElementsAre("error:framework-package-conflict"));
  EXPECT_THAT(mixed.mend({}), IsEmpty());
}

TEST(RequirementsFile, ACpuBuildIsLeftToThePackageThatWantsItAndSparesTorchsCudnn) {
  const std::string text = "torch==2.8.0\nnvidia-cudnn-cu12==9.10.2.21\nonnxruntime==1.30.0\n";
  const Arguments machine{"--gpu", "3090", "--driver", "580"};
  EXPECT_THAT(
      problems(
          ProjectFolder("requirements.txt", text + "    # via faster-whisper\n").judge(machine)),
      IsEmpty());
  ProjectFolder direct("requirements.txt", text);
  static_cast<void>(direct.mend(machine));
  EXPECT_THAT(direct.text(), testing::AllOf(HasSubstr("nvidia-cudnn-cu12==9.10.2.21"),
                                            HasSubstr("onnxruntime-gpu")));
}

TEST(RequirementsFile, NoDriverIsOfferedForACudaThatDroppedTheGpu) {
  const Report report =
      ProjectFolder("requirements.txt", "torch").judge({"--gpu", "GTX 1080", "--driver", "550"});
  EXPECT_THAT(finding_text(report, "driver-too-old"), Not(HasSubstr("upgrade")));
}

TEST(RequirementsFile, LinesWithHashesOrPasswordsAreNotRewritten) {
  const Report hashed = ProjectFolder("requirements.txt", "torch==2.11.0 \\\n  --hash=sha256:00\n")
                            .judge(old_driver());
  EXPECT_THAT(finding(hashed, "driver-too-old").edits, IsEmpty());
  const ProjectFolder secret("requirements.txt",
                             "-i https://me:hunter2@example.org/pytorch/cu130\ntorch==2.11.0\n");
  EXPECT_THAT(secret.run({"--driver", "550", "--json"}).out,
              testing::AllOf(HasSubstr("driver-too-old"), Not(HasSubstr("hunter2"))));
}

TEST(RequirementsFile, WhatPipWouldRefuseIsRefused) {
  const Result typo = ProjectFolder("requirements.txt", "numpy\ntorch=2.8.0\n").run({});
  EXPECT_EQ(typo.status, 2);
  EXPECT_THAT(typo.err, HasSubstr("requirements.txt:2: "));
  EXPECT_THAT(ProjectFolder("requirements.txt", "-r requirements.txt\n").run({}).err,
              HasSubstr("includes itself"));
}

TEST(RequirementsFile, IsReadAsWindowsSavesIt) {
  EXPECT_EQ(taken_from("\xef\xbb\xbftorch==2.8.0\r\nnumpy\r\n"), "torch 2.8.0");
  std::string wide = "\xff\xfe";
  for (const char letter : std::string("torch==2.8.0\r\n")) wide += {letter, '\0'};
  EXPECT_EQ(taken_from(wide), "torch 2.8.0");
}

TEST(RequirementsFile, EachFileIsAnEnvironmentOfItsOwn) {
  ProjectFolder project("requirements.txt", "torch==2.11.0\n");
  project.add("other.txt", "torch==2.12.0\n").add("fine.txt", "torch==2.8.0\n");
  const Report report =
      project.judge({project.path("other.txt"), project.path("fine.txt"), "--driver", "550"});
  EXPECT_THAT(problems(report), ElementsAre("error:driver-too-old", "error:driver-too-old"));
}

TEST(RequirementsFile, ReadJudgesItForThePastedMachineAndOpensItsReportAgain) {
  ProjectFolder project("requirements.txt", "torch>=2.4\n");
  project.add("saved.json", run_gpucheck({"compat", "--driver", "550", "--json"}).out);
  const Result first = run_gpucheck(
      {"read", project.path("saved.json"), project.path("requirements.txt"), "--json"});
  EXPECT_THAT(problems(first.report()), ElementsAre("error:driver-too-old"));
  const Report again = run_gpucheck({"read", "-", "--json"}, {}, first.out).report();
  EXPECT_EQ(again.findings.at(0).fix, first.report().findings.at(0).fix);
  EXPECT_EQ(run_gpucheck({"read", "-", "--json"}, {}, "numpy\ntorch>=2,<2.3\n")
                .report()
                .facts.projects.size(),
            1U);
  EXPECT_THAT(run_gpucheck({"read", "-", "--json"}, {}, "numpy==2.0\ntorch==2.3.0\n")
                  .report()
                  .facts.projects,
              IsEmpty());
}

TEST(RequirementsFile, AFrameworkUnderAnotherNameReplacesTheFirst) {
  ProjectFolder project("requirements.txt", "tensorflow==2.9.1\n");
  project.mend({"--gpu", "T4", "--driver", "410.104", "--python-version", "3.7"});
  EXPECT_THAT(project.text(), testing::StartsWith("tensorflow-gpu"));
}

TEST(RequirementsFile, ABuildWithoutItsIndexIsNotFound) {
  const std::string index = "-index-url https://download.pytorch.org/whl/cu118";
  for (const std::string& options :
       {std::string(), " -" + index, std::string(" -f https://example.org/")}) {
    ProjectFolder project("requirements.txt", "torch==2.6.0+cu118" + options + "\n");
    EXPECT_THAT(problems(project.judge(old_driver())), ElementsAre("warning:index-missing"));
    EXPECT_THAT(problems(project.judge({"--gpu", "RTX 5090"})),
                ElementsAre("error:no-kernel-image"));
    EXPECT_THAT(project.mend(old_driver()), IsEmpty());
    EXPECT_EQ(project.text(), "--extra" + index + "\ntorch==2.6.0+cu118\n");
  }
}

}  // namespace
}  // namespace gpucheck::test
