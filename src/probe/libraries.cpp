#include "probe/libraries.hpp"

#include <set>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "binary/load_simulation.hpp"
#include "model/library_names.hpp"
#include "os/files.hpp"

namespace gpucheck {
namespace {

struct Search {
  const std::vector<LibraryDirectory>& directories;
  binary::Loader loader;
  std::set<std::string> real_paths;
  std::vector<Library> found;
};

Origin origin_of(const Search& search, const std::string& real_path) {
  if (contains(real_path, "/site-packages/") || contains(real_path, "/dist-packages/"))
    return Origin::wheel;
  const std::string folder = folder_of(real_path);
  if (os::is_directory(folder + "/../conda-meta") ||
      os::is_directory(folder +
                       (is_dll(real_path) ? "/../../conda-meta" : "/../../../conda-meta"))) {
    return Origin::conda;
  }
  for (const LibraryDirectory& directory : search.directories) {
    if (os::real_path(directory.path) == folder) return directory.origin;
  }
  return Origin::system;
}

std::optional<Version> header_version(const std::string& text) {
  const auto major = version_after(text, "#define CUDNN_MAJOR");
  const auto minor = version_after(text, "#define CUDNN_MINOR");
  const auto patch = version_after(text, "#define CUDNN_PATCHLEVEL");
  if (!major || !minor || !patch) return std::nullopt;
  return Version{major->major(), minor->major(), patch->major()};
}

// The header belongs to the copy that -lcudnn links, or to the only one where there is no such
// link.
void add_cudnn_header(const std::string& real_path, Library& library) {
  const std::string folder = folder_of(real_path);
  if (os::real_path(folder + "/libcudnn.so").value_or(real_path) != real_path) return;
  for (const char* include : {"/../include/", "/../../include/"}) {
    for (const char* name : {"cudnn_version.h", "cudnn.h"}) {
      const auto path = os::real_path(fmt::format("{}{}{}", folder, include, name));
      library.header_version = header_version(os::read_file(path.value_or("")).value_or(""));
      if (!library.header_version) continue;
      library.header_path = path;
      return;
    }
    if (!folder.ends_with("-linux-gnu")) return;  // Only multiarch puts lib a level deeper.
  }
}

void add_dependencies(Search& search, Library& library) {
  binary::LoadSimulation process(search.loader);
  process.open(*library.soname);
  process.open_late_libraries();
  std::vector<std::string> folders;
  folders.reserve(search.directories.size());
  for (const LibraryDirectory& directory : search.directories) folders.push_back(directory.path);
  library.dependencies = process.dependencies(folders);
}

void add(Search& search, const LibraryFile& file, const std::string& soname) {
  const std::string real_path = os::real_path(file.path).value_or(file.path);
  if (!search.real_paths.insert(real_path).second) return;
  Library library{.name = library_stem(soname),
                  .version = file.version,
                  .path = file.path,
                  .soname = soname,
                  .origin = to_name(origin_of(search, real_path)),
                  .loads = file.found_by.has_value(),
                  .found_by = file.found_by,
                  .cuda = file.cuda,
                  .defect = file.defect};
  if (library.name == "cudnn") add_cudnn_header(real_path, library);
  // These two are listed for --require. What they load is judged where a program uses them.
  const bool only_listed = library.name == "cublas" || library.name == "nccl";
  if (library.loads && !only_listed && !is_driver_library(soname))
    add_dependencies(search, library);
  search.found.push_back(std::move(library));
}

// The name that programs ask for: libcudnn.so.9, but libcudart.so.11.0, and never libcudnn.so.
bool is_soname(const std::string& name, const std::string& stem) {
  if (!contains(name, stem) || !name.starts_with(fmt::format("lib{}.so.", stem))) return false;
  const auto number = Version::parse(library_suffix(name));
  const bool two_parts = number && stem == "cudart" && number->major() <= 11;
  return number && number->size() == (two_parts ? 2U : 1U);
}

std::string as_requested(const std::string& name) {
  return is_dll(name) ? dll_spelling(name) : name;
}

// Not cudart32_110.dll, nor a copy that was renamed.
bool is_dll_of(const std::string& name, const std::vector<std::string>& stems) {
  return is_dll(name) && includes(stems, library_stem(name)) &&
         lower(dll_name(name)) == lower(name);
}

}  // namespace

std::vector<Library> find_libraries(const std::vector<std::string>& stems,
                                    const std::vector<LibraryDirectory>& directories,
                                    binary::SearchEnvironment environment) {
  const bool windows = environment.windows;
  Search search{directories, binary::Loader(std::move(environment))};
  std::vector<std::string> folders = search.loader.directories();
  for (const LibraryDirectory& directory : directories) folders.push_back(directory.path);

  std::vector<std::string> paths;
  std::set<std::string> sonames;
  if (!windows) sonames = {"libcuda.so.1", "libnvidia-ml.so.1"};  // These may be preloaded.
  std::set<std::string> listed;
  for (const std::string& folder : folders) {
    if (!listed.insert(os::real_path(folder).value_or("")).second) continue;
    for (const std::string& name : os::list_directory(folder)) {
      const auto names_it = [&](const std::string& stem) { return is_soname(name, stem); };
      if (windows ? !is_dll_of(name, stems) : std::ranges::none_of(stems, names_it)) continue;
      sonames.insert(as_requested(name));
      paths.push_back(fmt::format("{}/{}", folder, name));
    }
  }
  for (const std::string& soname : sonames) {
    if (const auto file = search.loader.find(soname)) add(search, *file, soname);
  }
  for (const std::string& path : paths) {
    // 32-bit copies beside the 64-bit ones are ordinary, and the loader goes on past them.
    if (!os::exists(path) ||
        (binary::BinaryFile(path).image.is_32_bit && search.loader.find(file_name(path))))
      continue;
    add(search, search.loader.identify(path), as_requested(file_name(path)));
  }
  return std::move(search.found);
}

}  // namespace gpucheck
