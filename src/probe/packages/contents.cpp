#include "probe/packages/contents.hpp"

#include "base/json.hpp"
#include "base/path.hpp"
#include "base/strings.hpp"
#include "knowledge/packages.hpp"
#include "knowledge/pins.hpp"
#include "model/library_names.hpp"
#include "os/mapped_file.hpp"
#include "os/system.hpp"

namespace gpucheck {
namespace {

bool is_for_windows(const PythonEnvironment& python) {
  return os::on_windows || (python.executable && python.executable->ends_with(".exe"));
}

bool names_shared_object(std::string_view path, bool windows) {
  if (windows) return is_dll(path);
  if (path.ends_with(".so")) return true;
  const auto suffix = text_after(path, ".so.");
  return suffix && Version::parse(*suffix);
}

MarkerValues marker_values(const PythonEnvironment& python) {
  static const std::string machine = os::system_names().architecture;
  MarkerValues values{{"sys_platform", "linux"},
                      {"platform_system", "Linux"},
                      {"os_name", "posix"},
                      {"platform_machine", machine},
                      {"implementation_name", "cpython"},
                      {"platform_python_implementation", "CPython"}};
  if (is_for_windows(python)) {
    values["sys_platform"] = "win32";
    values["platform_system"] = "Windows";
    values["os_name"] = "nt";
    values["platform_machine"] = "AMD64";
  }
  if (python.version) {
    values["python_version"] = python.version->first(2).str();
    values["python_full_version"] = python.version->str();
  }
  return values;
}

void read_wheel(const std::string& record, const PythonEnvironment& python,
                PackageContents& contents) {
  contents.location = folder_of(record);
  const bool windows = is_for_windows(python);
  for_each_line(os::MappedFile(record + "/RECORD").bytes(),
                [&](std::string_view line, std::size_t /*at*/) {
                  const std::string_view path = line.substr(0, line.find(','));
                  if (names_shared_object(path, windows))
                    contents.libraries.push_back(fmt::format("{}/{}", contents.location, path));
                });
  const os::MappedFile metadata(record + "/METADATA");
  const MarkerValues values = marker_values(python);
  constexpr std::string_view header = "Requires-Dist:";
  for_each_line(metadata.bytes(), [&](std::string_view line, std::size_t /*at*/) {
    if (!line.starts_with(header)) return;
    Pin pin = parse_wheel_requirement(line.substr(header.size()));
    contents.uses_nvidia_wheels = contents.uses_nvidia_wheels || brings_nvidia_libraries(pin.on);
    if (marker_holds(text_after(line, ";").value_or(""), values))
      contents.pins.push_back(std::move(pin));
  });
}

/// One list of a conda record, most of whose megabytes are hashes that need no parsing.
std::vector<std::string> conda_list(std::string_view record, std::string_view key) {
  const std::string_view rest = text_after(record, fmt::format("\"{}\":", key)).value_or("");
  for (auto end = rest.find(']'); end != std::string_view::npos; end = rest.find(']', end + 1)) {
    const std::string_view before = trim(rest.substr(0, end));
    if (!before.ends_with('"') && before != "[") continue;
    try {
      return parse_json(rest.substr(0, end + 1)).get<std::vector<std::string>>();
    } catch (const std::exception&) {
      break;
    }
  }
  return {};
}

void read_conda(const std::string& record, bool windows, PackageContents& contents) {
  contents.location = folder_of(folder_of(record));
  const os::MappedFile file(record);
  for (const std::string& path : conda_list(file.bytes(), "files")) {
    if (names_shared_object(path, windows))
      contents.libraries.push_back(fmt::format("{}/{}", contents.location, path));
  }
  for (const std::string& text : conda_list(file.bytes(), "depends"))
    contents.pins.push_back(parse_conda_requirement(text));
}

}  // namespace

PackageContents read_contents(const Distribution& distribution, const PythonEnvironment& python) {
  PackageContents contents{.package = distribution.package};
  if (distribution.package.build) {
    read_conda(distribution.record, is_for_windows(python), contents);
  } else {
    read_wheel(distribution.record, python, contents);
  }
  for (Pin& pin : contents.pins) pin.by = contents.package.name;
  return contents;
}

}  // namespace gpucheck
