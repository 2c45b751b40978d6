#include "binary/owner.hpp"

#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/packages.hpp"
#include "model/library_names.hpp"
#include "model/vocabulary.hpp"
#include "os/files.hpp"

namespace gpucheck::binary {
namespace {

// nvidia/<package>/lib/<file> is the deepest layout, and nvidia/cu13/bin/x86_64/<file> for a DLL.
constexpr int wheel_depth = 4;
constexpr int dll_wheel_depth = 5;

std::optional<Owner> wheel_in(const std::string& site, const std::string& path, std::size_t size,
                              const CudaLibrary& library) {
  const std::string relative = path.substr(site.size() + 1);
  std::optional<Owner> overwritten;
  for (const std::string& entry : os::list_directory(site)) {
    Owner owner{normalise_package_name(entry.substr(0, entry.find('-'))), to_name(Installer::pip)};
    if (!entry.ends_with(".dist-info") || !owner.package.starts_with(library.wheel)) continue;
    const auto recorded = recorded_size(fmt::format("{}/{}", site, entry), relative);
    if (!recorded) continue;
    if (*recorded >= 0 && static_cast<std::size_t>(*recorded) != size) {
      overwritten = owner;
      continue;
    }
    owner.version = version_after(entry, "-");
    const auto tag = owner.package.rfind("-cu");
    if (tag != std::string::npos) owner.cuda = Version::parse_prefix(owner.package.substr(tag + 3));
    if (!owner.cuda) owner.cuda = version_after(relative, "nvidia/cu");
    return owner;
  }
  return overwritten;
}

// The files of conda-meta are named <package>-<version>-<build>.json.
std::optional<Owner> conda_package_in(const std::string& prefix, const std::string& path,
                                      const CudaLibrary& library) {
  const std::string quoted = fmt::format("\"{}\"", path.substr(prefix.size() + 1));
  for (const std::string& entry : os::list_directory(prefix + "/conda-meta")) {
    const bool toolkit = entry.starts_with("cudatoolkit-");
    if (!toolkit && (library.conda.empty() || !contains(entry, library.conda))) continue;
    const auto text = os::read_file(fmt::format("{}/conda-meta/{}", prefix, entry)).value_or("");
    if (!contains(text, quoted)) continue;
    const std::string release = entry.substr(0, entry.rfind('-'));
    const auto dash = release.rfind('-');
    Owner owner{release.substr(0, dash), to_name(Installer::conda)};
    (toolkit ? owner.cuda : owner.version) = Version::parse_prefix(release.substr(dash + 1));
    return owner;
  }
  return std::nullopt;
}

}  // namespace

// A line of RECORD is "path,hash,size".
std::optional<std::int64_t> recorded_size(const std::string& dist_info, const std::string& file) {
  const std::string record =
      "\n" + os::read_file(dist_info + "/RECORD", 32 * os::mebibyte).value_or("");
  const auto rest = text_after(record, "\n" + file + ",");
  if (!rest) return std::nullopt;
  const std::string_view line = rest->substr(0, rest->find('\n'));
  return parse_integer(trim(line.substr(line.rfind(',') + 1))).value_or(-1);
}

std::optional<Owner> find_owner(const std::string& real_path, std::size_t size) {
  const CudaLibrary* library = cuda_library(library_stem(real_path));
  if (library == nullptr || library->wheel.empty()) return std::nullopt;
  std::string folder = folder_of(real_path);
  const int depth = is_dll(real_path) ? dll_wheel_depth : wheel_depth;
  for (int level = 0; level < depth && folder.size() > 1; ++level) {
    if (folder.ends_with("-packages") || os::is_directory(folder + "/nvidia")) {
      if (auto owner = wheel_in(folder, real_path, size, *library)) return owner;
    }
    if (auto owner = conda_package_in(folder, real_path, *library)) return owner;
    folder = folder_of(folder);
  }
  return std::nullopt;
}

}  // namespace gpucheck::binary
