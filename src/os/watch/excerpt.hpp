#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpucheck::os {

/// The start and the end of a stream, in whole lines.
struct Excerpt {
  std::string text;
  std::uint64_t left_out = 0;  ///< Bytes.
};

/// Of the regular file at `path`, from the offset `start`. Nothing for anything else.
[[nodiscard]] std::optional<Excerpt> file_excerpt(const std::string& path, std::uint64_t start = 0);

/// Keeps an excerpt of a stream in constant memory. It holds no pointers, so processes can share
/// it.
class KeptOutput {
 public:
  // A fallback is announced early, and a failure late.
  static constexpr std::size_t head_size = std::size_t{256} << 10U;
  static constexpr std::size_t tail_size = std::size_t{512} << 10U;

  void add(std::string_view more);
  [[nodiscard]] Excerpt excerpt() const;

 private:
  std::atomic<std::uint64_t> total_;
  std::array<char, head_size + tail_size> bytes_;  ///< The tail is a ring.
};

}  // namespace gpucheck::os
