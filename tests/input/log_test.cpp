#include "input/log.hpp"

#include <gmock/gmock.h>

#include <random>

#include "base/json.hpp"
#include "base/strings.hpp"
#include "input/paste.hpp"
#include "support/archive_builder.hpp"
#include "support/findings.hpp"
#include "support/pastes.hpp"
#include "support/reading.hpp"
#include "support/run.hpp"
#include "support/temp_dir.hpp"

namespace gpucheck::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string no_kernel =
    "RuntimeError: CUDA error: no kernel image is available for execution on the device\n";
const std::string both_runtimes =
    "Package          Version\n---------------- -------\nonnxruntime      1.21.0\n"
    "onnxruntime-gpu  1.21.0\n";
const std::string new_gpu_old_torch =
    "PyTorch version: 2.5.1+cu124\nCUDA used to build PyTorch: 12.4\nIs CUDA available: True\n"
    "GPU models and configuration: GPU 0: NVIDIA GeForce RTX 5090\n"
    "Nvidia driver version: 570.86.16\n";

std::vector<std::string> all_pastes() {
  return {paste::smi,
          paste::smi_query,
          paste::nvcc,
          paste::collect_env,
          paste::pip_list,
          paste::conda_list,
          paste::orin,
          both_runtimes,
          new_gpu_old_torch,
          replaced(paste::smi_query, "Uncorrectable : 0", "Uncorrectable : 2"),
          "onnxruntime==1.21.0\nonnxruntime-gpu==1.21.0\n",
          "[pip3] numpy==1.26.4\n[pip3] onnxruntime==1.21.0\n[pip3] onnxruntime-gpu==1.21.0\n",
          "Uninstalled 1 package in 5ms\n - onnxruntime==1.21.0\n + onnxruntime-gpu==1.21.0\n",
          "GPU 0: Tesla T4 (UUID: GPU-1a2b)\nGPU 1: Tesla T4 (UUID: GPU-3c4d)\n",
          "index, name, driver_version\n0, Tesla T4, 550.54.15\n1, Tesla T4, 550.54.15\n",
          "CUDA_VISIBLE_DEVICES=-1\nLD_LIBRARY_PATH=/opt/lib\n",
          "#define CUDNN_MAJOR 9\n#define CUDNN_MINOR 3\n#define CUDNN_PATCHLEVEL 0\n",
          ("NVRM: API mismatch: the client has the version 550.90.07, but\n"
           "NVRM: this kernel module has the version 550.54.15.  Please\n"
           "NVRM: make sure that this kernel module and all NVIDIA driver\n"),
          "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n    f()\n" +
              no_kernel,
          ("Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n    f()\n"
           "KeyError: 'labels'\n"),
          write_json({.facts = healthy_machine()})};
}

/// All that is known and found, without the line numbers and times of messages.
std::string outcome_of(const std::string& text) {
  Report report;
  try {
    report = judged(text);
  } catch (const InputError& error) {
    return error.what();
  }
  std::string outcome = join(problems(report), " ");
  for (const Finding& found : report.findings) outcome += "\n" + found.title;
  for (const UnknownError& error : std::exchange(report.facts.unknown_errors, {}))
    outcome += "\n" + error.text;
  for (const MessageEvent& event : std::exchange(report.facts.events, {})) outcome += event.kind;
  report.facts.messages = report.facts.host_names = report.facts.user_names = {};
  return outcome + write_json({.facts = report.facts}, JsonLayout::one_line);
}

/// Each 9 in `form` becomes a digit that changes from line to line.
std::string with_prefix(const std::string& text, const std::string& form, std::mt19937& random) {
  std::string result;
  for (const std::string& line : split(trim(text), '\n')) {
    for (const char letter : form)
      result += letter == '9' ? static_cast<char>('0' + random() % 10) : letter;
    result += line + "\n";
  }
  return result;
}

