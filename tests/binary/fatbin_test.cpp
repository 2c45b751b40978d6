#include "binary/fatbin.hpp"

#include <gmock/gmock.h>

#include "support/elf_builder.hpp"
#include "support/findings.hpp"

namespace gpucheck::test {
namespace {

using namespace binary;
using testing::ElementsAre;

TEST(Fatbin, GroupsContainersByTheirTargets) {
  const std::string common = build_fatbin({"sm_100f", "sm_80", "sm_90a", "compute_80"}, "8.7");
  const auto code = parse_device_code("odd" + build_fatbin({"sm_70"}) + common + "pad" + common);
  ASSERT_EQ(code.size(), 2U);
  EXPECT_THAT(code[0].cubins, ElementsAre("80", "90a", "100f"));
  EXPECT_THAT(code[0].ptx, ElementsAre("80"));
  EXPECT_EQ(code[0].ptx_isa, v("8.7"));
  EXPECT_EQ(code[0].containers, 2);
  EXPECT_THAT(code[1].cubins, ElementsAre("70"));
  EXPECT_EQ(code[1].ptx_isa, std::nullopt);
}

TEST(Fatbin, LooksInEveryDataSection) {
  TempDir dir;
  const std::string one = build_fatbin({"sm_90"});
  const auto code =
      list_device_code(BinaryFile(write_elf(dir, "libx.so",
                                            {.sections = {{".nv_fatbin", one},
                                                          {".rodata", "text" + one},
                                                          {".ldata", one},
                                                          {".cask_resource", one}}})));
  ASSERT_EQ(code.size(), 1U);
  EXPECT_EQ(code[0].containers, 4);
}

TEST(Fatbin, FindsAContainerAcrossTheEdgeOfASearchWindow) {
  constexpr std::size_t window = std::size_t{16} << 20;
  for (const std::size_t offset : {window - 4, window, window + 1, window + 4}) {
    EXPECT_EQ(parse_device_code(std::string(offset, '\0') + build_fatbin({"sm_90"})).size(), 1U);
  }
}

TEST(Fatbin, IgnoresAStrayMagicNumberAndACutContainer) {
  const std::string whole = build_fatbin({"sm_90"});
  EXPECT_TRUE(parse_device_code(whole.substr(0, whole.size() - 1)).empty());
  EXPECT_EQ(parse_device_code(whole.substr(0, 8) + whole).size(), 1U);
}

TEST(Fatbin, MarksAContainerWithoutKernels) {
  const auto has_kernels = [](const std::string& cubin) {
    return parse_device_code(build_fatbin({"sm_75"}).replace(80, cubin.size(), cubin))
        .at(0)
        .has_kernels;
  };
  EXPECT_FALSE(has_kernels("\177ELF .shstrtab .nv.info"));
  EXPECT_TRUE(has_kernels("\177ELF .shstrtab .text.k"));
}

TEST(Fatbin, TellsTheCudaFromPtxOrACubin) {
  const auto from_ptx = [](const char* isa) {
    return cuda_of_ptx(parse_device_code(build_fatbin({"compute_70"}, isa))).value().str();
  };
  EXPECT_EQ(from_ptx("6.5"), "10.2");
  EXPECT_EQ(from_ptx("7.8"), "11");
  EXPECT_EQ(from_ptx("9.0"), "13");

  std::string container = build_fatbin({"sm_90"});
  EXPECT_EQ(cuda_of_cubin(container), std::nullopt);
  EXPECT_EQ(cuda_of_cubin(build_fatbin({"sm_90"}).replace(40, 1, "\10")), v("13"));
  EXPECT_EQ(cuda_of_cubin(build_fatbin({"sm_120"}).replace(40, 1, "\10")), std::nullopt);
  const std::string header("\177ELF\2\1\1\63\7\0\0\0\0\0\0\0\2\0\276\0\174", 21);
  EXPECT_EQ(cuda_of_cubin(container.replace(80, header.size(), header)), v("12.4"));
}

}  // namespace
}  // namespace gpucheck::test
