#include "binary/file_scan.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "binary/device_files.hpp"
#include "binary/image.hpp"
#include "gpucheck/error.hpp"
#include "model/library_names.hpp"
#include "os/files.hpp"
#include "os/platform.hpp"

namespace gpucheck::binary {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view elf_magic = "\177ELF";

// libfoo.so may be a linker script, but a CUDA library with a number must be a binary.
bool promises_library(const std::string& path) {
  return is_cuda_library(path) && Version::parse(library_suffix(path));
}

/// Whether a file with a shared library's name and no ELF header was meant to be one.
bool is_ruined_library(const std::string& path, std::string_view start) {
  const std::string name = file_name(path);
  const auto number = text_after(name, ".so.");
  if (!name.ends_with(".so") && !(number && Version::parse(*number))) return false;
  const bool of_another_system = start.starts_with("MZ") || start.starts_with("\xcf\xfa\xed\xfe") ||
                                 start.starts_with("\xca\xfe\xba\xbe") || name.starts_with("._");
  const bool linker_script =
      contains(start, "INPUT") || contains(start, "GROUP") || contains(start, "/*");
  return !of_another_system && !linker_script;
}

std::string hint_for(std::string_view start) {
  if (start.starts_with("#!")) return ": it is a script";
  if (start.starts_with("PK")) return ": unzip it, and name the folder";
  if (start.starts_with("!<thin>")) return ": it only lists other files, so name those";
  return start.starts_with("MZ") ? ": it is a Windows binary" : "";
}

class FolderWalk {
 public:
  void add_named(const std::string& path) {
    if (os::is_directory(path)) {
      const std::size_t before = met_;
      const std::size_t wheels = result.wheels.size();
      walk(path, Placement::in_named_folder);
      if (met_ - before <= result.wheels.size() - wheels) {
        for (const ScannedFile& file : of_other_system_) add_in_folder(file);
      }
      of_other_system_.clear();
      if (met_ == before) throw InputError(path + " holds no executable or shared library");
      return;
    }
    const BinaryFile file(path);
    if (file.file.error()) throw InputError(fmt::format("{} {}", path, *file.file.error()));
    if (path.ends_with(".whl")) return add_once(result.wheels, path);
    if (is_device_file(path, file.file.bytes())) return add_once(result.device_files, path);
    if (!file.image.has_magic && !promises_library(path)) {
      throw InputError(
          fmt::format("{} {}{}", path, *file.image.defect, hint_for(file.file.bytes())));
    }
    add(path, Placement::named);
  }

  FileScan result;

 private:
  void add(const std::string& path, Placement placement) {
    ++met_;
    const auto id = os::file_id(path);
    if (!id || seen_.insert(id).second) result.files.push_back({path, placement});
  }

  void add_found(const std::string& path, Placement placement) {
    constexpr std::size_t start_length = 256;
    const auto start = os::read_file(path, start_length);
    if (!start && (os::is_file(path) || os::is_forbidden(path))) result.unreadable.push_back(path);
    if (!start) {
      const bool dangling = !os::exists(path) && !os::is_forbidden(path);
      if (dangling && is_ruined_library(path, "")) add(path, placement);
      return;
    }
    if (path.ends_with(".whl") && placement == Placement::in_named_folder) {
      ++met_;
      add_once(result.wheels, path);
    } else if (path.ends_with(".whl")) {
      result.skipped.push_back({path, "a wheel in a subfolder is not opened"});
    }
    const bool is_pe = is_dll(path) || (start->starts_with("MZ") && lower(path).ends_with(".exe"));
    if (!is_pe && !start->starts_with(elf_magic) && !promises_library(path) &&
        !is_ruined_library(path, *start))
      return;
    if (is_pe != os::on_windows) return of_other_system_.push_back({path, placement});
    add_in_folder({path, placement});
  }

  void add_in_folder(const ScannedFile& file) {
    const std::string name = file_name(file.path);
    if (is_dll(name)) result.libraries.emplace(dll_spelling(name), file.path);
    if (contains(name, ".so")) result.libraries.emplace(name, file.path);
    add(file.path, file.placement);
  }

  void walk(const std::string& folder, Placement placement) {
    std::error_code error;
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      entries.push_back(*entry);
    }
    if (error && placement == Placement::in_named_folder) {
      throw InputError(fmt::format("{} cannot be read: {}", folder, error.message()));
    }
    if (error) result.unreadable.push_back(folder);
    // Real files come first, so that each is reported under its own name.
    const auto order = [&](const fs::directory_entry& entry) {
      return std::pair<bool, const fs::path::string_type&>(entry.is_symlink(error),
                                                           entry.path().native());
    };
    std::ranges::sort(entries, {}, order);
    for (const fs::directory_entry& entry : entries) {
      if (!entry.is_symlink(error) && entry.is_directory(error)) {
        walk(entry.path().generic_string(), Placement::deeper);
      } else {
        add_found(entry.path().generic_string(), placement);
      }
    }
  }

  std::set<std::optional<os::FileId>> seen_;
  std::size_t met_ = 0;
  std::vector<ScannedFile> of_other_system_;
};

}  // namespace

std::optional<std::string> FileScan::nearest(const std::string& name,
                                             const std::string& user) const {
  const auto [first, last] = libraries.equal_range(name);
  const auto shared_length = [&](const auto& entry) {
    return std::ranges::mismatch(entry.second, user).in2 - user.begin();
  };
  const auto best = std::ranges::max_element(first, last, {}, shared_length);
  return best == last ? std::nullopt : std::optional(best->second);
}

FileScan scan_files(const std::vector<std::string>& paths) {
  FolderWalk walk;
  for (const std::string& path : paths) {
    // A fix that names a folder must work from anywhere.
    std::error_code error;
    const fs::path full = fs::absolute(path, error);
    const bool same = os::file_id(full.lexically_normal().generic_string()) == os::file_id(path);
    walk.add_named(!os::exists(path) ? path
                                     : (same ? full.lexically_normal() : full).generic_string());
  }
  return std::move(walk.result);
}

}  // namespace gpucheck::binary