TEST(Log, ThePrefixesOfRealToolsChangeNothing) {
  std::mt19937 random(11);
  for (const std::string& clean : all_pastes()) {
    const std::string expected = outcome_of(clean);
    ASSERT_THAT(expected, HasSubstr("schema_version"));
    for (const char* form : {"2025-03-14T08:26:59.9999999Z ",
                             "build\tRun the tests\t2025-03-14T08:26:59.9999999Z ",
                             "2025-03-14T08:26:59.999999Z 01O ",
                             "[2025-03-14T08:26:59.999Z] ",
                             "08:26:59  ",
                             "trainer-1  | ",
                             "web  | ",
                             "#12 9.999 ",
                             "[pod/train-7f6d5/main] ",
                             "2025-03-14T08:26:59.999999999Z stderr F ",
                             " 0: ",
                             "node07: ",
                             "\x1b[36m(Trainer pid=4711, ip=10.0.0.2)\x1b[0m ",
                             "Mar 14 08:26:59 host python[4711]: ",
                             "[  999.999999] ",
                             "[rank0]: ",
                             "[default0]:",
                             "[1,0]<stdout>:",
                             "2025-03-14 08:26:59,999 - trainer - INFO - ",
                             "(VllmWorker pid=7) INFO 03-14 08:26:59 utils.py:199] ",
                             "I0314 08:26:59.999999 4711 main.go:12] ",
                             "job.log:999:",
                             "| "}) {
      EXPECT_EQ(outcome_of(with_prefix(clean, form, random)), expected) << form << '\n' << clean;
    }
  }
}

std::string invented_prefix(std::mt19937& random) {
  const auto pick = [&random](const std::vector<std::string>& choices) {
    return choices[random() % choices.size()];
  };
  std::string prefix;
  for (auto fields = 1 + random() % 3; fields > 0; --fields) {
    std::string name = "q";
    for (auto letters = 1 + random() % 6; letters > 0; --letters)
      name += static_cast<char>('g' + random() % 20);
    const std::string body =
        pick({name, name + "-3", name + "/step", fmt::format("{0} {0}", name), "9.99", "99:99:99",
              "2025/01/29", "#4", name + "=17", name + "@x1"});
    prefix += replaced(pick({"% ", "%: ", "[%] ", "[%]", "(%) ", "% | ", "%|", "%> ", "<%> ",
                             "[%]: ", "%\t", "%:   "}),
                       "%", body);
  }
  return prefix;
}

TEST(Log, AnySharedPrefixChangesNothing) {
  std::mt19937 random(11);
  for (const std::string& clean : all_pastes()) {
    const std::string expected = outcome_of(clean);
    ASSERT_THAT(expected, HasSubstr("schema_version"));
    for (int round = 0; round < 25; ++round) {
      const std::string form = invented_prefix(random);
      EXPECT_EQ(outcome_of(with_prefix(clean, form, random)), expected) << form << '\n' << clean;
    }
  }
}

TEST(Log, APrefixNeedNotCoverTheWholeText) {
  std::mt19937 random(11);
  for (const char* form : {"2025-03-14T08:26:59Z ", "login: ", "some job ", "db  | "}) {
    const std::string text = "It fails:\n" + with_prefix(both_runtimes, form, random) + "Any idea?";
    EXPECT_THAT(problems(judged(text)), ElementsAre("error:framework-package-conflict")) << form;
  }
}

TEST(Log, WhatToolsRepeatIsNoPrefix) {
  for (const std::string& text :
       {paste::collect_env, paste::smi_query, paste::orin, fmt::format("{0}{0}{0}", no_kernel),
        "ggml_cuda_init: one\nggml_cuda_init: two\nggml_cuda_init: three\n"s}) {
    EXPECT_EQ(read_log(text, built_in_tables()).text(), replaced(text, "\n\n", "\n"));
  }
}

