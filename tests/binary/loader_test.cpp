#include "binary/loader.hpp"

#include <gmock/gmock.h>

#include "binary/load_simulation.hpp"
#include "support/elf_builder.hpp"
#include "support/findings.hpp"

namespace gpucheck::test {
namespace {

using namespace binary;

TEST(Loader, APlainProgramTriesPreloadsThePathTheCacheAndTheDefaults) {
  TempDir dir;
  const std::string name = "libcudart.so.12";
  write_elf(dir, "path/" + name);
  write_elf(dir, "default/" + name);
  SearchEnvironment environment{.preload = {write_elf(dir, "shim.so", {.soname = name})},
                                .library_path = {dir.path("path/")},
                                .cache = {{name, write_elf(dir, "cache/" + name)}},
                                .default_directories = {dir.path("default")}};
  EXPECT_THAT(Loader(environment).directories(),
              testing::ElementsAre(dir.path("path"), dir.path("cache"), dir.path("default")));
  const auto rule = [&] { return Loader(environment).find(name).value().found_by; };
  EXPECT_EQ(rule(), "LD_PRELOAD");
  environment.preload.clear();
  EXPECT_EQ(rule(), "LD_LIBRARY_PATH");
  environment.library_path.clear();
  EXPECT_EQ(rule(), "cache");
  environment.cache[0].path += ".gone";
  EXPECT_EQ(rule(), "default");
  EXPECT_FALSE(Loader(environment).search(name, {.no_default_directories = true}));
}

TEST(Loader, ExpandsOnlyWholeTokens) {
  const Loader loader({.lib = "lib64", .platform = {"haswell"}});
  EXPECT_EQ(loader.expand("$ORIGIN/${LIB}/$PLATFORM/$LIBS/$", "/o"), "/o/lib64/haswell/$LIBS/$");
}

TEST(Loader, ReadsNothingFromADamagedCache) {
  EXPECT_TRUE(parse_loader_cache("", {}).empty());
  EXPECT_TRUE(parse_loader_cache("glibc-ld.so.cache1.1" + std::string(99, '\xff'), {}).empty());
}

TEST(LoadSimulation, APreloadedCopyBeatsTheSearch) {
  TempDir dir;
  write_elf(dir, "path/libcublas.so.12");
  const std::string wheel = write_elf(dir, "wheel/libcublas.so.12");
  Loader loader({.library_path = {dir.path("path")}});
  LoadSimulation process(loader);
  EXPECT_FALSE(process.preload(write_elf(dir, "libcufft.so.11", {.needed = {"libgone.so"}})));
  EXPECT_TRUE(process.preload(wheel));
  EXPECT_TRUE(process.open("libcublas.so.12"));
  const auto dependencies = process.dependencies();
  ASSERT_EQ(dependencies.size(), 1U);
  EXPECT_EQ(dependencies[0].loads->path, wheel);
  EXPECT_EQ(dependencies[0].loads->found_by, "preloaded");
  EXPECT_EQ(dependencies[0].other_copies.at(0).found_by, "LD_LIBRARY_PATH");
}

TEST(LoadSimulation, CudnnPrefersPartsNamedAfterItsOwnRelease) {
  TempDir dir;
  const std::string front = write_cudnn(dir, "own", "9.19.0");
  write_cudnn(dir, "path", "9.14.0");
  const auto graph = [&] {
    Loader loader({.library_path = {dir.path("path")}});
    LoadSimulation process(loader);
    process.open(front);
    process.open_late_libraries();
    return process.loaded("libcudnn_graph.so.9")->path;
  };
  EXPECT_EQ(graph(), dir.path("path/libcudnn_graph.so.9"));
  const std::string own = dir.path("own/libcudnn_graph.so.9");
  const std::string minor = dir.link("own/libcudnn_graph.so.9.19", own);
  EXPECT_EQ(graph(), minor);
  const std::string patch = dir.link("own/libcudnn_graph.so.9.19.0", own);
  EXPECT_EQ(graph(), patch);
}

}  // namespace
}  // namespace gpucheck::test
