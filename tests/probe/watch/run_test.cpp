#include <gmock/gmock.h>
#include <unistd.h>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "os/system.hpp"
#include "support/elf_builder.hpp"
#include "support/fake_machine.hpp"
#include "support/findings.hpp"
#include "support/paths.hpp"

namespace gpucheck::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class RunCommand : public testing::Test {
 protected:
  RunCommand() {
    machine.environment["PATH"] = "/usr/bin:/bin";
    machine.environment["FAKE_NVML_PID_FILE"] = machine.files.path("pid");
  }

  // The fake NVML lists a program on GPU 0 once its id is written, and notes each time that it
  // does.
  [[nodiscard]] std::string start_on_gpu() const {
    return fmt::format(R"({} 120 libcuda.so.1 >/dev/null 2>&1 & echo $! >"$FAKE_NVML_PID_FILE")",
                       loader);
  }

  static std::string stop_once_listed() {
    return R"sh(listed="$FAKE_NVML_PID_FILE.listed"; pid=$(cat "$FAKE_NVML_PID_FILE"); : >"$listed"
        while [ $(wc -l <"$listed") -lt 4 ] && kill -0 $pid; do sleep 0.1; done
        sleep 0.5; kill $pid)sh";
  }

  [[nodiscard]] std::string on_gpu(const std::string& then) const {
    return fmt::format("{}; {}; {}", start_on_gpu(), stop_once_listed(), then);
  }

  Report watch(const std::string& script, std::vector<std::string> options = {}) {
    options.insert(options.begin(), {"run", "--json", "--output", "-"});
    options.insert(options.end(), {"--", "sh", "-c", script});
    result = machine.run(options);
    return result.report();
  }

  // On a loaded machine gpucheck may rightly say that it could not tell.
  template <class Watch>
  static Report once_decided(const Watch& attempt) {
    Report report = attempt();
    for (int again = 0; again < 5 && !report.facts.process->used_gpu; ++again) report = attempt();
    return report;
  }

  Report watch_decided(const std::string& script, const std::vector<std::string>& options = {}) {
    return once_decided([&] { return watch(script, options); });
  }

  const std::string loader = build_path("tests/fakes/load_and_wait");
  FakeMachine machine;
  Result result;
};

