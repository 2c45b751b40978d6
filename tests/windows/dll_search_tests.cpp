#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <random>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "binary/load_simulation.hpp"
#include "os/files.hpp"
#include "os/system.hpp"
#include "os/temp_folder.hpp"
#include "os/windows/win32.hpp"
#include "support/pe_builder.hpp"

// The model of the DLL search, against the loader that runs this program.
namespace gpucheck::test {
namespace {

namespace fs = std::filesystem;
using binary::DllCall;

constexpr std::array stems{"cusolver", "cusparse", "cufft", "curand"};
constexpr std::array private_folders{"own",     "added1", "added2", "ahead",
                                     "current", "path1",  "path2"};

std::wstring wide_path(const std::string& path) { return os::widen(with_backslashes(path)); }

/// Four DLLs that need each other, scattered over every place that some call searches.
class SeededTree {
 public:
  explicit SeededTree(unsigned seed) : seed_(seed), random_(seed) {
    std::vector<std::string> folders{folder_of(os::own_executable()), os::windows_folder(),
                                     os::windows_folder() + "/System32"};
    for (const char* part : private_folders) {
      folders.push_back(folder(part));
      fs::create_directories(folders.back());
    }
    for (std::size_t index = 0; index < stems.size(); ++index) {
      for (const std::string& place : folders) {
        if (random_() % 3 == 0 || (index == 0 && place == folder("own"))) write(place, index);
      }
    }
    settings.call = static_cast<DllCall>(random_() % 3);
    if (random_() % 2 == 0) settings.added = {folder("added1"), folder("added2")};
    if (random_() % 3 == 0) settings.ahead = {folder("ahead")};
    const bool by_path = settings.call == DllCall::beside_file || random_() % 2 == 0;
    opened = by_path ? folder("own") + "/" + name(0) : name(0);
  }
  SeededTree(const SeededTree&) = delete;
  SeededTree& operator=(const SeededTree&) = delete;
  ~SeededTree() {
    std::error_code ignored;
    for (const std::string& path : written_) fs::remove(path, ignored);
  }

  [[nodiscard]] std::string folder(const std::string& part) const {
    return fmt::format("{}/{}", root_.path(), part);
  }
  [[nodiscard]] std::string name(std::size_t index) const {
    return fmt::format("{}64_{}.dll", stems.at(index), 1000 + seed_);
  }

  binary::DllSettings settings;
  std::string opened;

 private:
  void write(const std::string& place, std::size_t index) {
    PeSpec spec{.imports = {{"api-ms-win-core-synch-l1-1-0.dll", {"Sleep"}}},
                .is_32_bit = random_() % 12 == 0};
    for (std::size_t later = index + 1; later < stems.size(); ++later) {
      if (random_() % 3 != 0)
        spec.needed.push_back(random_() % 2 == 0 ? name(later) : lower(name(later)));
    }
    written_.push_back(fmt::format("{}/{}", place, name(index)));
    std::ofstream(fs::path(written_.back()), std::ios::binary)
        << (random_() % 25 == 0 ? "not a DLL" : build_pe(spec));
  }

  unsigned seed_;
  std::mt19937 random_;
  os::TempFolder root_;
  std::vector<std::string> written_;
};

/// The file that answers to each name. Nothing if the call fails.
using Loaded = std::vector<std::string>;

std::string comparable(const std::string& path) { return lower(os::real_path(path).value()); }

Loaded predicted(const SeededTree& tree) {
  binary::Loader loader;
  binary::LoadSimulation process(loader, os::own_executable());
  process.dll_settings() = tree.settings;
  Loaded loaded;
  if (!process.open(tree.opened)) return loaded;
  for (std::size_t index = 0; index < stems.size(); ++index) {
    if (const auto* object = process.loaded(tree.name(index)))
      loaded.push_back(comparable(object->path));
  }
  return loaded;
}

Loaded really_loaded(const SeededTree& tree) {
  std::vector<DLL_DIRECTORY_COOKIE> cookies;
  cookies.reserve(tree.settings.added.size());
  for (const std::string& folder : tree.settings.added)
    cookies.push_back(::AddDllDirectory(wide_path(folder).c_str()));
  for (const std::string& folder : tree.settings.ahead)
    ::SetDllDirectoryW(wide_path(folder).c_str());
  DWORD flags = tree.settings.call == DllCall::beside_file ? LOAD_WITH_ALTERED_SEARCH_PATH : 0;
  if (tree.settings.call == DllCall::without_path) {
    flags = LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
    if (contains(tree.opened, "/")) flags |= LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR;
  }
  const HMODULE opened = ::LoadLibraryExW(wide_path(tree.opened).c_str(), nullptr, flags);
  Loaded loaded;
  for (std::size_t index = 0; opened != nullptr && index < stems.size(); ++index) {
    const HMODULE dll = ::GetModuleHandleW(os::widen(tree.name(index)).c_str());
    if (dll == nullptr) continue;
    loaded.push_back(comparable(os::narrow(os::text_from(
        [&](wchar_t* buffer, DWORD size) { return ::GetModuleFileNameW(dll, buffer, size); }))));
  }
  if (opened != nullptr) ::FreeLibrary(opened);
  for (const DLL_DIRECTORY_COOKIE cookie : cookies) ::RemoveDllDirectory(cookie);
  ::SetDllDirectoryW(nullptr);
  return loaded;
}

TEST(DllSearch, AgreesWithTheLoaderOnSeededTrees) {
  constexpr unsigned trees = 200;
  const os::Variables variables = os::environment();
  const fs::path start = fs::current_path();
  unsigned failed_to_load = 0;
  for (unsigned seed = 0; seed < trees; ++seed) {
    const SeededTree tree(seed);
    const std::string path = tree.folder("path1") + ";" + tree.folder("path2");
    ::SetEnvironmentVariableW(L"PATH", wide_path(path).c_str());
    fs::current_path(tree.folder("current"));
    const Loaded loaded = really_loaded(tree);
    EXPECT_EQ(predicted(tree), loaded) << "seed " << seed;
    if (loaded.empty()) ++failed_to_load;
    fs::current_path(start);
  }
  os::replace_environment(variables);
  EXPECT_GT(failed_to_load, trees / 10);
  EXPECT_LT(failed_to_load, trees * 2 / 3);
}

}  // namespace
}  // namespace gpucheck::test
