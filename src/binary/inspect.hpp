#pragma once

#include <functional>
#include <string>
#include <vector>

#include "binary/file_scan.hpp"
#include "binary/loader.hpp"
#include "gpucheck/facts.hpp"

namespace gpucheck::binary {

struct InspectOptions {
  /// Where libraries get installed, given the site-packages folder that holds a file, if one does.
  std::function<std::vector<std::string>(const std::optional<std::string>& site)> directories;
  /// The files are meant for another machine, so they may be for another processor.
  bool for_other_machine = false;
};

[[nodiscard]] bool uses_cuda(const Binary& binary);

/// Adds to facts.binaries the named files, those in folders that use CUDA or have trouble, and the
/// libraries with GPU code that they load. What it cannot judge goes to facts.unmeasured.
void inspect(const FileScan& files, const InspectOptions& options, Loader& loader, Facts& facts);
/// What a DLL finds on Windows cannot be known on Linux, nor the reverse. Moves the libraries that
/// such files lack from facts.binaries to facts.unmeasured.
void set_aside_other_system(Loader& loader, Facts& facts);

}  // namespace gpucheck::binary