TEST(Log, LinesKeepTheirNumbersAndTimes) {
  const Facts facts = judged(
                          "\n\n[ 1.5] a\r10%\r20%\n```\n\n{\"log\": \"x\\ny\\n\"}\n"
                          "[  12.250000] NVRM: Xid (PCI:0000:3b:00): 79, pid=1\n\n\n\n\n" +
                          no_kernel)
                          .facts;
  const auto* xid = find_by(facts.events, "xid 79", &MessageEvent::kind);
  ASSERT_NE(xid, nullptr);
  EXPECT_EQ(xid->place.line, 7);
  EXPECT_THAT(xid->time.value_or(""), HasSubstr("12.25"));
  EXPECT_TRUE(std::ranges::any_of(facts.events, [](auto& one) { return one.place.line == 12; }));
}

TEST(Log, UnwrapsNotebooksAndJsonLogs) {
  const std::string expected = outcome_of(new_gpu_old_torch);
  ASSERT_THAT(expected, HasSubstr("error:no-kernel-image"));
  Json lines = Json::array();
  std::string docker;
  std::string journal;
  for (const std::string& line : split(trim(new_gpu_old_torch), '\n')) {
    lines.push_back(line + "\n");
    docker +=
        Json{{"log", "[rank0]: " + line + "\n"}, {"time", "2025-03-14 08:26:53"}}.dump() + "\n";
    journal += "node1: " + Json{{"_CMDLINE", "python x.py"}, {"MESSAGE", line}}.dump() + "\n";
  }
  const Json cell{{"source", {"raise RuntimeError('CUDA error: out of memory')"}},
                  {"outputs", {{{"name", "stdout"}, {"text", lines}}}}};
  const std::string notebook = Json{{"cells", {cell}}, {"nbformat", 4}}.dump(1);
  const std::string ansible = "node1 | CHANGED => " + Json{{"stdout", new_gpu_old_torch}}.dump();
  for (const std::string& text :
       {notebook, notebook.substr(0, notebook.rfind(']')), docker, journal})
    EXPECT_EQ(outcome_of(text), expected) << text;
  EXPECT_THAT(problems(judged(ansible)), ElementsAre("error:no-kernel-image"));
}

TEST(Log, ReadsANotebooksExceptionOnce) {
  const Facts facts = judged(R"json({"cells": [{"outputs": [{"ename": "KeyError", "evalue": "'x'",
      "traceback": ["\u001b[31mKeyError\u001b[0m   Traceback (most recent call last)",
                    "Cell In[1], line 1\n----> 1 f()", "\u001b[31mKeyError\u001b[0m: 'x'"]}]}]})json")
                          .facts;
  ASSERT_EQ(facts.unknown_errors.size(), 1U);
  EXPECT_EQ(facts.unknown_errors[0].text, "KeyError: 'x'");
  EXPECT_EQ(facts.unknown_errors[0].place.line, 3);
  EXPECT_EQ(facts.unknown_errors[0].count, 1);
}

TEST(Log, AnyFrameworkAloneMakesAPackageList) {
  for (const FrameworkKind& kind : built_in_tables().frameworks.kinds) {
    const std::string package = built_in_tables().frameworks.builds_of(kind.name).front()->package;
    EXPECT_EQ(judged(package + "==2.1.0\n").facts.frameworks.size(), 1) << package;
  }
}

TEST(Log, ThePythonBesideAPackageListIsItsOwn) {
  for (const char* text : {"Python 3.9.10\nPackage Version\ntorch 2.4.1\n",
                           "python 3.9.10 h1_0 conda-forge\ntorch 2.4.1 pypi_0 pypi\n"})
    EXPECT_EQ(judged(text).facts.python.value().version, v("3.9.10")) << text;
}

TEST(Log, ReadsPackageListsInJson) {
  EXPECT_EQ(outcome_of(R"([{"name": "onnxruntime", "version": "1.21.0"},
                           {"name": "onnxruntime-gpu", "version": "1.21.0"}])"),
            outcome_of(both_runtimes));
  EXPECT_EQ(judged(R"([{"build_string": "py3.9_cpu_0", "name": "pytorch", "version": "2.1.0"}])")
                .facts.frameworks.at(0)
                .gpu_build,
            false);
}

