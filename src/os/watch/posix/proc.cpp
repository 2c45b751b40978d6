#include "os/watch/proc.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <set>
#include <utility>

#include "base/strings.hpp"
#include "os/files.hpp"

namespace gpucheck::os {
namespace {

std::string proc_path(int pid, std::string_view name) {
  return fmt::format("/proc/{}/{}", pid, name);
}

std::string_view without_deleted_mark(std::string_view path) {
  constexpr std::string_view mark = " (deleted)";
  if (path.ends_with(mark)) path.remove_suffix(mark.size());
  return path;
}

std::string link_target(const std::string& path) {
  std::error_code ignored;
  return std::string(without_deleted_mark(std::filesystem::read_symlink(path, ignored).string()));
}

}  // namespace

int own_process_id() { return ::getpid(); }

std::vector<int> process_ids() {
  std::vector<int> ids;
  for (const std::string& name : list_directory("/proc")) {
    if (const auto id = parse_integer(name)) ids.push_back(static_cast<int>(*id));
  }
  return ids;
}

std::int64_t last_process_id() {
  const auto fields = words(read_file("/proc/loadavg").value_or(""));
  return fields.empty() ? 0 : parse_integer(fields.back()).value_or(0);
}

std::optional<ProcessState> process_state(int pid) {
  // The fields of proc_pid_stat(5), counted from the one after the name.
  enum Field : std::size_t { state = 0, ppid = 1, threads = 17, starttime = 19, vsize = 20 };
  const std::string line = read_file(proc_path(pid, "stat")).value_or("");
  const auto fields = words(std::string_view(line).substr(line.rfind(')') + 1));
  if (fields.size() <= vsize) return std::nullopt;
  const auto number = [&](Field field) { return parse_integer(fields[field]).value_or(0); };
  return ProcessState{.parent = static_cast<int>(number(ppid)),
                      .zombie = fields[state] == "Z" && number(threads) <= 1,
                      .started = number(starttime),
                      .address_bytes = number(vsize),
                      .threads = number(threads)};
}

std::string process_executable(int pid) { return link_target(proc_path(pid, "exe")); }

ProcessStart process_start(int pid) {
  ProcessStart start{
      .executable = process_executable(pid),
      .first_argument =
          split(read_file(proc_path(pid, "cmdline"), 4096).value_or(""), '\0').front(),
      .folder = link_target(proc_path(pid, "cwd"))};
  for (const std::string& entry : split(read_file(proc_path(pid, "environ")).value_or(""), '\0')) {
    if (const auto value = text_after(entry, "="))
      start.environment.emplace(entry.substr(0, entry.find('=')), *value);
  }
  return start;
}

std::optional<std::vector<std::string>> mapped_files(int pid) {
  const auto text = read_file(proc_path(pid, "maps"), 32 * mebibyte);
  if (!text) return std::nullopt;
  std::set<std::string_view> files;
  for (std::string_view rest = *text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const std::size_t start = line.find(" /");
    if (start != std::string_view::npos && !contains(line.substr(0, start), " -w-"))
      files.insert(without_deleted_mark(line.substr(start + 1)));
  }
  return std::vector<std::string>(files.begin(), files.end());
}

bool shares_user_and_files(int pid) {
  // The real, effective, saved and file-system ids: a set-uid program has its caller's variables.
  const std::string ids = fmt::format("\nUid:\t{0}\t{0}\t{0}\t{0}\n", ::geteuid());
  struct stat its_root {};
  struct stat our_root {};
  return contains(read_file(proc_path(pid, "status")).value_or(""), ids) &&
         link_target(proc_path(pid, "ns/mnt")) == link_target("/proc/self/ns/mnt") &&
         ::stat(proc_path(pid, "root").c_str(), &its_root) == 0 && ::stat("/", &our_root) == 0 &&
         its_root.st_dev == our_root.st_dev && its_root.st_ino == our_root.st_ino;
}

std::string error_stream_of(int pid) { return proc_path(pid, "fd/2"); }

}  // namespace gpucheck::os