TEST_F(RunCommand, SeesAGrandchildUseTheGpu) {
  const Report report =
      watch(on_gpu("echo 'CUDA error: out of memory, retrying' >&2"), {"--require", "gpu-used"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(problems(report), IsEmpty());
  const WatchedProcess& process = report.facts.process.value();
  EXPECT_EQ(process.used_gpu, true);
  EXPECT_EQ(process.gpus.at(0).device, 0);
  EXPECT_EQ(process.gpus.at(0).peak_memory_bytes, std::int64_t{3} << 30);
  EXPECT_THAT(process.libraries, ElementsAre(machine.library("libcuda.so.1")));
}

TEST_F(RunCommand, FollowsAnOrphan) {
  EXPECT_EQ(watch("(" + start_on_gpu() + "); " + stop_once_listed()).facts.process->used_gpu, true);
}

TEST_F(RunCommand, WhatTheShellStartedBeforeItBecameGpucheckIsNotTheCommands) {
  const std::string script = start_on_gpu() + R"(; exec "$0" run --json --output - -- sleep 2)";
  const Report report = once_decided([&] {
    result = run_program({"sh", "-c", script, build_path("gpucheck")}, machine.environment);
    static_cast<void>(run_program({"sh", "-c", "kill $(cat \"$0\")", machine.files.path("pid")}));
    return result.report();
  });
  EXPECT_EQ(report.facts.process->used_gpu, false);
  EXPECT_EQ(report.facts.process->processes, 1);
}

TEST_F(RunCommand, WhatHappensWhileGpucheckIsStoppedIsUnknown) {
  // Each waits without a child, whose ending out of sight would be a doubt of its own.
  const std::string settle = "n=0; while [ $n -lt 100000 ]; do n=$((n + 1)); done";
  const Report report = watch(
      fmt::format("{0}; kill -STOP $PPID; {1} 2 libcuda.so.1; kill -CONT $PPID; {0}; sleep 0.5",
                  settle, loader));
  EXPECT_EQ(report.facts.process->used_gpu, std::nullopt);
}

TEST_F(RunCommand, ADriversUserThatEndsOutOfSightIsUnknown) {
  const Report report =
      watch(loader +
            " 60 libcuda.so.1 & sleep 2; kill -STOP $PPID; kill $!; sleep 0.4; kill -CONT $PPID");
  EXPECT_EQ(report.facts.process->used_gpu, std::nullopt);
}

TEST_F(RunCommand, ABriefUserOfTheDriverIsUnknown) {
  const auto is_unknown = [&] {
    return !watch(loader + " 60 libcuda.so.1 & sleep 0.4; kill $!; wait").facts.process->used_gpu;
  };
  // On a loaded machine it may not be brief at the first attempt.
  EXPECT_TRUE(is_unknown() || is_unknown() || is_unknown());  // NOLINT(misc-redundant-expression)
}

TEST_F(RunCommand, LoadingTheDriverIsNotUse) {
  const std::string script = loader + " 2 libcuda.so.1";
  EXPECT_THAT(problems(watch_decided(script)), ElementsAre("warning:gpu-unused"));
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(problems(watch(script, {"--require", "gpu-used"})),
              Contains("error:requirement-unmet"));
  EXPECT_EQ(result.status, 1);
}

TEST_F(RunCommand, WhatCannotBeSeenIsUnknownAndMeetsNoRequirement) {
  const Report report =
      watch(loader + " 60 & echo $! >\"$FAKE_NVML_PID_FILE.left\"", {"--require", "gpu-used"});
  static_cast<void>(
      run_program({"sh", "-c", "kill $(cat \"$0\")", machine.files.path("pid.left")}));
  EXPECT_EQ(report.facts.process->used_gpu, std::nullopt);
  EXPECT_THAT(problems(report), ElementsAre("error:requirement-unmet"));
  EXPECT_TRUE(includes_by(report.skipped, "whether it used a GPU", &Skipped::check));
}

TEST_F(RunCommand, TheMachineIsJudgedWithTheProgramsOwnVariables) {
  const Report report = watch_decided(
      fmt::format("FAKE_CUINIT=100 CUDA_VISIBLE_DEVICES=-1 {} 2 libcuda.so.1", loader));
  EXPECT_THAT(problems(report), ElementsAre("error:devices-hidden", "warning:gpu-unused"));
}

TEST_F(RunCommand, JudgesTheCopiesThatWereReallyLoaded) {
  write_cudnn(machine.files, "old", "9.1.0", 13);
  write_cudnn(machine.files, "new", "9.14.0", 13);
  const Report report =
      watch(fmt::format("{} 2 {} {}", loader, machine.files.path("old/libcudnn_graph.so.9"),
                        machine.files.path("new/libcudnn_ops.so.9")));
  EXPECT_THAT(problems(report), Contains("error:cudnn-mixed"));
}

TEST_F(RunCommand, AFailureGetsOneCause) {
  const Report report = watch(
      "echo 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 90.00 GiB' >&2; exit 5");
  EXPECT_EQ(result.status, 5);
  EXPECT_THAT(problems(report), ElementsAre("error:out-of-memory"));
  EXPECT_THAT(problems(watch("exit 5")), ElementsAre("error:command-failed"));
}

TEST_F(RunCommand, QuotesAnErrorThatItDoesNotKnow) {
  const Report report = watch("echo 'ValueError: no such data set' >&2; exit 1");
  EXPECT_THAT(problems(report), ElementsAre("error:command-failed", "warning:unexplained-error"));
}

TEST_F(RunCommand, AHungNvmlHoldsUpNeitherTheCommandNorTheReport) {
  machine.environment["FAKE_NVML_FAULT"] = "hang";
  const Report report = watch(loader + " 1 libcuda.so.1", {"--timeout", "3"});
  EXPECT_EQ(report.facts.process->exit_status, 0);
  EXPECT_THAT(problems(report), Contains("error:probe-timeout"));
}

TEST_F(RunCommand, JudgesOnlyTheEnvironmentAndFrameworksThatPythonUsed) {
  if (run_program({"python3", "-m", "venv", "--without-pip", machine.files.path("onnxruntime/env")})
          .status != 0)
    GTEST_SKIP() << "needs python3-venv";
  const std::string python = machine.files.path("onnxruntime/env/bin/python");
  // A folder above the environment that is named like a framework is no import of it.
  const std::string site = folder_of(std::string(trim(
      run_program({python, "-c", "import site; print(site.getsitepackages()[0] + '/x')"}).out)));
  for (const std::string name : {"onnxruntime", "mxnet"}) {
    machine.files.directory(
        fmt::format("{}/{}-1.9.0.dist-info", site.substr(machine.files.path().size() + 1), name));
  }
  const std::string module =
      machine.files.copy(site.substr(machine.files.path().size() + 1) + "/mxnet/libmxnet.so",
                         built_fake("libempty.so"));
  const Report report = watch(
      fmt::format("{} -c 'import ctypes, sys, time; ctypes.CDLL(sys.argv[1]); time.sleep(2)' {}",
                  python, module));
  EXPECT_EQ(report.facts.python.value().prefix, machine.files.path("onnxruntime/env"));
  EXPECT_THAT(report.facts.frameworks, ElementsAre(testing::Field(&Framework::name, "mxnet")));
}

TEST_F(RunCommand, TheTextReportGoesToStandardError) {
  result = machine.run({"run", "--", "sh", "-c", on_gpu("echo out")});
  EXPECT_EQ(result.out, "out\n");
  EXPECT_THAT(result.err,
              testing::AllOf(HasSubstr("GPU use     yes, from "), HasSubstr("up to 3.0 GiB")));
}

TEST_F(RunCommand, InspectsARunningProcess) {
  const std::string script = fmt::format(
      R"({} 600 libcuda.so.1 & echo $! >"$FAKE_NVML_PID_FILE"
         until grep -q libcuda /proc/$!/maps; do sleep 0.1; done
         "$0" inspect --pid $! --json --require gpu-used; kill $!)",
      loader);
  const Report report =
      run_program({"sh", "-c", script, build_path("gpucheck")}, machine.environment).report();
  EXPECT_THAT(problems(report), IsEmpty());
  EXPECT_EQ(report.facts.process->gpus.at(0).peak_memory_bytes, std::int64_t{3} << 30);
  EXPECT_FALSE(report.facts.process->ended());
}

TEST_F(RunCommand, TakesNoVariablesFromAProcessThatAnotherUserStarted) {
  if (::geteuid() != 0 || !os::find_program("setpriv")) GTEST_SKIP() << "needs another user";
  const std::string script = R"(setpriv --ruid=65534 sleep 60 &
      until grep -q sleep /proc/$!/comm; do sleep 0.1; done
      "$0" inspect --pid $! --json; kill $!)";
  result = run_program({"sh", "-c", script, build_path("gpucheck")}, machine.environment);
  if (result.out.empty()) GTEST_SKIP() << "root may not read other users' processes here";
  EXPECT_TRUE(includes_by(result.report().skipped, "its libraries and Python environment",
                          &Skipped::check));
}

TEST_F(RunCommand, SaysWhyAProcessCannotBeInspected) {
  result = machine.run({"inspect", "--pid", "2147483647"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("no such process"));
  if (::geteuid() != 0 || !os::find_program("setpriv")) GTEST_SKIP() << "needs another user";
  result = run_program({"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                        build_path("gpucheck"), "inspect", "--pid", std::to_string(::getpid())});
  if (result.status > 3) GTEST_SKIP() << "another user cannot run this build";
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("lacks permission"));
}

}  // namespace
}  // namespace gpucheck::test
