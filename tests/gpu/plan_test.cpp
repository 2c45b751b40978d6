#include "gpu/bench/plan.hpp"

#include <gmock/gmock.h>

#include "gpu/bench/library_choice.hpp"
#include "gpucheck/error.hpp"
#include "knowledge/tables.hpp"
#include "support/findings.hpp"

namespace gpucheck::bench {
namespace {

using test::v;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Planning : public testing::Test {
 protected:
  Planning() {
    gpu().index = 0;
    gpu().uuid = "GPU-0";
    gpu().convolution = Proof{.outcome = ProofOutcome::passed, .library = "/lib/libcudnn.so.9"};
    facts.driver.nvml_result = 0;
    add_cublaslt("12.8.4");
  }

  Device& gpu() { return facts.devices.front(); }
  Library& add_cublaslt(const std::string& version) {
    return facts.libraries.emplace_back(
        Library{.name = "cublasLt", .version = v(version), .path = "/" + version});
  }
  void add_gpu() {
    facts.devices.push_back(gpu());
    facts.devices.back().index = static_cast<int>(facts.devices.size()) - 1;
  }

  [[nodiscard]] Agenda agenda() const { return make_agenda(facts, options, built_in_tables()); }
  [[nodiscard]] LibraryChoice choice() {
    return choose_cublaslt(facts, gpu(), built_in_tables().cuda);
  }

  [[nodiscard]] std::vector<std::string> tasks() const {
    std::vector<std::string> names;
    for (const Plan& plan : agenda().plans) {
      for (const Task& task : plan.tasks) {
        if (!task.stand_in) names.push_back(name_of(task));
      }
    }
    return names;
  }
  [[nodiscard]] std::vector<std::string> skips() const {
    std::vector<std::string> lines;
    for (const Skipped& skip : agenda().skipped) lines.push_back(skip.check + ": " + skip.reason);
    return lines;
  }

  Facts facts = test::healthy_machine();
  BenchOptions options;
};

TEST_F(Planning, WindowsManagesEveryGpuThatIsNotUnderTcc) {
  const auto stress = [&] {
    return make_agenda(facts, options, built_in_tables(), 30).plans.at(0);
  };
  gpu().memory_bytes = 8000;
  gpu().telemetry.memory_used_bytes = 3000;
  EXPECT_FALSE(stress().watchdog);
  facts.host.os = "windows";
  EXPECT_TRUE(stress().watchdog);
  EXPECT_EQ(stress().sharing, MemorySharing::pages);
  EXPECT_EQ(stress().unused_bytes, 5000);
  gpu().driver_model = "TCC";
  EXPECT_FALSE(stress().watchdog);
  EXPECT_EQ(stress().sharing, MemorySharing::none);
  EXPECT_FALSE(stress().unused_bytes);
}

TEST_F(Planning, StressLeavesMemoryThatAnUnseenProcessHolds) {
  const auto plans = [&] {
    return make_agenda(facts, options, built_in_tables(), 30).plans.size();
  };
  gpu().memory_bytes = std::int64_t{80} << 30;
  gpu().telemetry.compute_processes = gpu().telemetry.utilization_percent = 0;
  gpu().telemetry.memory_used_bytes = std::int64_t{3} << 30;
  EXPECT_EQ(plans(), 1U);
  gpu().telemetry.memory_used_bytes = std::int64_t{70} << 30;
  EXPECT_EQ(plans(), 0U);
  options.use_busy_gpus = true;
  EXPECT_EQ(plans(), 1U);
}

TEST_F(Planning, TheQuickRunIsThreeFigures) {
  EXPECT_THAT(tasks(), ElementsAre("wmma fp16", "cublaslt fp16", "cublaslt bf16"));
  EXPECT_THAT(skips(), IsEmpty());
}

TEST_F(Planning, TheFullRunIsEverything) {
  options.full = true;
  EXPECT_THAT(
      tasks(),
      ElementsAre("wmma fp16", "wmma fp16 ceiling", "wmma bf16", "wmma bf16 ceiling", "native fp16",
                  "native bf16", "memory read", "memory copy", "memory host_to_device",
                  "memory device_to_host", "cublaslt fp64", "cublaslt fp32", "cublaslt tf32",
                  "cublaslt fp16", "cublaslt bf16", "cublaslt fp8", "cublaslt int8",
                  "cudnn fp16 convolution", "cublaslt bf16 sustained"));
  EXPECT_THAT(skips(), IsEmpty());
}

TEST_F(Planning, NamedPrecisionsRunOnceAndTheFirstIsSustained) {
  options = {.full = true, .precisions = {"int8", "fp64", "int8"}};
  EXPECT_THAT(tasks(), ElementsAre("cublaslt fp64", "cublaslt int8", "cublaslt int8 sustained"));
  options.sustain_seconds = 0;
  EXPECT_THAT(tasks(), ElementsAre("cublaslt fp64", "cublaslt int8"));
}

TEST_F(Planning, WhatTheGpuLacksIsSkippedWithTheReason) {
  gpu().compute_capability = v("7.5");
  options.full = true;
  EXPECT_THAT(
      skips(),
      Contains(
          "cublaslt fp8 benchmark on GPU 0: it needs compute capability 8.9, and the GPU has 7.5"));
  EXPECT_THAT(tasks(), Not(Contains(HasSubstr("bf16"))));
  EXPECT_THAT(tasks(), Contains("cublaslt fp16 sustained"));
}

TEST_F(Planning, AGpuWithoutTensorCoresGetsAQuickFigureInFp32) {
  gpu().compute_capability = v("6.1");
  EXPECT_THAT(tasks(), ElementsAre("cublaslt fp32"));
  gpu().compute_capability = v("7.5");
  gpu().name = "NVIDIA GeForce GTX 1660 Ti";
  EXPECT_THAT(tasks(), ElementsAre("cublaslt fp32"));
}

TEST_F(Planning, AnIntegratedGpuHasNoTransfers) {
  gpu().integrated = true;
  options.full = true;
  EXPECT_THAT(tasks(), Not(Contains(HasSubstr("host"))));
  EXPECT_THAT(tasks(), Contains("memory copy"));
}

TEST_F(Planning, WithoutLibrariesOurOwnKernelIsSustained) {
  facts.libraries.clear();
  gpu().convolution.reset();
  options = {.full = true, .precisions = {"fp16"}};
  EXPECT_THAT(tasks(), ElementsAre("wmma fp16", "wmma fp16 ceiling", "native fp16",
                                   "native fp16 sustained"));
  EXPECT_THAT(skips(), ElementsAre(HasSubstr("cuBLASLt is not installed"), HasSubstr("no cuDNN")));
}

TEST_F(Planning, NoGpuIsOneSkip) {
  gpu().index.reset();
  options = {.full = true, .devices = {3}};
  EXPECT_THAT(skips(), ElementsAre("benchmark: CUDA has no GPU to run it on"));
}

TEST_F(Planning, OnlyTheChosenGpusRun) {
  add_gpu();
  options.devices = {1, 1};
  ASSERT_EQ(agenda().plans.size(), 1U);
  EXPECT_EQ(agenda().plans[0].device, 1);
  options.devices = {2};
  EXPECT_THROW(static_cast<void>(agenda()), InputError);
}

TEST_F(Planning, ABusyGpuIsLeftAloneUnlessForced) {
  gpu().telemetry = {.memory_used_bytes = std::int64_t{8} << 30, .compute_processes = 1};
  EXPECT_THAT(tasks(), IsEmpty());
  EXPECT_THAT(skips(), ElementsAre(HasSubstr("--force")));
  options.use_busy_gpus = true;
  EXPECT_THAT(tasks(), Not(IsEmpty()));
}

TEST_F(Planning, AHangRulesOutItsGpuButACrashInCudnnDoesNot) {
  add_gpu();
  facts.failures = {{.kind = FailureKind::crashed, .file = "/lib/libcudnn.so.9", .device = 0}};
  EXPECT_EQ(agenda().plans.size(), 2U);
  facts.failures[0].kind = FailureKind::timed_out;
  EXPECT_THAT(skips(), ElementsAre("benchmark on GPU 0: probing it crashed or hung"));
}

TEST_F(Planning, NvmlIsNotAskedAgainAfterItHung) {
  EXPECT_EQ(agenda().plans.at(0).uuid, "GPU-0");
  facts.failures = {
      {.kind = FailureKind::timed_out, .file = "/lib/libnvidia-ml.so.1", .device = 0}};
  EXPECT_FALSE(agenda().plans.at(0).uuid);
}

TEST_F(Planning, TheNewestSoundCublasLtComesFirst) {
  add_cublaslt("13.1.0");
  add_cublaslt("13.2.0").defect = "is truncated";
  add_cublaslt("12.8.3").loads = true;
  add_cublaslt("12.9.1");
  facts.failures = {{.file = "/12.9.1"}};
  EXPECT_THAT(choice().paths, ElementsAre("/13.1.0", "/12.8.3", "/12.8.4"));
}

TEST_F(Planning, CublasLtMustSuitTheDriver) {
  facts.driver = {.version = v("535.104.05"), .cuda = v("12.2")};
  add_cublaslt("13.1.0");
  EXPECT_THAT(choice().paths, ElementsAre("/12.8.4"));
}

TEST_F(Planning, CublasLtMustSuitTheGpu) {
  facts.libraries.clear();
  for (const char* version : {"10.2.2", "11.9.2", "11.11.3", "13.1.0"}) add_cublaslt(version);
  EXPECT_THAT(choice().paths, ElementsAre("/13.1.0", "/11.11.3"));
  gpu().compute_capability = v("7.0");
  EXPECT_THAT(choice().paths, ElementsAre("/11.11.3", "/11.9.2"));
  gpu().compute_capability = v("12.0");
  facts.libraries.pop_back();
  EXPECT_THAT(choice().why_none, HasSubstr("/11.11.3 is older than this GPU"));
}

}  // namespace
}  // namespace gpucheck::bench
