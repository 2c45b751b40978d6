#include "probe/packages/owners.hpp"

#include <map>
#include <set>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "gpucheck/error.hpp"
#include "os/files.hpp"
#include "os/mapped_file.hpp"
#include "probe/frameworks.hpp"
#include "probe/packages/extensions.hpp"
#include "probe/python.hpp"

namespace gpucheck {
namespace {

using FileKey = std::optional<os::FileId>;

std::optional<PythonEnvironment> environment_holding(const std::string& path,
                                                     const Tables& tables) {
  for (std::string folder = folder_of(path); folder.size() > 1; folder = folder_of(folder)) {
    const bool is_site = folder.ends_with("/site-packages") || folder.ends_with("/dist-packages");
    if (!is_site && !os::is_directory(folder + "/conda-meta")) continue;
    std::string prefix = is_site ? folder_of(folder_of(folder)) : folder;
    if (is_site && !lower(folder).ends_with("/lib/site-packages")) prefix = folder_of(prefix);
    try {
      return find_python({.python = prefix == "/usr/local" ? "/usr" : prefix}, tables.frameworks);
    } catch (const InputError&) {
      break;  // A folder that was only copied out of an environment.
    }
  }
  return std::nullopt;
}

/// Whether each file was named, rather than found in a folder or loaded by another.
std::map<FileKey, bool> inspected_files(const Facts& facts, const binary::FileScan& scan) {
  std::map<FileKey, bool> named;
  for (const Binary& binary : facts.binaries) named[os::file_id(binary.path)] = false;
  for (const binary::ScannedFile& file : scan.files)
    named[os::file_id(file.path)] = file.placement == binary::Placement::named;
  return named;
}

/// The framework or extension that each library is a part of.
std::map<FileKey, std::string> owners_of_files(const Facts& facts,
                                               const std::vector<PackageContents>& installed,
                                               const Tables& tables) {
  std::map<FileKey, std::string> owners;
  for (const PackageContents& contents : installed) {
    std::string name = contents.package.name;
    const auto is_this = [&](const Extension& extension) { return extension.package.name == name; };
    if (std::ranges::none_of(facts.extensions, is_this)) {
      const FrameworkKind* kind = tables.frameworks.kind_of_package(name);
      if (kind == nullptr || !includes_by(facts.frameworks, kind->name, &Framework::name)) continue;
      name = kind->name;
    }
    for (const std::string& path : contents.libraries) owners[os::file_id(path)] = name;
  }
  return owners;
}

}  // namespace

void probe_owners(Facts& facts, const binary::FileScan& scan, const Tables& tables) {
  if (scan.files.empty()) return;
  facts.python = environment_holding(scan.files.back().path, tables);
  if (!facts.python) return;
  const auto named = inspected_files(facts, scan);
  const auto is_inspected = [&](const std::string& path) {
    return named.contains(os::file_id(path));
  };
  const auto installed = read_installed(*facts.python);
  probe_frameworks(facts, tables);
  probe_extensions(facts, installed, tables, is_inspected);

  std::map<FileKey, const Binary*> as_extension;
  std::set<std::string> wanted;
  for (Extension& extension : facts.extensions) {
    extension.tools.clear();
    wanted.insert(extension.framework.value_or(""));
    std::erase_if(extension.files,
                  [&](const auto& file) { return !is_inspected(file.binary.path); });
    for (ExtensionFile& file : extension.files) {
      file.named = named.at(os::file_id(file.binary.path));
      as_extension[os::file_id(file.binary.path)] = &file.binary;
    }
  }
  const auto owners = owners_of_files(facts, installed, tables);
  for (Binary& binary : facts.binaries) {
    const FileKey key = os::file_id(binary.path);
    if (as_extension.contains(key)) binary.dependencies = as_extension.at(key)->dependencies;
    if (!owners.contains(key) || (named.at(key) && !as_extension.contains(key))) continue;
    binary.judged_with = owners.at(key);
    wanted.insert(owners.at(key));
  }
  std::erase_if(facts.frameworks, [&](const Framework& one) { return !wanted.contains(one.name); });
}

}  // namespace gpucheck
