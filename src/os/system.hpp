#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/platform.hpp"

namespace gpucheck::os {

using Variables = std::map<std::string, std::string>;

[[nodiscard]] std::optional<std::string> get_env(const std::string& name);
void unset_env(const std::string& name);
/// Windows' names are in upper case.
[[nodiscard]] Variables environment();
/// No other thread may be reading the variables.
void replace_environment(const Variables& variables);
/// A path from outside, as gpucheck keeps paths: Windows' too have forward slashes.
[[nodiscard]] std::string portable_path(std::string_view path);
/// The folder that a variable names. Empty if it is not set.
[[nodiscard]] std::string path_variable(const std::string& name);
/// The folders in a variable such as PATH, without its empty entries.
[[nodiscard]] std::vector<std::string> path_list(const std::string& name);
/// "C:/Windows". Empty on any other system.
[[nodiscard]] std::string windows_folder();
/// In bytes; empty when there is none.
[[nodiscard]] std::optional<std::int64_t> address_space_limit();
/// The first executable of that name on PATH.
[[nodiscard]] std::optional<std::string> find_program(std::string_view name);
/// This executable, with or without /proc.
[[nodiscard]] std::string own_executable();

struct SystemNames {
  std::string hostname;
  std::string kernel;
  std::string architecture;
  std::optional<std::string> user;
  std::optional<std::string> home;
};
[[nodiscard]] SystemNames system_names();

enum class Stream { output, error };
/// The width in columns, if the stream is a terminal.
[[nodiscard]] std::optional<int> terminal_width(Stream stream);

/// From now on Ctrl-C, SIGTERM and SIGHUP stop running children, with theirs, instead of this
/// process, and set interrupted().
void catch_interrupts();
[[nodiscard]] bool interrupted();

/// NVIDIA's libraries create device nodes when root calls them, even with no GPU to serve.
void forbid_creating_device_nodes();

}  // namespace gpucheck::os