TEST(Log, AnotherProgramsSchemaVersionIsNoReport) {
  for (const char* other :
       {"{\"schema_version\": 2, \"event\": \"start\"}\n", "no \"schema_version\" in the file\n"}) {
    EXPECT_THAT(problems(judged(other + no_kernel)), ElementsAre("error:no-kernel-image"));
  }
}

TEST(Log, DropsNulsAndEveryKindOfEscape) {
  EXPECT_THAT(problems(judged("step 1\n\0\0\0\0\n"s + no_kernel)),
              ElementsAre("error:no-kernel-image"));
  for (const std::string& clean : {paste::orin, paste::conda_list, paste::smi_query}) {
    for (const char* escape : {"\x1b(B\x1b[m", "\x1b[?25h", "\x1b]0;title\a", "\x1b]8;;\x1b\\",
                               "\ufffd[0m", "#033[1;31m"}) {
      EXPECT_EQ(outcome_of(replaced(clean, "\n", escape + "\n"s)), outcome_of(clean));
    }
  }
}

TEST(Log, SaysWhichLinesAreNotUtf8) {
  const Report report = judged(replaced(paste::smi, "0  NVIDIA", "0\xa0\xa0NVIDIA"));
  const Skipped* skip = find_by(report.skipped, "1 line of paste", &Skipped::check);
  ASSERT_NE(skip, nullptr);
  EXPECT_THAT(skip->reason, HasSubstr("line 8"));
}

TEST(Log, GzipAndUtf16AreOrdinaryFiles) {
  const std::string utf16 = as_utf16({both_runtimes.begin(), both_runtimes.end()}, true);
  for (const std::string& bytes :
       {utf16, as_utf16({both_runtimes.begin(), both_runtimes.end()}, false), gzipped(utf16),
        gzipped(both_runtimes.substr(0, 70)) + gzipped(both_runtimes.substr(70))}) {
    EXPECT_EQ(outcome_of(bytes), outcome_of(both_runtimes));
  }
  EXPECT_EQ(judged(as_utf16(u"KeyError: caf\u00e9 \U0001F600 a//b\r\n", true))
                .facts.unknown_errors.at(0)
                .text,
            "KeyError: caf\u00e9 \U0001F600 a//b");
}

TEST(Log, EveryCommandTakesThem) {
  TempDir files;
  const std::string saved = write_json({.facts = healthy_machine()});
  const std::string config = "require = ['reports=3']\r\n";
  const Result result =
      run_gpucheck({"compare", files.write("a.json", as_utf16({saved.begin(), saved.end()}, true)),
                    files.write("b.json.gz", gzipped(saved)), "--json", "--config",
                    files.write("c.toml", as_utf16({config.begin(), config.end()}, true))});
  EXPECT_EQ(result.report().requirements.at(0).found, "2");
  EXPECT_EQ(run_gpucheck({"explain", "-"}, {}, gzipped(no_kernel)).status, 0);
}

TEST(Log, DamagedAndOtherFilesAreRefusedByName) {
  const std::string packed = gzipped(paste::smi);
  EXPECT_THAT(refusal(packed.substr(0, packed.size() / 2)), HasSubstr("cut short"));
  EXPECT_THAT(refusal(packed.substr(0, 12) + packed), HasSubstr("damaged"));
  EXPECT_THAT(refusal("\3757zXZ\0\0"s), HasSubstr("xz -d"));
  EXPECT_THAT(refusal(as_utf16({u'a', u'\n', char16_t{0xdc00}, u'b'}, true)), HasSubstr("line 2"));
  const std::string mebibyte = gzipped(std::string(std::size_t{1} << 20U, 'a'));
  std::string bomb;
  for (int count = 0; count < 33; ++count) bomb += mebibyte;
  EXPECT_THAT(refusal(bomb), HasSubstr("limit of 32 MiB"));
}

}  // namespace
}  // namespace gpucheck::test
