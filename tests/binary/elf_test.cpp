#include "binary/elf.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <random>

#include "binary/fatbin.hpp"
#include "binary/symbols.hpp"
#include "support/elf_builder.hpp"
#include "support/paths.hpp"

namespace gpucheck::test {
namespace {

using namespace binary;
using testing::ElementsAre;
using testing::HasSubstr;

std::string sample() {
  return build_elf({.soname = "libx.so.1",
                    .needed = {"liba.so", "libb.so.2"},
                    .rpath = "/ignored",
                    .runpath = "$ORIGIN",
                    .exports = {"x_open", "other"},
                    .version = "X_1",
                    .imports = {{"a_call", "liba.so", "A_2"}, {"loose"}},
                    .sections = {{".nv_fatbin", build_fatbin({"sm_80", "compute_80"})}}});
}

TEST(Elf, ReadsTheDynamicSectionAndSymbols) {
  const std::string bytes = sample();
  const Image image = parse_elf(bytes);
  EXPECT_EQ(image.library_defect(), std::nullopt);
  EXPECT_EQ(image.soname, "libx.so.1");
  EXPECT_THAT(image.needed, ElementsAre("liba.so", "libb.so.2"));
  EXPECT_EQ(image.rpath, std::nullopt);
  EXPECT_EQ(image.runpath, "$ORIGIN");
  EXPECT_THAT(version_definitions(image), ElementsAre("libx.so.1", "X_1"));
  EXPECT_EQ(exports(image).size(), 2U);
  EXPECT_EQ(exports(image, "x_").size(), 1U);
  const auto wanted = imports(image);
  ASSERT_EQ(wanted.size(), 2U);
  EXPECT_EQ(wanted[0].library, "liba.so");
  EXPECT_EQ(wanted[1].library, "");
}

TEST(Elf, CountsSymbolsWithoutSectionHeaders) {
  const BinaryFile real(build_path("tests/binary/fixtures/libopener_rpath.so"));
  for (std::string bytes : {sample(), std::string(real.file.bytes())}) {
    const std::size_t count = exports(parse_elf(bytes)).size();
    bytes.replace(40, 8, 8, '\0');
    EXPECT_TRUE(parse_elf(bytes).sections.empty());
    EXPECT_EQ(exports(parse_elf(bytes)).size(), count);
    EXPECT_GT(count, 0U);
  }
}

TEST(Elf, EveryCutIntoTheLoadedPartIsADefect) {
  const std::string bytes = sample();
  const std::size_t loaded = parse_elf(bytes).segments.at(0).bytes.size();
  for (std::size_t size = 0; size <= bytes.size(); ++size) {
    EXPECT_EQ(parse_elf(std::string_view(bytes).substr(0, size)).defect.has_value(), size < loaded)
        << size;
  }
  EXPECT_THAT(*parse_elf(bytes.substr(0, 600)).defect, HasSubstr("cut short: 600 of"));
}

TEST(Elf, NamesWhatIsNotALibrary) {
  TempDir dir;
  const auto defect = [](const std::string& path) {
    return BinaryFile(path).image.library_defect().value_or("");
  };
  ASSERT_EQ(::mkfifo(dir.path("fifo").c_str(), 0600), 0);
  EXPECT_EQ(defect(dir.path("fifo")), "is not a regular file");
  EXPECT_EQ(defect(dir.path()), "is not a regular file");
  EXPECT_THAT(defect(dir.link("loop", dir.path("loop"))), HasSubstr("cannot be read"));
  EXPECT_EQ(defect(dir.write("empty", "")), "is empty");
  EXPECT_EQ(defect(dir.write("page", "<html>404</html>")), "is not an ELF file");
  EXPECT_EQ(defect(write_elf(dir, "app", {.executable = true})), "is not a shared library");
  EXPECT_THAT(defect(write_elf(dir, "other", {.foreign = true})),
              HasSubstr("not for this processor"));
  EXPECT_THAT(defect(dir.write("old", sample().replace(4, 1, "\1"))), HasSubstr("32-bit"));
}

TEST(Elf, DamagedBytesYieldNoMoreThanTheFileHolds) {
  std::mt19937 random(7);
  const std::string intact = sample();
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = intact;
    for (int count = 0; count < 8; ++count) {
      const auto position = random() % bytes.size();
      bytes[position] = static_cast<char>(random());
    }
    const Image image = parse_elf(bytes);
    EXPECT_LT(imports(image).size() + exports(image).size() + version_needs(image).size() +
                  version_definitions(image).size() + parse_device_code(bytes).size(),
              bytes.size() / 8);
  }
}

}  // namespace
}  // namespace gpucheck::test
