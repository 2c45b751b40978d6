#include <gmock/gmock.h>

#include <filesystem>

#include "base/strings.hpp"
#include "os/files.hpp"
#include "support/archive_builder.hpp"
#include "support/findings.hpp"
#include "support/inspection.hpp"

namespace gpucheck::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class InspectArchive : public testing::Test {
 protected:
  static std::string library(const std::vector<std::string>& targets,
                             std::vector<std::string> needed = {}) {
    return build_elf(
        {.needed = std::move(needed), .sections = {{".nv_fatbin", build_fatbin(targets)}}});
  }

  std::string wheel(const std::map<std::string, std::string>& members) {
    return dir.write("dist/my_ops-1.0-py3-none-any.whl", build_zip(members));
  }

  std::string refusal(const std::string& path) {
    const Result result = run_gpucheck({"inspect", path, "--sm", "9.0"}, environment);
    EXPECT_EQ(result.status, 2) << result.out;
    EXPECT_TRUE(std::filesystem::is_empty(dir.path("tmp")));
    return result.err;
  }

  TempDir dir;
  const Environment environment{{"TMPDIR", dir.directory("tmp")}};
};

TEST_F(InspectArchive, AWheelIsJudgedByItsCodeAndNotByThisMachinesLibraries) {
  const std::string path =
      wheel({{"ops/_C.so", library({"sm_90"}, {"libtorch.so", "libcudart.so.12"})}});
  const Report report = inspected(path, environment);
  EXPECT_THAT(problems(report), IsEmpty());
  ASSERT_EQ(report.facts.binaries.size(), 1U);
  EXPECT_EQ(report.facts.binaries[0].path, path + "/ops/_C.so");
  EXPECT_THAT(report.skipped, Contains(testing::Field(&Skipped::reason, HasSubstr("libtorch.so"))));
  EXPECT_TRUE(std::filesystem::is_empty(dir.path("tmp")));
}

TEST_F(InspectArchive, AWheelThatLacksATargetFailsWithTheFlagThatAddsIt) {
  wheel({{"ops/_C.so", library({"sm_80"})}});
  const Report report = inspected(dir.path("dist"));
  EXPECT_THAT(problems(report), ElementsAre("error:no-kernel-image"));
  EXPECT_THAT(finding_text(report, "no-kernel-image"), HasSubstr("code=sm_90"));
}

TEST_F(InspectArchive, OneOfAWheelsAlternativesIsEnough) {
  EXPECT_THAT(problems(inspected(wheel({{"ops/lib_cuda118.so", library({"sm_75", "sm_80"})},
                                        {"ops/lib_cuda128.so", library({"sm_80", "sm_90"})},
                                        {"ops/_blackwell.so", library({"sm_100a"})}}))),
              IsEmpty());
}

TEST_F(InspectArchive, ALesserFileThatLacksATargetIsAWarning) {
  const std::string main = library({"sm_70", "sm_80", "sm_90"}) + std::string(4096, '\0');
  EXPECT_THAT(problems(inspected(
                  wheel({{"ops/_C.so", main}, {"ops/_moe.so", library({"sm_70", "sm_80"})}}))),
              ElementsAre("warning:no-kernel-image"));
}

TEST_F(InspectArchive, ACutLibraryInAWholeWheelIsAFinding) {
  EXPECT_THAT(problems(inspected(wheel({{"ops/_C.so", library({"sm_90"}).substr(0, 520)}}))),
              ElementsAre("error:library-corrupt"));
}

TEST_F(InspectArchive, AWheelOfPurePythonDoesNotStopTheRest) {
  std::filesystem::rename(wheel({{"six.py", ""}}), dir.path("dist/six-1.0-py3-none-any.whl"));
  wheel({{"ops/_C.so", library({"sm_80"})}});
  EXPECT_THAT(problems(inspected(dir.path("dist"), environment)),
              ElementsAre("error:no-kernel-image"));
}

TEST_F(InspectArchive, RefusesABadWheelAndLeavesNothingBehind) {
  for (const char* name : {"../x.so", "/x.so", "a/../../x.so", "..\\x.so", "C:x.so"})
    EXPECT_THAT(refusal(wheel({{name, library({"sm_90"})}})), HasSubstr("outside it"));
  EXPECT_THAT(refusal(wheel({{"ops/__init__.py", ""}})), HasSubstr(".whl holds no executable"));

  const std::string whole = *os::read_file(wheel({{"ops/_C.so", library({"sm_90"})}}));
  EXPECT_THAT(refusal(dir.write("cut.whl", whole.substr(0, whole.size() / 2))),
              HasSubstr("not a whole zip"));
  std::string flipped = whole;
  flipped[100] = static_cast<char>(~flipped[100]);
  EXPECT_THAT(refusal(dir.write("flipped.whl", flipped)), HasSubstr("is damaged"));
}

TEST_F(InspectArchive, RefusesAHugeWheelByTheSizesThatItDeclares) {
  std::string bytes = *os::read_file(wheel({{"a.so", "a"}, {"b.so", "b"}, {"c.so", "c"}}));
  constexpr std::size_t top_byte_of_size = 27;
  for (auto at = bytes.find("PK\1\2"); at != std::string::npos; at = bytes.find("PK\1\2", at + 1))
    bytes[at + top_byte_of_size] = '\xf0';
  EXPECT_THAT(refusal(dir.write("huge.whl", bytes)), HasSubstr("over 8 GiB"));
}

TEST_F(InspectArchive, JudgesStaticLibrariesAndFatBinaries) {
  for (const auto& [target, expected] :
       std::map<std::string, std::size_t>{{"sm_80", 1}, {"sm_90", 0}, {"compute_80", 0}}) {
    const std::string code = build_fatbin({target});
    EXPECT_EQ(problems(inspected(dir.write("k.fatbin", code))).size(), expected) << target;
    EXPECT_EQ(
        problems(inspected(dir.write("libk.a", build_static_library(library({target}))))).size(),
        expected);
  }
  EXPECT_THAT(refusal(dir.write("libk.a", build_static_library(library({"sm_90"})).substr(0, 300))),
              HasSubstr("cut short"));
  EXPECT_THAT(refusal(dir.write("k.fatbin", build_fatbin({"sm_90"}).substr(0, 40))),
              HasSubstr("cut short"));
}

TEST_F(InspectArchive, JudgesPtxByItsTargetAndVersion) {
  const auto judged = [&](const std::string& version, const std::string& target) {
    return problems(inspected(dir.write(
        "k.ptx",
        fmt::format("// .target sm_10\r\n.version {}\r\n.target {}\r\n", version, target))));
  };
  EXPECT_THAT(judged("8.0", "sm_80, debug"), IsEmpty());
  EXPECT_THAT(judged("8.7", "sm_100a"), ElementsAre("error:no-kernel-image"));
  EXPECT_THAT(judged("9.1", "sm_80"), ElementsAre("error:ptx-too-new"));
  EXPECT_THAT(refusal(dir.write("k.ptx", "hello")), HasSubstr("is not PTX"));
}

}  // namespace
}  // namespace gpucheck::test
