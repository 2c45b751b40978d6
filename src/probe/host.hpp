#pragma once

#include <string>

#include "gpucheck/host.hpp"

// `root` stands before /proc, /sys, /dev and /etc: empty for this machine. Windows ignores it.
namespace gpucheck {

[[nodiscard]] Host read_host(const std::string& root);
/// Worth reading again after cuInit, which loads modules and creates nodes on first use.
void read_kernel_state(const std::string& root, Host& host, Driver& driver);

}  // namespace gpucheck
