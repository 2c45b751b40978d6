#include <gmock/gmock.h>

#include "project/project_folder.hpp"

namespace gpucheck::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string installed_by(const std::string& lines) {
  return ProjectFolder("Dockerfile", "FROM python:3.11-slim\n" + lines + "\n").taken();
}

std::string on_torch_image(const std::string& lines) {
  return ProjectFolder("Dockerfile", "FROM pytorch/pytorch:2.6.0-cuda12.4-cudnn9-runtime\n" + lines)
      .taken();
}

TEST(Dockerfile, AVirtualEnvironmentHidesTheImagesPackages) {
  const std::string install = "pip install 'torch<2.9'";
  for (const char* lead :
       {"RUN python -m venv /opt/v && /opt/v/bin/", "RUN uv venv --python 3.12 && uv ",
        "RUN uv venv /opt/v && . /opt/v/bin/activate && uv ",
        "RUN virtualenv venv\nENV PATH=\"/app/venv/bin:$PATH\"\nRUN ",
        "RUN conda create -n work python=3.12 && conda run -n work ",
        "RUN conda create -n work\nSHELL [\"conda\", \"run\", \"-n\", \"work\", \"bash\", "
        "\"-c\"]\nRUN ",
        "RUN conda create -n work && echo 'conda activate work' >> ~/.bashrc\nSHELL [\"bash\", "
        "\"-lc\"]\nRUN ",
        "RUN poetry run ",
        "RUN python -m venv /a && /a/bin/pip install torch==2.5.1 && python -m venv /b && "
        "/b/bin/"}) {
    EXPECT_EQ(on_torch_image(lead + install), "torch 2.8") << lead;
  }
  for (const char* lead :
       {"RUN ", "RUN python -m venv /opt/tool && /opt/tool/bin/pip install poetry && ",
        "RUN python -m venv --system-site-packages /v && /v/bin/",
        "RUN python -m venv /v && . /v/bin/activate\nRUN ",
        "ENV UV_SYSTEM_PYTHON=1\nRUN uv venv && uv ",
        "RUN python -m venv /v && . /v/bin/activate && deactivate && ",
        "RUN python -m venv /v && echo '. /v/bin/activate' >> ~/.bashrc\nRUN ",
        "RUN python -m venv /v && bash -c '. /v/bin/activate' && ",
        "RUN python -m venv /v\nENV PATH=$PATH:/v/bin\nRUN ",
        "RUN conda create -n opt && /opt/conda/bin/",
        "RUN poetry config virtualenvs.create false\nRUN poetry run "}) {
    EXPECT_EQ(on_torch_image(lead + install), "torch 2.6.0+cu124") << lead;
  }
  EXPECT_EQ(on_torch_image("RUN python -m venv /v && /v/bin/pip install torch==2.5.1 && /v/bin/" +
                           install),
            "torch 2.5.1");
}

TEST(Dockerfile, AToolThatMakesItsOwnEnvironmentHidesThemToo) {
  for (const char* lines : {"RUN conda env create -f environment.yml", "RUN poetry install",
                            "ENV UV_PROJECT_ENVIRONMENT=/opt/v\nRUN uv sync"}) {
    ProjectFolder project(
        "Dockerfile",
        std::string("FROM pytorch/pytorch:2.6.0-cuda12.4-cudnn9-runtime\nCOPY . .\n") + lines);
    project.add("environment.yml", "name: work\ndependencies:\n- pip:\n  - torch<2.9\n")
        .add("pyproject.toml", "[project]\ndependencies = ['torch<2.9']\n");
    EXPECT_EQ(project.taken(), "torch 2.8") << lines;
  }
}

TEST(Dockerfile, APackageThatUvLeavesOutIsNotJudged) {
  ProjectFolder project("Dockerfile",
                        "FROM python:3.11\nCOPY . .\nRUN uv sync --no-install-package torch");
  project.add("pyproject.toml", "[project]\ndependencies = ['torch', 'torchvision']\n");
  EXPECT_EQ(project.taken(), "");
}

TEST(Dockerfile, APackageThatMayBringAFrameworkIsNoSilentPass) {
  for (const char* start : {"FROM nvidia/cuda:12.2.2-cudnn8-runtime-ubuntu22.04\n",
                            "FROM pytorch/pytorch:2.6.0-cuda12.4-cudnn9-runtime\nRUN python -m "
                            "venv /v\nENV PATH=/v/bin:$PATH\n"}) {
    const ProjectFolder project("Dockerfile", std::string(start) + "RUN pip install some-model");
    EXPECT_EQ(project.taken(), "");
    EXPECT_THAT(skipped_text(project.judge(old_driver())), HasSubstr("names no framework"));
    for (const Finding& finding : project.judge({"--gpu", "RTX 3090", "--driver", "470"}).findings)
      EXPECT_THAT(finding.edits, IsEmpty());
  }
}

