#include <gtest/gtest.h>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "os/files.hpp"
#include "os/mapped_file.hpp"
#include "os/output.hpp"
#include "os/process.hpp"
#include "os/shared_library.hpp"
#include "os/system.hpp"
#include "os/temp_folder.hpp"
#include "os/watch/proc.hpp"
#include "os/windows/win32.hpp"

namespace gpucheck::test {
namespace {

using namespace std::chrono_literals;

std::string actor() { return folder_of(os::own_executable()) + "/actor.exe"; }

os::Command acting(std::vector<std::string> steps) {
  steps.insert(steps.begin(), actor());
  return {.arguments = std::move(steps), .timeout = 60s};
}

bool ends_soon(const std::string& pid) {
  const os::Handle process(::OpenProcess(SYNCHRONIZE, FALSE, static_cast<DWORD>(std::stoi(pid))));
  return !process.is_open() || ::WaitForSingleObject(process.get(), 30'000) == WAIT_OBJECT_0;
}

TEST(Process, ReportsHowItEnded) {
  const os::Outcome outcome = os::run(acting({"out=one", "err=two", "exit=3"}));
  EXPECT_EQ(os::describe(outcome), "exited with status 3");
  EXPECT_EQ(outcome.output, "one\ntwo\n");
  EXPECT_EQ(outcome.printed, "one\n");
  EXPECT_EQ(os::describe(os::run(acting({"crash"}))),
            "was killed by an access violation (0xC0000005)");
  EXPECT_EQ(os::run({.arguments = {"C:/no/such.exe"}}).ending, os::Ending::not_started);
}

TEST(Process, ArgumentsArriveAsTheyWereGiven) {
  for (const std::string text :
       {"a b", "say \"hi\"", R"(C:\a b\)", R"(\\"\")", "Zo\u00eb \u65e5", "%PATH% & ^"})
    EXPECT_EQ(os::run(acting({"out=" + text})).printed, text + "\n");
}

TEST(Process, ABatchFileRunsNoCommandFromItsArguments) {
  const os::TempFolder folder;
  const std::string batch = folder.path() + "/a shim.bat";
  os::replace_file(batch, "@\"" + actor() + "\" %*\r\n");
  EXPECT_EQ(os::run({.arguments = {batch, "out=a&echo b"}, .timeout = 60s}).printed, "a&echo b\n");
  EXPECT_EQ(os::run({.arguments = {batch, "\"&echo b"}}).ending, os::Ending::not_started);
}

TEST(Process, CarriesMoreThanAPipeHoldsBothWays) {
  os::Command command{.arguments = {os::own_executable(), "--echo"}, .timeout = 60s};
  command.channel_input = std::string(3 * os::mebibyte, 'x');
  std::size_t echoed = 0;
  command.on_channel_output = [&](std::string_view bytes) { echoed += bytes.size(); };
  EXPECT_TRUE(os::run(command).succeeded());
  EXPECT_EQ(echoed, command.channel_input.size());
}

TEST(Process, EndlessPrintingDoesNotPutOffTheDeadline) {
  os::Command command = acting({"chatter=y"});
  command.timeout = 500ms;
  const os::Outcome outcome = os::run(command);
  EXPECT_EQ(outcome.ending, os::Ending::timed_out);
  EXPECT_LE(outcome.output.size(), os::mebibyte);
}

TEST(Process, AGrandchildNeitherHoldsNorOutlivesTheCall) {
  const os::Outcome outcome = os::run(acting({"start=\"" + actor() + "\" sleep=600000"}));
  EXPECT_TRUE(outcome.succeeded());
  EXPECT_TRUE(ends_soon(outcome.printed));
}

TEST(Files, TakeLongPathsInAnyScript) {
  const os::TempFolder folder;
  std::string deep = folder.path();
  for (int level = 0; level < 8; ++level) {
    deep += "/Zo\u00eb \u65e5\u672c " + std::string(40, 'x');
    ASSERT_TRUE(::CreateDirectoryW(os::native_path(deep).c_str(), nullptr));
  }
  const std::string file = deep + "/\u00e9.txt";
  os::replace_file(file, "old");
  os::replace_file(file, "a\n");
  os::append_to_file(file, "b\x1a\n");
  EXPECT_EQ(os::read_file(file), "a\nb\x1a\n");
  EXPECT_EQ(os::MappedFile(file).bytes(), "a\nb\x1a\n");
  EXPECT_EQ(os::list_directory(deep), std::vector<std::string>{"\u00e9.txt"});
  EXPECT_EQ(os::real_path(file), file);
}

TEST(Files, AreOneInAnyCaseAndWithEitherSlash) {
  const os::TempFolder folder;
  os::replace_file(folder.path() + "/Name.dll", "");
  EXPECT_EQ(os::file_id(folder.path() + "\\NAME.DLL"), os::file_id(folder.path() + "/Name.dll"));
  EXPECT_NE(os::file_id(folder.path()), os::file_id(folder.path() + "/Name.dll"));
  EXPECT_EQ(os::real_path(folder.path() + "\\NAME.DLL"), folder.path() + "/Name.dll");
  EXPECT_FALSE(os::is_file("NUL"));
  EXPECT_FALSE(os::exists(""));
}

TEST(System, ReadsSearchPathsAsWindowsDoes) {
  const os::BorrowedEnvironment variables(
      os::Variables{{"Path", R"(C:\a\;;"C:\b c";\\server\share;D:\)"}});
  EXPECT_EQ(os::path_list("PATH"),
            (std::vector<std::string>{"C:/a", "C:/b c", "//server/share", "D:/"}));
  EXPECT_TRUE(os::environment().contains("PATH"));
}

TEST(SharedLibrary, GivesTheNumberOfItsError) {
  try {
    const os::SharedLibrary library("no-such-library.dll");
    FAIL();
  } catch (const os::LoadError& error) {
    EXPECT_TRUE(contains(error.what(), "error 126")) << error.what();
  }
}

}  // namespace
}  // namespace gpucheck::test

int main(int argc, char** argv) {
  if (argc == 2 && argv[1] == std::string_view("--echo")) {
    gpucheck::os::write_channel(gpucheck::os::read_channel());
    return 0;
  }
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
