#pragma once

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

// The fakes load through the real loader, and environment variables tell them how to behave.
// FAULT_VARIABLE, such as FAKE_CUDA_FAULT, is defined for each by tests/fakes/CMakeLists.txt.
namespace gpucheck::fake {

inline std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

inline int number(const char* name, int otherwise) {
  return setting(name).empty() ? otherwise : std::atoi(setting(name).data());
}

inline int gpu_count() { return number("FAKE_GPUS", 1); }

static inline bool has_fault(std::string_view fault) { return setting(FAULT_VARIABLE) == fault; }

inline void crash() {
  std::signal(SIGSEGV, SIG_DFL);
  volatile int* volatile nowhere = nullptr;
  *nowhere = 0;
}

/// Says so by writing the process's id to FAKE_PID_FILE.
[[noreturn]] inline void hang() {
  std::signal(SIGTERM, SIG_IGN);
  if (std::FILE* file = std::fopen(setting("FAKE_PID_FILE").data(), "w")) {
    std::fprintf(file, "%d\n", ::getpid());
    std::fclose(file);
  }
  while (true) ::sleep(1);
}

/// Call at the start of a function that every user of the library calls.
static inline void misbehave() {
  if (has_fault("crash")) crash();
  if (has_fault("exit")) std::exit(0);
  if (has_fault("print")) {
    std::puts("{ noise from a library");
    std::fflush(stdout);
  }
  if (has_fault("hang")) hang();
}

[[gnu::constructor]] static void on_load() {
  if (has_fault("crash_on_load")) crash();
}

}  // namespace gpucheck::fake
