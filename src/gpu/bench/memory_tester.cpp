#include "gpu/bench/memory_tester.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>

#include "base/strings.hpp"
#include "gpu/bench/modules.hpp"
#include "gpu/bench/sweeper.hpp"
#include "os/files.hpp"

namespace gpucheck::bench {
namespace {

constexpr int passes_per_cycle = 8;
// One launch on this much is too short to freeze a display.
constexpr std::size_t largest_piece = 1024 * os::mebibyte;

// Each word's own address finds faults of addressing, and alternating bits those between
// neighbours. Each pattern is followed by its complement, so that every bit is seen in both states.
WordPattern pattern_of(int pass) {
  const auto pair = static_cast<std::uint64_t>(pass / 2);
  const std::array<WordPattern, passes_per_cycle / 2> cycle{{{.multiplier = 1},
                                                             random_pattern(pair),
                                                             {.mask = 0x5555555555555555},
                                                             random_pattern(pair)}};
  WordPattern pattern = cycle.at(pair % cycle.size());
  if (pass % 2 == 1) pattern.mask = ~pattern.mask;
  return pattern;
}

std::vector<WrongWord> wrong_words(const SweepTally& tally) {
  const auto kept = std::min<std::size_t>(tally.errors, SweepTally::most_kept);
  const auto hex = [](std::uint64_t word) { return fmt::format("{:#018x}", word); };
  std::vector<WrongWord> words;
  for (const Mismatch& one : std::span(tally.first).first(kept)) {
    words.push_back({hex(one.address), hex(one.expected), hex(one.found), {}});
    for (int bit = 0; bit < 64; ++bit) {
      if (((one.expected ^ one.found) >> bit & 1) != 0) words.back().bits.push_back(bit);
    }
  }
  return words;
}

std::size_t bytes_to_leave(std::size_t free, MemorySharing sharing) {
  if (sharing == MemorySharing::host) return free / 2;
  const std::size_t for_display = std::min(largest_piece, free / 2);
  if (sharing == MemorySharing::display) return for_display;
  // Near the end an allocation succeeds in system memory, which would be tested in its place.
  if (sharing == MemorySharing::pages) return std::max(for_display, free / 5);
  return free / 100;
}

}  // namespace

std::vector<nvidia::Buffer> take_free_memory(const GpuContext& bench, MemorySharing sharing) {
  const std::size_t free = bench.free_bytes();
  std::size_t wanted = (free - bytes_to_leave(free, sharing)) / os::mebibyte * os::mebibyte;
  std::vector<nvidia::Buffer> pieces;
  for (std::size_t size = largest_piece; wanted > 0 && size >= os::mebibyte;) {
    try {
      wanted -= pieces.emplace_back(bench.api(), std::min(size, wanted)).size();
    } catch (const nvidia::CallError& error) {
      if (!error.out_of_memory()) throw;
      size /= 2;
    }
  }
  if (pieces.empty()) throw Unavailable("the GPU's memory is full");
  return pieces;
}

MemoryTest test_memory(const GpuContext& bench,
                       const std::function<std::vector<nvidia::Buffer>()>& take, double seconds,
                       const std::function<void(const MemoryTest&)>& on_pass) {
  const Sweeper sweeper(bench);  // Its kernels need memory to load into.
  MemoryTest test{.free_bytes = static_cast<std::int64_t>(bench.free_bytes())};
  const std::vector<nvidia::Buffer> pieces = take();
  for (const nvidia::Buffer& piece : pieces) test.bytes += static_cast<std::int64_t>(piece.size());

  const auto start = std::chrono::steady_clock::now();
  for (const nvidia::Buffer& piece : pieces) sweeper.write(piece, pattern_of(0));
  for (bool last = false; !last;) {
    const WordPattern held = pattern_of(test.passes++);
    last = test.passes % passes_per_cycle == 0 && (test.seconds >= seconds || test.errors > 0);
    for (const nvidia::Buffer& piece : pieces) {
      if (last) {
        sweeper.check(piece, held);
      } else {
        sweeper.replace(piece, held, pattern_of(test.passes));
      }
    }
    const SweepTally tally = sweeper.tally();
    if (tally.mebibytes * os::mebibyte != static_cast<std::uint64_t>(test.bytes * test.passes))
      throw std::runtime_error("did not do all the work that it was given");
    test.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    test.errors = static_cast<std::int64_t>(tally.errors);
    test.wrong_words = wrong_words(tally);
    on_pass(test);
  }
  return test;
}

}  // namespace gpucheck::bench
