#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpucheck/facts.hpp"

namespace gpucheck::binary {

enum class Placement { named, in_named_folder, deeper };

struct ScannedFile {
  std::string path;
  Placement placement = Placement::named;
};

/// The ELF and PE files among some paths, and under those that are folders. Of a folder with files
/// for both systems, only this system's are taken.
struct FileScan {
  std::vector<ScannedFile> files;  ///< Each file once, however many links lead to it.
  /// The paths in folders that have a shared library's name, by that name as DLLs are spelled.
  std::multimap<std::string, std::string> libraries;
  std::vector<std::string> wheels;        ///< Named, or directly in a named folder.
  std::vector<std::string> device_files;  ///< The named static libraries, fat binaries and PTX.
  std::vector<Skipped> skipped;
  std::vector<std::string> unreadable;

  /// Of the libraries called `name`, the closest to the file `user`.
  [[nodiscard]] std::optional<std::string> nearest(const std::string& name,
                                                   const std::string& user) const;
};

/// Throws InputError for a path that cannot be read, or holds no such file. Links to folders are
/// followed only when named.
[[nodiscard]] FileScan scan_files(const std::vector<std::string>& paths);

}  // namespace gpucheck::binary
