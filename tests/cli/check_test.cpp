#include <gmock/gmock.h>

#include "base/strings.hpp"
#include "binary/image.hpp"
#include "knowledge/support.hpp"
#include "model/library_names.hpp"
#include "support/elf_builder.hpp"
#include "support/fake_machine.hpp"
#include "support/findings.hpp"
#include "support/paths.hpp"

namespace gpucheck::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

TEST(Check, LinksNoNvidiaLibrary) {
  const binary::BinaryFile file(build_path("gpucheck"));
  ASSERT_THAT(file.image.needed, Not(IsEmpty()));
  for (const std::string& name : file.image.needed) EXPECT_FALSE(is_cuda_library(name)) << name;
}

TEST(Check, ReportsTheStackOfAHealthyMachine) {
  const FakeMachine machine;
  const Report report = machine.check();
  EXPECT_THAT(problems(report), IsEmpty());
  const Facts& facts = report.facts;
  EXPECT_EQ(facts.driver.cuda, v("13.0"));
  EXPECT_EQ(facts.driver.nvml_version, v("580.65.06"));
  EXPECT_EQ(facts.driver.libcuda_path, machine.library("libcuda.so.1"));
  ASSERT_EQ(facts.devices.size(), 1U);
  EXPECT_EQ(facts.devices[0].sm_count, 132);
  EXPECT_FALSE(facts.devices[0].telemetry.uncorrected_ecc_errors.has_value());
  const Library* cudnn = loading_library(facts, "cudnn");
  ASSERT_NE(cudnn, nullptr);
  EXPECT_EQ(cudnn->version, v("9.19.0"));
  EXPECT_EQ(cudnn->cuda, v("13.0"));
  EXPECT_EQ(cudnn->found_by, "LD_LIBRARY_PATH");
}

TEST(Check, TextFitsEightyColumnsWithoutColourOffATerminal) {
  const Result result = FakeMachine().run({"--no-bench"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, HasSubstr("NVIDIA H100 80GB HBM3, compute 9.0, 132 SMs"));
  EXPECT_THAT(result.out, Not(HasSubstr("\x1b")));
  for (const std::string& line : split(result.out, '\n')) EXPECT_LE(line.size(), 80U) << line;
}

TEST(Check, MatchesNvmlByIdentityNotByIndex) {
  FakeMachine machine;
  machine.environment["FAKE_GPUS"] = "3";
  const auto all = machine.check().facts.devices;
  ASSERT_EQ(all.size(), 3U);
  EXPECT_EQ(all[0].telemetry.temperature_c, 30);
  EXPECT_EQ(all[2].telemetry.temperature_c, 32);
  machine.environment["CUDA_VISIBLE_DEVICES"] = "2";
  const auto given = machine.check().facts.devices;
  ASSERT_EQ(given.size(), 1U);
  EXPECT_EQ(given[0].telemetry.temperature_c, 32);
}

TEST(Check, AHiddenGpuFailsWithStatusOne) {
  FakeMachine machine;
  machine.environment["CUDA_VISIBLE_DEVICES"] = "3";
  const Result result = machine.run({"--json"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(problems(result.report()), ElementsAre("error:devices-hidden"));
}

TEST(Check, OneFailingGpuDoesNotHideTheOthers) {
  FakeMachine machine;
  machine.environment["FAKE_GPUS"] = "3";
  machine.environment["FAKE_CRASHING_GPU"] = "1";
  const Report report = machine.check();
  EXPECT_THAT(problems(report), ElementsAre("error:probe-crashed"));
  EXPECT_THAT(finding_text(report, "probe-crashed"), HasSubstr("on GPU 1"));
  ASSERT_EQ(report.facts.devices.size(), 3U);
  EXPECT_EQ(report.facts.devices[2].sm_count, 132);
  EXPECT_FALSE(machine.check({"--require", "gpus>=3"}).requirements.at(0).met);
}

TEST(Check, RunsNothingOnABusyGpu) {
  FakeMachine machine;
  machine.environment["FAKE_BUSY_GPU"] = "0";
  const Report report = machine.check();
  EXPECT_FALSE(report.facts.devices.at(0).kernel_launch.has_value());
  EXPECT_THAT(report.skipped,
              testing::Contains(testing::Field(&Skipped::reason, "another process is using it")));
}

TEST(Devices, PrintsProperties) {
  const Result result = FakeMachine().run({"devices"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, testing::ContainsRegex("CUDA cores +16896 \\(128 per SM\\)"));
  EXPECT_THAT(result.out, testing::ContainsRegex("Warp size +32"));
  EXPECT_THAT(result.out, testing::ContainsRegex("CUDA runtime +13"));
}

TEST(Check, FindsRequiredLibrariesOnTheLibraryPath) {
  FakeMachine machine;
  for (const auto& [soname, rest] :
       {std::pair{"libcublas.so.13", ".1.0.3"}, {"libnccl.so.2", ".27.3"}}) {
    write_elf(machine.files, std::string("lib/") + soname + rest, {.soname = soname});
    machine.files.link(std::string("lib/") + soname, std::string(soname) + rest);
  }
  const Report report = machine.check({"--require", "cublas=13.1,nccl>=2.27"});
  EXPECT_EQ(status_of(report), Status::pass) << write_json(report);
}

TEST(Check, AFailureNamesTheMissingSymbol) {
  FakeMachine machine;
  machine.files.copy("lib/libcublasLt.so.13", built_fake("libempty.so"));
  EXPECT_EQ(machine.check().facts.failures.at(0).missing_symbol, "cublasLtGetVersion");
}

}  // namespace
}  // namespace gpucheck::test
