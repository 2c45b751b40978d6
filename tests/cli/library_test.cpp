#include <gmock/gmock.h>

#include "gpucheck/error.hpp"
#include "gpucheck/inspect.hpp"
#include "gpucheck/read.hpp"
#include "gpucheck/render.hpp"
#include "support/elf_builder.hpp"
#include "support/run.hpp"
#include "support/temp_dir.hpp"

namespace gpucheck::test {
namespace {

TEST(PublicLibrary, ReadsAndExplainsAsTheCommandsDo) {
  const std::string text =
      "/home/alice/x.py: CUDA error: no kernel image is available for execution on the device";
  const Report report = gpucheck::read({{"standard input", text}});
  EXPECT_EQ(render(report), run_gpucheck({"read", "-"}, {}, text).out);
  EXPECT_EQ(render(report, Format::junit),
            run_gpucheck({"read", "-", "--format", "junit"}, {}, text).out);
  EXPECT_THAT(render(report, Format::markdown), testing::Not(testing::HasSubstr("alice")));
  EXPECT_EQ(render(gpucheck::explain("803")), run_gpucheck({"explain", "803"}).out);
  EXPECT_THROW(static_cast<void>(gpucheck::read({{"empty", ""}})), InputError);
}

TEST(PublicLibrary, ItsOwnMarkdownIsNotTakenForAProgramsErrors) {
  const std::string markdown =
      render(gpucheck::read({{"log", "CUDA error: an illegal memory access was encountered"}}),
             Format::markdown);
  EXPECT_THAT(run_gpucheck({"read", "-"}, {}, markdown).err, testing::HasSubstr("--json --redact"));
  EXPECT_THAT(gpucheck::read({{"issue", markdown + "\ntorch==2.8.0+cu128\n"}}).findings,
              testing::IsEmpty());
}

TEST(PublicLibrary, InspectsAsTheCommandDoes) {
  TempDir files;
  const std::string path = files.write("k.fatbin", build_fatbin({"sm_80"}));
  const Report report = gpucheck::inspect({.paths = {path}, .capabilities = {"9.0"}});
  EXPECT_EQ(status_of(report), Status::fail);
  EXPECT_EQ(render(report), run_gpucheck({"inspect", path, "--sm", "9.0"}).out);
}

}  // namespace
}  // namespace gpucheck::test
