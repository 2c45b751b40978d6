#include <gmock/gmock.h>

#include <filesystem>

#include "binary/image.hpp"
#include "probe/frameworks.hpp"
#include "support/findings.hpp"
#include "support/python_environment.hpp"

namespace gpucheck::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// The real script and a real interpreter, on a `torch` that is a few lines of Python.
class DeepRun : public ::testing::Test, public FakeVenv {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(interpreter)) GTEST_SKIP() << "there is no " << interpreter;
    if (binary::BinaryFile(interpreter).image.foreign)
      GTEST_SKIP() << "Python is for another processor";
    add_wheels("9.10.2");
    add_torch();
    facts = probed();
    facts.python->executable = interpreter;
    set("PYTHONPATH", files.path(site("")));
  }

  Report run(const std::string& changes, const ProbeOptions& options = {}) {
    files.write(site("torch/__init__.py"), R"(
import os, time
from types import SimpleNamespace as N
value, available = 36.0, True
name = os.environ.get("CUDA_VISIBLE_DEVICES", "Fake GPU")
cuda = N(is_available=lambda: available, get_device_name=lambda index: name)
backends = N(cudnn=N(version=lambda: 91900))
ones = lambda shape, device: None
nn = N(functional=N(conv2d=lambda image, kernel: N(mean=lambda: value)))
)" + changes);
    probe_frameworks_deeply(facts, options);
    return judge(facts);
  }

  const std::string interpreter = "/usr/bin/python3";
  Facts facts;
};

TEST_F(DeepRun, TorchsOwnCheckOfCudnnIsPartOfTheRun) {
  const Report report = run("backends.cudnn.version = lambda: 1 / 0");
  EXPECT_EQ(report.facts.frameworks.at(0).run.value().outcome, "failed");
}

TEST_F(DeepRun, ReportsTheDeviceAndTheLibrariesReallyUsed) {
  write_cudnn(files, "other", "9.12.0");
  const Report report =
      run("print('noise'); os.write(3, b'junk\\n')\nimport ctypes; ctypes.CDLL('" +
          files.path("other/libcudnn_graph.so.9") + "')");
  EXPECT_THAT(problems(report), IsEmpty());
  EXPECT_EQ(report.frameworks.at(0).basis, "run");
  EXPECT_EQ(report.frameworks.at(0).remark, "ran on Fake GPU");
  EXPECT_EQ(report.frameworks.at(0).cudnn, v("9.12.0"));
  EXPECT_FALSE(std::filesystem::exists(files.path(site("torch/__pycache__"))));
}

TEST_F(DeepRun, SuccessOverrulesAPredictedFailure) {
  facts.frameworks[0].built_cudnn = v("9.20");
  EXPECT_THAT(problems(facts), ElementsAre("error:framework-cudnn-mismatch"));
  const Report report = run("");
  EXPECT_THAT(problems(report), IsEmpty());
  EXPECT_EQ(report.frameworks.at(0).uses_gpu, true);
}

TEST_F(DeepRun, FailureOverrulesAPredictedSuccess) {
  EXPECT_THAT(problems(run("available = False")), ElementsAre("error:framework-cpu-only"));
  EXPECT_THAT(problems(run("value = 35.0")), ElementsAre("error:wrong-result"));
  EXPECT_THAT(finding_text(run("raise OSError('a novel trouble')"), "probe-crashed"),
              HasSubstr("OSError: a novel trouble"));
  EXPECT_THAT(finding_text(run("os.abort()"), "probe-crashed"),
              HasSubstr("SIGABRT while importing"));
  EXPECT_THAT(problems(run("time.sleep(600)", {.timeout = std::chrono::seconds(2)})),
              ElementsAre("error:probe-timeout"));
}

TEST_F(DeepRun, AKnownMessageGivesItsCause) {
  EXPECT_THAT(problems(run("raise RuntimeError('CUDA error: no kernel image is available for "
                           "execution on the device')")),
              ElementsAre("error:no-kernel-image"));
}

TEST_F(DeepRun, AForeseenFailureIsNotReportedTwice) {
  facts.frameworks[0].built_cudnn = v("9.20");
  EXPECT_THAT(problems(run("raise RuntimeError('no')")),
              ElementsAre("error:framework-cudnn-mismatch"));
}

TEST_F(DeepRun, AnExtensionIsImportedAfterItsFrameworkAndNamedWhenItFails) {
  for (const std::string name : {"sound", "broken"}) {
    add_extension(name, "1.0", {"torch"}, {{name + "/_C.so", {.needed = {"libtorch_cuda.so"}}}});
  }
  files.write(site("sound/__init__.py"), "import sys; assert 'torch' in sys.modules");
  files.write(
      site("broken/__init__.py"),
      "raise RuntimeError('CUDA error: no kernel image is available for execution on the device')");
  facts.extensions = probed().extensions;
  const Report report = run("");
  EXPECT_THAT(problems(report), ElementsAre("error:no-kernel-image"));
  EXPECT_THAT(finding_text(report, "no-kernel-image"), HasSubstr("broken 1.0 failed"));
  EXPECT_EQ(report.facts.extensions.at(1).run.value().outcome, "imported");
}

TEST_F(DeepRun, WhatACrashPrintedIsKept) {
  EXPECT_THAT(finding_text(run("os.write(2, b'last words'); os.abort()"), "probe-crashed"),
              HasSubstr("last words"));
}

TEST_F(DeepRun, AnAllocatorOptionThatTorchRefusesNamesTheVariable) {
  facts.frameworks[0].version = "2.9.1";
  facts.host.environment["PYTORCH_ALLOC_CONF"] = "expandable_segment:True";
  const std::string said =
      "said = \"Unrecognized key 'expandable_segment' in CUDA allocator config.\"\n";
  for (const char* failure :
       {"raise ValueError(said)",
        "os.write(2, f'terminate called\\n  what():  {said}\\n'.encode() + b'frame #1\\n' * 300)\n"
        "os.abort()"}) {
    const Report report = run(said + failure);
    EXPECT_THAT(problems(report), ElementsAre("error:harmful-env-var"));
    EXPECT_EQ(finding(report, "harmful-env-var").subject.name, "PYTORCH_ALLOC_CONF");
    EXPECT_THAT(finding(report, "harmful-env-var").fix, ElementsAre("unset PYTORCH_ALLOC_CONF"));
  }
}

TEST_F(DeepRun, LeavesBusyGpusAlone) {
  facts.devices.push_back(facts.devices[0]);
  facts.devices[0].telemetry.compute_processes = 1;
  facts.devices[1].index = 1;
  facts.devices[1].uuid = "GPU-second";
  EXPECT_EQ(run("").facts.frameworks.at(0).run.value().device, "GPU-second");

  facts.frameworks[0].run.reset();
  facts.devices[1].telemetry.compute_processes = 1;
  EXPECT_FALSE(run("").facts.frameworks.at(0).run);
  EXPECT_THAT(facts.unmeasured.back().reason, HasSubstr("busy"));
}

}  // namespace
}  // namespace gpucheck::test
