#include <gmock/gmock.h>

#include <filesystem>

#include "base/strings.hpp"
#include "support/fake_machine.hpp"
#include "support/findings.hpp"
#include "support/paths.hpp"

// The real executable, on fake libraries that do a GPU's work on the CPU.
namespace gpucheck {
namespace {

using test::problems;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class BenchCommand : public testing::Test {
 protected:
  void run(std::vector<std::string> arguments) {
    arguments.emplace_back("--json");
    result = machine.run(arguments);
    report = result.report();
  }
  void run_small(const std::string& precisions, std::vector<std::string> more = {}) {
    more.insert(more.begin(),
                {"bench", "--size", "40x24x32", "--sustain", "0", "--precision", precisions});
    run(more);
  }

  [[nodiscard]] std::vector<std::string> figures() const {
    std::vector<std::string> names;
    for (const Benchmark& one : report.facts.benchmarks) {
      names.push_back(fmt::format("{} {}{}", one.engine,
                                  one.work == "gemm" ? *one.precision : one.work,
                                  one.verified == true ? "" : " WRONG"));
    }
    return names;
  }
  [[nodiscard]] std::vector<std::string> skips() const {
    std::vector<std::string> lines;
    for (const Skipped& skip : report.skipped) lines.push_back(skip.check + ": " + skip.reason);
    return lines;
  }

  test::FakeMachine machine;
  test::Result result;
  Report report;
};

TEST_F(BenchCommand, ThePlainCheckMeasuresEveryGpuInOrderAtASizeThatFits) {
  machine.environment["FAKE_GPUS"] = "2";
  run({});
  EXPECT_THAT(figures(), ElementsAre("wmma fp16", "cublaslt fp16", "cublaslt bf16", "wmma fp16",
                                     "cublaslt fp16", "cublaslt bf16"));
  EXPECT_THAT(problems(report), IsEmpty());
  EXPECT_EQ(result.err, "");
  const Benchmark& last = report.facts.benchmarks.at(5);
  EXPECT_EQ(last.device, 1);
  EXPECT_EQ(last.unit, "TFLOPS");
  EXPECT_EQ(last.library, machine.library("libcublasLt.so.13"));
  EXPECT_FALSE(last.full_size);
  EXPECT_TRUE(last.under_load.value().temperature_c);
}

TEST_F(BenchCommand, TheNativeKernelStandsInForALibraryThatIsAbsentOrWillNotStart) {
  machine.environment["FAKE_CUBLASLT_FAULT"] = "cannot_start";
  run({});
  EXPECT_THAT(figures(), ElementsAre("wmma fp16", "native fp16", "native bf16"));
  EXPECT_EQ(report.facts.benchmarks.back().instruction, "wgmma");
  machine.environment["FAKE_SM"] = "75";
  run({});
  EXPECT_THAT(figures(), ElementsAre("wmma fp16", "native fp16"));
  EXPECT_EQ(report.facts.benchmarks.back().instruction, "mma_sync");
}

TEST_F(BenchCommand, ADesktopsOwnProcessDoesNotMakeTheGpuBusy) {
  machine.environment["FAKE_BUSY_GPU"] = "0";
  EXPECT_FALSE(machine.check().facts.devices.at(0).kernel_launch);
  machine.environment["FAKE_NVML_FAULT"] = "desktop";
  EXPECT_TRUE(machine.check().facts.devices.at(0).kernel_launch);
}

TEST_F(BenchCommand, EveryCheckReadsTheRecoveryActionAndTheLinks) {
  machine.environment["FAKE_LINKS_DOWN"] = "18";
  EXPECT_THAT(problems(machine.check()), IsEmpty());
  machine.environment["FAKE_GPUS"] = "2";
  machine.environment["FAKE_LINKS_DOWN"] = "2";
  EXPECT_THAT(test::finding(machine.check(), "link-degraded").title, HasSubstr("16 of 18"));
  machine.environment["FAKE_RECOVERY_ACTION"] = "1";
  EXPECT_THAT(test::finding_text(machine.check(), "gpu-fault"), HasSubstr(" -r"));
}

TEST_F(BenchCommand, NoBenchSaysSo) {
  report = machine.check();
  EXPECT_THAT(figures(), IsEmpty());
  EXPECT_THAT(skips(), Contains("benchmark: --no-bench was given"));
}

TEST_F(BenchCommand, TheFullRunVerifiesEveryFigure) {
  run({"bench", "--size", "40x24x32", "--sustain", "0.3"});
  ASSERT_THAT(figures(), testing::SizeIs(19));
  EXPECT_THAT(figures(), Each(Not(HasSubstr("WRONG"))));
  EXPECT_THAT(problems(report), IsEmpty());
  const auto& all = report.facts.benchmarks;
  EXPECT_EQ(all[0].shape, "192x256x64");
  EXPECT_TRUE(all[8].under_load.value().compute_processes);  // Only a whole reading has this.
  EXPECT_EQ(all[16].unit, "TOPS");
  EXPECT_EQ(all[16].shape, "40x24x32");
  EXPECT_EQ(all.back().mode, "sustained");
  EXPECT_GE(all.back().timeline.back().seconds, 0.29);
}

TEST_F(BenchCommand, OneCorruptedElementIsAWrongResult) {
  machine.environment["FAKE_CUBLASLT_FAULT"] = "wrong_matmul";
  run_small("fp64,fp8,int8");
  EXPECT_THAT(figures(),
              ElementsAre("cublaslt fp64 WRONG", "cublaslt fp8 WRONG", "cublaslt int8 WRONG"));
  EXPECT_THAT(problems(report), ElementsAre("error:wrong-result"));
  EXPECT_EQ(result.status, 1);
}

TEST_F(BenchCommand, WorkThatWasNotDoneIsAWrongResult) {
  machine.environment["FAKE_CUBLASLT_FAULT"] = "matmul_does_nothing";
  run_small("fp32,int8");
  EXPECT_THAT(figures(), ElementsAre("cublaslt fp32 WRONG", "cublaslt int8 WRONG"));
}

TEST_F(BenchCommand, OurOwnKernelIsCheckedToo) {
  machine.environment["FAKE_CUDA_FAULT"] = "wrong_wmma";
  run({});
  EXPECT_THAT(figures(), ElementsAre("wmma fp16 WRONG", "cublaslt fp16", "cublaslt bf16"));
  EXPECT_THAT(problems(report), ElementsAre("error:wrong-result"));
}

TEST_F(BenchCommand, EveryCopyIsCheckedToItsLastByte) {
  machine.environment["FAKE_CUDA_FAULT"] = "short_copies";
  run({"bench", "--size", "16", "--sustain", "0"});
  EXPECT_THAT(figures(), testing::IsSupersetOf({"memory read", "memory copy WRONG",
                                                "memory host_to_device WRONG",
                                                "memory device_to_host WRONG"}));
}

TEST_F(BenchCommand, WhereOurKernelsDoNotLoadCublasLtStillRunsVerified) {
  machine.environment["FAKE_CUDA_FAULT"] = "only_old_ptx_loads";
  run({});
  EXPECT_THAT(figures(), ElementsAre("cublaslt fp16", "cublaslt bf16"));
  EXPECT_THAT(skips(), Contains(HasSubstr("wmma fp16 benchmark on GPU 0: gpucheck's own kernels")));
  EXPECT_THAT(problems(report), IsEmpty());
}

TEST_F(BenchCommand, AWheelsCublasLtIsUsedWithoutJudgingItsEnvironment) {
  const std::string wheel =
      machine.files.copy("env/lib/python3.12/site-packages/nvidia/cu13/lib/libcublasLt.so.13",
                         test::built_fake("libcublasLt.so.13"));
  machine.files.write("env/pyvenv.cfg", "version = 3.12.3\n");
  std::filesystem::remove(machine.library("libcublasLt.so.13"));
  run_small("fp32", {"--python", machine.files.path("env")});
  EXPECT_EQ(report.facts.benchmarks.at(0).library, wheel);
  EXPECT_FALSE(report.facts.python);
}

TEST_F(BenchCommand, ASmallGpuGetsASmallTiling) {
  machine.environment["FAKE_SHARED_KIB"] = "64";
  run_small("fp16");
  EXPECT_EQ(report.facts.benchmarks.at(0).shape, "128x128x32");
}

TEST_F(BenchCommand, ATakenGpuIsOneSkip) {
  machine.environment["FAKE_CUDA_FAULT"] = "exclusive";
  run_small("fp32");
  EXPECT_THAT(skips(), Contains(testing::StartsWith("benchmark on GPU 0: the GPU is taken")));
  EXPECT_THAT(problems(report), IsEmpty());
}

TEST_F(BenchCommand, ALibraryThatWillNotStartIsASkip) {
  machine.environment["FAKE_CUBLASLT_FAULT"] = "cannot_start";
  run_small("fp32");
  EXPECT_THAT(skips(), Contains(HasSubstr("cublasLtCreate returned")));
  EXPECT_THAT(problems(report), IsEmpty());
}

TEST_F(BenchCommand, ASizeThatCannotRunIsSkippedWithTheReason) {
  run({"bench", "--size", "20x20x20", "--precision", "fp32,fp8", "--sustain", "0"});
  EXPECT_THAT(figures(), ElementsAre("cublaslt fp32"));
  EXPECT_THAT(skips(), Contains(HasSubstr("try multiples of 16")));
  run({"bench", "--size", "262144", "--precision", "fp64", "--sustain", "0"});
  EXPECT_THAT(skips(), Contains(HasSubstr("needs 1572865 MiB")));
}

TEST_F(BenchCommand, ACrashKeepsWhatWasMeasured) {
  machine.environment["FAKE_CUBLASLT_FAULT"] = "matmul_crashes";
  run({});
  EXPECT_THAT(figures(), ElementsAre("wmma fp16"));
  EXPECT_THAT(problems(report), ElementsAre(HasSubstr("probe-crashed")));
  EXPECT_EQ(report.facts.failures.at(0).file, machine.library("libcublasLt.so.13"));
  EXPECT_THAT(skips(), Contains("cublaslt bf16 benchmark on GPU 0: the benchmark crashed or hung"));
}

TEST_F(BenchCommand, AHangEndsAtTheDeadline) {
  machine.environment["FAKE_CUBLASLT_FAULT"] = "matmul_hangs";
  run_small("fp32", {"--timeout", "3"});
  EXPECT_THAT(problems(report), ElementsAre(HasSubstr("probe-timeout")));
}

TEST_F(BenchCommand, AHangIsNotWaitedOutOnEveryGpu) {
  machine.environment["FAKE_CUBLASLT_FAULT"] = "matmul_hangs";
  machine.environment["FAKE_GPUS"] = "3";
  run_small("fp32", {"--timeout", "3"});
  EXPECT_THAT(problems(report), ElementsAre(HasSubstr("probe-timeout")));
  EXPECT_THAT(skips(), Contains("benchmark on GPU 2: it hung on other GPUs"));
}

TEST_F(BenchCommand, AFaultOnTheGpuIsAFailureAndNotASkip) {
  machine.environment["FAKE_CUDA_FAULT"] = "wmma_faults";
  run_small("fp16");
  EXPECT_EQ(report.facts.failures.at(0).step, "the wmma fp16 benchmark");
  EXPECT_GT(report.facts.failures.at(0).status, 0);
  EXPECT_THAT(problems(report), testing::SizeIs(1));
}

TEST_F(BenchCommand, CtrlCPrintsWhatWasMeasured) {
  machine.environment["FAKE_CUBLASLT_FAULT"] = "matmul_hangs";
  machine.environment["FAKE_PID_FILE"] = machine.files.path("pid");
  result = test::run_program(
      {"/bin/sh", "-c",
       R"((until [ -s "$FAKE_PID_FILE" ]; do /bin/sleep 0.05; done; kill -INT $$) & exec "$0" --json)",
       test::build_path("gpucheck")},
      machine.environment);
  report = result.report();
  EXPECT_EQ(result.status, 130);
  EXPECT_THAT(figures(), ElementsAre("wmma fp16"));
  EXPECT_THAT(problems(report), ElementsAre("error:interrupted"));
  EXPECT_THAT(skips(), Contains("cublaslt fp16 benchmark on GPU 0: interrupted"));
}

TEST_F(BenchCommand, BadOptionsAreRefusedByName) {
  const std::vector<std::pair<std::string, std::string>> bad{
      {"--precision", "fp4"}, {"--size", "1x2"}, {"--sustain", "-1"}, {"--sustain", "nan"},
      {"--device", "-1"},     {"--device", "7"}, {"--device", "all"}};
  for (const auto& [option, value] : bad) {
    result = machine.run({"bench", fmt::format("{}={}", option, value)});
    EXPECT_EQ(result.status, 2) << option;
    EXPECT_THAT(result.err, HasSubstr(value));
    EXPECT_EQ(result.out, "");
  }
}

}  // namespace
}  // namespace gpucheck
