#include "probe/watch/gpu_usage.hpp"

#include <gmock/gmock.h>

namespace gpucheck::test {
namespace {

const GpuTraces with_context{.driver = true, .context = true, .minors = {1}};

std::vector<GpuSample> two_gpus(std::map<int, std::optional<std::int64_t>> on_second, int busy) {
  return {{.name = "first", .minor = 0, .utilization_percent = 99, .processes = {{9000, 1}}},
          {.name = "second",
           .minor = 1,
           .utilization_percent = busy,
           .processes = std::move(on_second)}};
}

TEST(GpuTraces, AskingTheDriverIsNotAContext) {
  std::vector<std::string> mapped{"/usr/lib/libcudart.so.13"};
  EXPECT_FALSE(gpu_traces(mapped).driver);
  mapped.insert(mapped.end(), {"/usr/lib/libcuda.so.580.65.06", "/dev/nvidia3", "/dev/nvidiactl"});
  EXPECT_TRUE(gpu_traces(mapped).driver);
  EXPECT_FALSE(gpu_traces(mapped).context);
  mapped.emplace_back("/dev/nvidia-uvm");
  EXPECT_TRUE(gpu_traces(mapped).context);
  EXPECT_THAT(gpu_traces(mapped).minors, testing::ElementsAre(3));
}

TEST(GpuTraces, AnotherMakersGpuIsNoticed) {
  EXPECT_TRUE(gpu_traces({"/dev/kfd"}).other_maker);
  EXPECT_TRUE(gpu_traces({"/dev/dri/renderD128"}).other_maker);
  EXPECT_FALSE(gpu_traces({"/dev/nvidia0", "/usr/lib/dri/swrast_dri.so"}).other_maker);
}

TEST(GpuUsage, CountsOnlyOurShare) {
  GpuUsage usage;
  const std::map<int, GpuTraces> ours{{7, with_context}, {8, with_context}};
  EXPECT_TRUE(usage.add(two_gpus({{7, 100}, {8, 50}}, 80), ours));
  EXPECT_TRUE(usage.add(two_gpus({{7, 10}}, 40), ours));
  EXPECT_TRUE(usage.add(two_gpus({{7, 10}, {9001, 5000}}, 100), ours));
  ASSERT_EQ(usage.uses().size(), 1U);
  EXPECT_EQ(usage.uses()[0].name, "second");
  EXPECT_EQ(usage.uses()[0].peak_memory_bytes, 150);
  EXPECT_EQ(usage.uses()[0].utilization_percent, 60);
}

TEST(GpuUsage, UnderTheHostsIdsProcessesAreCounted) {
  GpuUsage alone;
  EXPECT_TRUE(alone.add(two_gpus({{31337, 100}}, 80), {{7, with_context}}));
  ASSERT_EQ(alone.uses().size(), 1U);
  EXPECT_EQ(alone.uses()[0].peak_memory_bytes, 100);

  GpuUsage shared;
  EXPECT_TRUE(shared.add(two_gpus({{31337, 100}, {31338, 7}}, 80), {{7, with_context}}));
  EXPECT_EQ(shared.uses().at(0).peak_memory_bytes, std::nullopt);
  EXPECT_EQ(shared.uses().at(0).utilization_percent, std::nullopt);
}

TEST(GpuUsage, SomeoneElsesWorkIsNotUse) {
  GpuUsage usage;
  EXPECT_FALSE(usage.add(two_gpus({{31337, 100}}, 80), {{7, {.driver = true, .minors = {0, 1}}}}));
  EXPECT_THAT(usage.uses(), testing::IsEmpty());
}

}  // namespace
}  // namespace gpucheck::test
