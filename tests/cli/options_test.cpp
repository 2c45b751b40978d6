#include <gmock/gmock.h>

#include "base/strings.hpp"
#include "input/config.hpp"
#include "support/reports.hpp"
#include "support/run.hpp"
#include "support/temp_dir.hpp"

namespace gpucheck::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// compare stands for any command: it needs nothing of the machine. These two reports give a
// warning.
Result run(const std::vector<std::string>& arguments) {
  return run_gpucheck(arguments, {},
                      write_json(node_report("a")) + write_json(node_report("a", 1)));
}

Result run_with_config(std::string_view text, std::vector<std::string> arguments = {}) {
  TempDir files;
  arguments.insert(arguments.end(), {"compare", "-", "--config", files.write("c.toml", text)});
  return run(arguments);
}

void expect_refused(const Result& result, const std::string& message) {
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, HasSubstr(message));
}

TEST(Options, StandBeforeOrAfterTheCommand) {
  const Result before = run({"--json", "--require", "reports=2", "--strict", "compare", "-"});
  EXPECT_EQ(run({"compare", "--require", "reports=2", "-", "--json", "--strict"}).out, before.out);
  EXPECT_EQ(before.status, 1);
  EXPECT_THAT(before.out, HasSubstr(R"("status": "fail")"));
}

TEST(Options, AWarningFailsOnlyUnderStrictAndUnlessIgnored) {
  EXPECT_EQ(run({"compare", "-"}).status, 0);
  const Result result = run({"compare", "-", "--strict", "--ignore", "node-slow", "--json"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, HasSubstr(R"("status": "pass")"));
}

TEST(Options, MistakesAreRefusedBeforeAnyWork) {
  expect_refused(run({"--require", "gpu>=1"}), "unknown subject \"gpu\"");
  expect_refused(run({"--ignore", "nogpu"}), "unknown code \"nogpu\"");
  expect_refused(run({"--format", "yaml"}), "unknown format \"yaml\"");
  expect_refused(run({"--format", "junit", "--json"}), "--json and --format");
  expect_refused(run({"--output", "/no/such/folder/a.json"}), "No such file");
  expect_refused(run({"--output", "/tmp"}), "Is a directory");
  expect_refused(run({"--data", "/no/such.json"}), "/no/such.json");
  expect_refused(run({"--config", "/no/such.toml"}), "/no/such.toml");
  expect_refused(run({"--config", ""}), "--config");
  expect_refused(run({"chek"}), "chek");
}

TEST(Options, OneThatTheCommandWouldNotActOnIsRefused) {
  expect_refused(run({"--timeout", "5", "compare", "-"}), "--timeout does not apply");
  expect_refused(run({"compare", "-", "--timeout", "5"}), "--timeout does not apply");
}

TEST(Options, HelpHasExamplesAndTheCommonOptions) {
  EXPECT_THAT(run({"--help"}).out, AllOf(HasSubstr("Examples:"), HasSubstr("Exit status:")));
  EXPECT_THAT(run({"compare", "--help"}).out,
              AllOf(HasSubstr("Examples:"), HasSubstr("--format"), Not(HasSubstr("--timeout"))));
  EXPECT_THAT(run({"--version"}).out, AllOf(StartsWith("gpucheck 0."), HasSubstr("tables: 20")));
}

TEST(Options, HelpFitsEightyColumns) {
  for (const char* command : {"--no-bench", "devices", "bench", "stress", "run", "inspect",
                              "compat", "read", "explain", "compare"}) {
    const std::string help = run({command, "--help"}).out;
    EXPECT_THAT(help, HasSubstr("Usage:")) << command;
    for (const std::string& line : split(help, '\n')) EXPECT_LE(line.size(), 80U) << line;
  }
}

TEST(Config, IsReadAsPeopleSaveIt) {
  for (const char* text :
       {"strict = true\n", "\xef\xbb\xbfstrict=true\r\n", "# gate\rstrict = true # why",
        "require = [\r\n  \"reports>=1\",  # one\r\n  'reports>=3',\r\n]\r\nignore = []\r\n",
        "require = '''reports=3'''\nbench.sustain = 0.5\n",
        "timeout = 5\nstrict = true\n[compare] # none\n"}) {
    const Result result = run_with_config(text);
    EXPECT_EQ(result.status, 1) << text << result.err;
  }
  EXPECT_EQ(run_with_config("strict = false\n").status, 0);
}

TEST(Config, WhatTheFirstReleaseTookStillWorks) {
  for (const char* text : {"require = 'reports=3'\nrequire = 'reports=2'\n",
                           "require = ['reports=3']\nformat = json\nrequire = [\n'reports=2',\n]\n",
                           "; gate\r\nrequire = [reports=3, reports=2] # both\r\n[compare]\r\n"}) {
    const Result result = run_with_config(text, {"--json"});
    ASSERT_EQ(result.status, 1) << text << result.err;
    EXPECT_EQ(result.report().requirements.size(), 2U) << text;
  }
  EXPECT_THAT(run_with_config("format = junit\n").out, StartsWith("<?xml"));
}

TEST(Config, NothingInItIsPassedOver) {
  expect_refused(run_with_config("strikt = true\n"), "unknown key \"strikt\"");
  expect_refused(run_with_config("[bnch]\ndevice = 1\n"), "unknown key \"bnch.device\"");
  expect_refused(run_with_config("[compare]\nstrict = true\n"), "above the first [section]");
  expect_refused(run_with_config("strict = false\njson = true\nstrict = true\n"), "set twice");
  expect_refused(run_with_config("format = json\n[\"gpus>=2\"]\n"), "is not a command");
  expect_refused(run_with_config("no-bench = true\nno_bench = false\n"), "set twice");
  expect_refused(run_with_config("strict = 'maybe'\n"), "strict");
  expect_refused(run_with_config("require = [\"reports=3\"\n"), "not valid TOML");
  expect_refused(run_with_config("require =\n  [\"gpus>=2\"]\n"), "line 1 is not valid TOML");
  expect_refused(run_with_config("[\"gpus>=2\"]\n"), "is not a command");
  expect_refused(run_with_config("require = [['gpus>=2']]\n"), "or a list of them");
}

TEST(Config, AVersionKeepsItsDigits) {
  TempDir files;
  const std::string config = files.write("c.toml", "[compat]\ncudnn = 9.10 # not 9.1\n");
  const Report report = run_gpucheck({"compat", "--json", "--config", config}).report();
  EXPECT_EQ(report.facts.libraries.at(0).version, (Version{9, 10}));
  EXPECT_EQ(parse_config("a = ['\u00e9\u00e9', 9.10]").settings.at(0).values.at(1), "9.10");
}

TEST(Config, TheCommandLineOverridesValuesAndAddsToLists) {
  EXPECT_THAT(run_with_config("format = 'junit'", {"--json"}).out, StartsWith("{"));
  EXPECT_THAT(run_with_config("json = true", {"--format", "junit"}).out, StartsWith("<?xml"));
  const Result both =
      run_with_config("require = ['reports=3']", {"--require", "reports=2", "--json"});
  EXPECT_EQ(both.report().requirements.size(), 2U);
}

}  // namespace
}  // namespace gpucheck::test