TEST(Dockerfile, ABuildNeedsAnIndexThatCanHaveIt) {
  const auto found_with = [](const std::string& lead, const std::string& options) {
    return problems(ProjectFolder("Dockerfile", "FROM python:3.11\n" + lead +
                                                    "RUN pip install torch==2.6.0+cu118" + options)
                        .judge(old_driver()));
  };
  EXPECT_THAT(found_with("", ""), ElementsAre("warning:index-missing"));
  EXPECT_THAT(found_with("", " -i https://download.pytorch.org/whl/cu124"),
              ElementsAre("warning:index-missing"));
  EXPECT_THAT(found_with("", " --extra-index-url $INDEX"), IsEmpty());
  EXPECT_THAT(found_with("COPY pip.conf /etc/\n", ""), IsEmpty());
  EXPECT_THAT(found_with("ENV PIP_FIND_LINKS=/wheels\n", ""), IsEmpty());
}

TEST(Dockerfile, OnlyUvReadsUvsIndexes) {
  const auto taken_by = [](const std::string& installer) {
    return ProjectFolder("Dockerfile",
                         "FROM python:3.11\nCOPY . .\nRUN " + installer + " install .")
        .add("pyproject.toml",
             "[project]\ndependencies = ['torch==2.6.0']\n[tool.uv]\n"
             "extra-index-url = ['https://download.pytorch.org/whl/cu118']")
        .taken();
  };
  EXPECT_EQ(taken_by("uv pip"), "torch 2.6.0+cu118");
  EXPECT_EQ(taken_by("pip"), "torch 2.6.0");
  EXPECT_EQ(taken_by("uv run pip"), "torch 2.6.0");
  EXPECT_EQ(taken_by("poetry"), "torch 2.6.0");
}

TEST(Dockerfile, CommandsAreReadAsAShellWould) {
  for (const char* lines :
       {"RUN ls && pip3 install --no-cache-dir \\\n  # why\n  'torch==2.6.0' numpy; true",
        "ARG V=2.6.0\nRUN --mount=type=cache,target=/c python -m pip install torch==${V}",
        "ENV ALL=\"numpy torch==2.6.0\"\nRUN /opt/venv/bin/pip install $ALL > log 2>&1",
        R"(RUN ["pip", "install", "torch==2.6.0"])",
        "RUN <<EOF\nset -e\nuv pip install --system \\\n torch==2.6.0\nEOF\nCMD [\"python\"]",
        "RUN bash -c \"source activate && pip install torch==2.6.0\"",
        "RUN pip install torch==2.6.0\nRUN pip install 'torch>=2'",
        "RUN pip install torch==2.1.0\nRUN pip install torch==2.6.0",
        "RUN pip install torch==2.6.0\nRUN pip install --no-deps torchvision==0.24.0",
        "RUN echo $((1 <<2)) || true && pip install torch==2.6.0",
        "RUN pip install onnxruntime; pip uninstall -y onnxruntime; pip install torch==2.6.0"}) {
    EXPECT_EQ(installed_by(lines), "torch 2.6.0") << lines;
  }
  EXPECT_EQ(installed_by(
                "ENV PIP_INDEX_URL=https://download.pytorch.org/whl/cu118\nRUN pip install torch"),
            "torch 2.7+cu118");
  EXPECT_EQ(installed_by("RUN pip config set global.index-url "
                         "https://download.pytorch.org/whl/cu118\nRUN pip install torch"),
            "torch 2.7+cu118");
  EXPECT_EQ(installed_by("RUN pip install torch==2.9.1\nRUN pip install vllm==0.5.4"), "");
  EXPECT_EQ(installed_by("RUN [ -n \"$A\" ] && pip install torch || pip install torch==2.5.1"), "");
  EXPECT_EQ(
      installed_by(
          "RUN uv pip install torch --extra-index-url https://download.pytorch.org/whl/cu121"),
      "torch 2.5+cu121");
}

TEST(Dockerfile, WhatDependsOnTheBuildIsListedAndNotGuessed) {
  for (const char* text : {"FROM example.org/base:1\nRUN pip install torch\n",
                           "FROM python:3.12\nARG INDEX\nRUN pip install torch -i $INDEX\n",
                           "FROM python:3.12\nRUN if [ -n \"$A\" ]; then pip install torch==2.6.0; "
                           "fi\nRUN pip install torch\n"}) {
    const Report report = ProjectFolder("Dockerfile", text).judge(old_driver());
    EXPECT_THAT(problems(report), IsEmpty()) << text;
    EXPECT_THAT(skipped_text(report), HasSubstr("torch was not judged")) << text;
  }
}

