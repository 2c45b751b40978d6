#include "os/watch/excerpt.hpp"

#include <fstream>

#include "os/files.hpp"

namespace gpucheck::os {
namespace {

constexpr std::size_t head_size = KeptOutput::head_size;
constexpr std::size_t tail_size = KeptOutput::tail_size;

std::size_t place_of(std::uint64_t offset) {
  return offset < head_size ? offset : head_size + (offset - head_size) % tail_size;
}

template <class Read>
Excerpt excerpt_of(std::uint64_t size, const Read& read) {
  if (size <= head_size + tail_size) return {read(0, size)};
  std::string head = read(0, head_size);
  const std::string tail = read(size - tail_size, tail_size);
  head.resize(head.find_last_of("\r\n") + 1);
  head += tail.substr(tail.find_first_of("\r\n") + 1);
  const std::uint64_t left_out = size - head.size();
  return {std::move(head), left_out};
}

}  // namespace

std::optional<Excerpt> file_excerpt(const std::string& path, std::uint64_t start) {
  if (!is_file(path)) return std::nullopt;
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) return std::nullopt;
  const auto size = static_cast<std::uint64_t>(file.tellg());
  if (start > size) start = 0;  // It was truncated meanwhile.
  return excerpt_of(size - start, [&](std::uint64_t offset, std::size_t count) {
    std::string bytes(count, '\0');
    file.seekg(static_cast<std::streamoff>(start + offset));
    file.read(bytes.data(), static_cast<std::streamsize>(count));
    bytes.resize(static_cast<std::size_t>(file.gcount()));
    return bytes;
  });
}

void KeptOutput::add(std::string_view more) {
  while (!more.empty()) {
    const std::size_t place = place_of(total_);
    const std::size_t count = more.copy(&bytes_.at(place), bytes_.size() - place);
    more.remove_prefix(count);
    total_ += count;
  }
}

Excerpt KeptOutput::excerpt() const {
  return excerpt_of(total_, [&](std::uint64_t offset, std::size_t count) {
    std::string bytes(count, '\0');
    for (char& byte : bytes) byte = bytes_.at(place_of(offset++));
    return bytes;
  });
}

}  // namespace gpucheck::os
