#include "os/process.hpp"

#include <fmt/format.h>

#include <system_error>

#include "base/signal_name.hpp"

namespace gpucheck::os {

bool Outcome::add_output(const std::string& standard_output, const std::string& standard_error) {
  constexpr std::size_t kept = 65536;
  if (printed.size() < kept) printed += standard_output;
  output.append(standard_output).append(standard_error);
  if (output.size() > kept) output.erase(0, output.size() - kept);
  return !standard_output.empty() || !standard_error.empty();
}

std::string describe(const Outcome& outcome) {
  switch (outcome.ending) {
    case Ending::exited:
      return fmt::format("exited with status {}", outcome.code);
    case Ending::signalled:
      return "was killed by " + signal_name(outcome.code);
    case Ending::timed_out:
      return "did not answer in time";
    case Ending::interrupted:
      return "was interrupted";
    case Ending::not_started:
      break;
  }
  return "could not be started: " + std::system_category().message(outcome.code);
}

}  // namespace gpucheck::os
