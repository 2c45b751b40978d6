#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace gpucheck::os {

/// A write failed, as on a full disk. A reader that closed its pipe is not a failure.
class OutputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A closed pipe or a file size limit then fails the write instead of killing the process.
void survive_failed_writes();

/// True for "-", and for any name of the file, pipe or terminal that standard output goes to.
[[nodiscard]] bool is_standard_output(const std::string& path);
/// The regular file that standard output goes to, if it does.
[[nodiscard]] std::optional<std::string> standard_output_file();
/// Throws InputError if replace_file is bound to fail, so that a long run is not wasted.
void require_writable(const std::string& path);

void write_standard_output(std::string_view bytes);
void write_standard_error(std::string_view bytes);
/// Readers see the old file or the new one, never a part. Links are followed, and permissions
/// kept. A pipe or a device is written in place.
void replace_file(const std::string& path, std::string_view bytes);
void append_to_file(const std::string& path, std::string_view bytes);

}  // namespace gpucheck::os