TEST(Dockerfile, TheLastStageIsJudgedWithWhatItCopies) {
  ProjectFolder project("docker/Dockerfile", R"(ARG CUDA=12.4.1
FROM python:3.11 AS build
COPY deps/gpu.txt /tmp/requirements.txt
RUN pip install -r /tmp/requirements.txt
FROM build AS test
RUN pip install tensorflow
FROM nvidia/cuda:${CUDA}-cudnn-runtime-ubuntu22.04
COPY --from=build /opt/venv /opt/venv
)");
  project.add("deps/gpu.txt", "onnxruntime-gpu==1.20.1\n");
  const Report report = project.judge(old_driver());
  EXPECT_THAT(problems(report), IsEmpty());
  ASSERT_EQ(report.frameworks.size(), 1U);
  EXPECT_EQ(report.frameworks[0].uses_gpu, true);
  EXPECT_EQ(report.frameworks[0].cudnn, v("9.1"));
  EXPECT_EQ(project.judge({"--target", "test"}).frameworks.size(), 2U);
  EXPECT_EQ(project.judge({"--build-arg", "CUDA=12.8.1"}).facts.projects.at(0).image->cudnn,
            v("9.8.0"));
}

TEST(Dockerfile, AnImageThatLacksWhatAFrameworkNeedsIsReplaced) {
  const auto cases = std::to_array<std::array<const char*, 3>>(
      {{"12.4.1-runtime-ubuntu22.04", "error:library-missing", "12.4.1-cudnn-runtime-ubuntu22.04"},
       {"12.4.1-base-ubuntu22.04", "error:library-missing", "12.4.1-cudnn-runtime-ubuntu22.04"},
       {"12.2.2-cudnn8-devel-ubuntu22.04", "error:framework-cudnn-mismatch",
        "12.3.2-cudnn9-devel-ubuntu22.04"},
       {"12.8.1-cudnn-runtime-ubuntu22.04", "error:driver-too-old",
        "12.4.1-cudnn-runtime-ubuntu22.04"}});
  for (const auto& [tag, problem, mended] : cases) {
    ProjectFolder project(
        "Dockerfile",
        fmt::format("FROM nvidia/cuda:{} AS app\nRUN pip install onnxruntime-gpu==1.20.1\n", tag));
    EXPECT_THAT(problems(project.judge(old_driver())), ElementsAre(problem)) << tag;
    EXPECT_THAT(project.mend(old_driver()), IsEmpty()) << tag;
    EXPECT_THAT(project.text(),
                testing::StartsWith(fmt::format("FROM nvidia/cuda:{} AS app\n", mended)));
  }
}

TEST(Dockerfile, AFileThatWasNotCopiedIsNotRead) {
  ProjectFolder project(
      "Dockerfile",
      "FROM python:3.12\nRUN git clone x && cd x && pip install -r requirements.txt\n");
  EXPECT_EQ(project.add("requirements.txt", "torch\n").taken(), "");
}

TEST(Dockerfile, ACudaThatDoesNotKnowTheGpuIsNoPass) {
  const Arguments pascal{"--gpu", "GTX 1080", "--driver", "580"};
  EXPECT_THAT(
      problems(
          ProjectFolder("Dockerfile", "FROM nvidia/cuda:13.0.2-runtime-ubuntu24.04").judge(pascal)),
      ElementsAre("error:toolkit-gpu-unsupported"));
  EXPECT_THAT(
      problems(ProjectFolder("Dockerfile", "FROM pytorch/pytorch:1.6.0-cuda10.1-cudnn7-devel")
                   .judge(old_driver())),
      ElementsAre("warning:no-kernel-image"));
}

TEST(Dockerfile, ADataCentreGpuStartsANewerImage) {
  const ProjectFolder project("Dockerfile", "FROM nvidia/cuda:12.8.1-devel-ubuntu24.04\n");
  EXPECT_THAT(problems(project.judge({"--gpu", "H100", "--driver", "550"})), IsEmpty());
}

TEST(Dockerfile, LibrariesThatAptMayBringAreNotCalledMissing) {
  const ProjectFolder project("Dockerfile",
                              "FROM nvidia/cuda:12.4.1-runtime-ubuntu22.04\nRUN apt-get install -y "
                              "libcudnn9-cuda-12 && pip install onnxruntime-gpu==1.20.1\n");
  EXPECT_THAT(problems(project.judge(old_driver())), IsEmpty());
}

TEST(Dockerfile, FixesAreCorrectedCommandsAndTags) {
  ProjectFolder command("Dockerfile",
                        "FROM python:3.12\nRUN pip install torchvision \"torch>=2.4\" && true\n");
  EXPECT_THAT(command.mend(old_driver()), IsEmpty());
  EXPECT_THAT(command.text(),
              HasSubstr("' --extra-index-url https://download.pytorch.org/whl/cu126 && true"));
  ProjectFolder image(
      "Dockerfile", "FROM pytorch/pytorch:2.9.1-cuda13.0-cudnn9-runtime\nRUN pip install torch\n");
  EXPECT_THAT(image.mend(old_driver()), IsEmpty());
  EXPECT_THAT(image.text(), HasSubstr("pytorch/pytorch:2.9.1-cuda12.8-cudnn9-runtime"));
}

}  // namespace
}  // namespace gpucheck::test
