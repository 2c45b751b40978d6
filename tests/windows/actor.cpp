// Stands in for nvcc, cl, Python and watched programs. It does what each line of the file
// <its own name>.part says, or else what its arguments say.
#include <windows.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace {

DWORD start(std::string command, bool wait) {
  STARTUPINFOA startup{.cb = sizeof startup};
  PROCESS_INFORMATION started{};
  if (!::CreateProcessA(nullptr, command.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr,
                        &startup, &started))
    std::exit(EXIT_FAILURE);
  if (wait) ::WaitForSingleObject(started.hProcess, INFINITE);
  return started.dwProcessId;
}

void act(const std::string& step) {
  const std::string verb = step.substr(0, step.find('='));
  const std::string text = step.substr(step.find('=') + 1);
  volatile int* volatile nowhere = nullptr;
  if (verb == "out") std::cout << text << std::endl;
  if (verb == "err") std::cerr << text << std::endl;
  if (verb == "exit") std::exit(std::stoi(text));
  if (verb == "sleep") ::Sleep(static_cast<DWORD>(std::stoi(text)));
  if (verb == "load" && ::LoadLibraryA(text.c_str()) == nullptr) std::exit(EXIT_FAILURE);
  if (verb == "pid") std::ofstream(text) << ::GetCurrentProcessId() << '\n';
  if (verb == "start") std::cout << start(text, false) << std::endl;
  if (verb == "run") start(text, true);
  if (verb == "crash") *nowhere = 0;
  while (verb == "await" && !std::filesystem::exists(text)) ::Sleep(20);
  while (verb == "chatter") std::cout << text << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  std::string own(MAX_PATH, '\0');
  own.resize(::GetModuleFileNameA(nullptr, own.data(), MAX_PATH));
  std::ifstream part(own + ".part");
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  for (const std::string& step : part ? std::vector<std::string>() : arguments) act(step);
  for (std::string step; std::getline(part, step);) act(step);
}
