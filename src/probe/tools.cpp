#include "probe/tools.hpp"

#include "base/path.hpp"
#include "base/strings.hpp"
#include "os/process.hpp"

namespace gpucheck {

std::optional<std::string> ToolRunner::output_of(const std::vector<std::string>& arguments) {
  constexpr std::size_t longest_quotation = 200;
  // Asked for a Python that is not there, Windows' launcher would otherwise download one.
  const os::Outcome outcome = os::run(
      {.arguments = arguments,
       .extra_environment = {{"LC_ALL", "C"}, {"PYTHON_MANAGER_AUTOMATIC_INSTALL", "false"}},
       .timeout = timeout});
  if (outcome.succeeded()) return outcome.output;
  if (outcome.ending == os::Ending::interrupted) return std::nullopt;
  ProbeFailure failure{.step = file_name(arguments.front()),
                       .file = arguments.front(),
                       .detail = os::describe(outcome)};
  if (outcome.ending == os::Ending::timed_out) {
    failure.kind = FailureKind::timed_out;
    failure.detail =
        fmt::format("gave no answer in {:g} s", std::chrono::duration<double>(timeout).count());
  }
  const std::string first_line = split(trim(outcome.output), '\n').front();
  if (!first_line.empty())
    failure.detail += " after printing: " + first_line.substr(0, longest_quotation);
  failures.push_back(std::move(failure));
  return std::nullopt;
}

}  // namespace gpucheck
