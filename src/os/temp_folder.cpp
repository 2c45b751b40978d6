#include "os/temp_folder.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <random>

#include "gpucheck/error.hpp"
#include "os/system.hpp"

namespace gpucheck::os {

TempFolder::TempFolder() {
  namespace fs = std::filesystem;
  std::random_device random;
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  const fs::path folder = parent / fmt::format("gpucheck-{:08x}{:08x}", random(), random());
  if (error || !fs::create_directory(folder, error))
    throw InputError("cannot make a temporary folder: " + error.message());
  fs::permissions(folder, fs::perms::owner_all, error);
  path_ = portable_path(fs::weakly_canonical(folder, error).string());
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace gpucheck::os
