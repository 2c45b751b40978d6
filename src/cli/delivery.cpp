#include "cli/delivery.hpp"

#include "base/strings.hpp"
#include "compare/line_mender.hpp"
#include "gpucheck/error.hpp"
#include "os/output.hpp"
#include "os/system.hpp"

namespace gpucheck::cli {
namespace {

bool is_job_summary(const std::string& path) { return os::get_env("GITHUB_STEP_SUMMARY") == path; }

Format format_for(const std::string& path, const OutputOptions& options) {
  const auto by_name = is_job_summary(path) ? Format::markdown : format_of_file(path);
  if (!options.format) return by_name.value_or(Format::json);
  // One --format cannot be meant for several kinds of file, and annotations are for the console.
  const bool name_decides = options.files.size() > 1 || options.format == Format::github;
  return name_decides && by_name && by_name != Format::text ? *by_name : *options.format;
}

TextStyle console_style(os::Stream stream, bool verbose) {
  const auto width = os::terminal_width(stream);
  const bool declined =
      !os::get_env("NO_COLOR").value_or("").empty() || os::get_env("TERM") == "dumb";
  return {.colour = width && !declined, .width = width.value_or(80), .verbose = verbose};
}

}  // namespace

Delivery::Delivery(const OutputOptions& options, os::Stream console)
    : stream_(console), redact_(options.redact), verbose_(options.verbose) {
  std::optional<Format> asked;
  for (const std::string& path : options.files) {
    if (os::is_standard_output(path)) {
      stream_ = os::Stream::output;
      asked = options.format ? options.format : format_of_file(path);
    } else {
      os::require_writable(path);
      files_.push_back({path, format_for(path, options)});
    }
  }
  if (!asked && std::ranges::find(files_, options.format, &File::format) == files_.end()) {
    asked = options.format;
  }
  if (options.json && asked && asked != Format::json && asked != Format::ndjson) {
    throw InputError(
        "--json and --format both name the console's format: drop one, or add --output");
  }
  console_ = asked.value_or(options.json ? Format::json : Format::text);
}

std::string Delivery::render(const Report& report, Format format, const TextStyle& style) const {
  return redact_ ? write_report(redact(report), format, style)
                 : gpucheck::render(report, format, style);
}

void Delivery::send(const Report& report) const {
  std::vector<std::string> failures;
  const auto attempt = [&](const auto& write) {
    try {
      write();
    } catch (const os::OutputError& error) {
      failures.emplace_back(error.what());
    }
  };
  for (const File& file : files_) {
    const std::string bytes = render(report, file.format, {.verbose = verbose_});
    // The summary is shared with the other commands of the job's step.
    const auto write = is_job_summary(file.path) ? os::append_to_file : os::replace_file;
    attempt([&] { write(file.path, bytes); });
  }
  std::string console = render(report, console_, console_style(stream_, verbose_));
  if (console_ == Format::ndjson && os::get_env("SLURM_PROCID")) console = with_piece_list(console);
  if (stream_ == os::Stream::output) {
    attempt([&] { os::write_standard_output(console); });
  } else {
    // A watched command's last line may be unfinished.
    attempt([&] { os::write_standard_error("\n" + console); });
  }
  if (!failures.empty()) throw os::OutputError(join(failures, "; "));
}

}  // namespace gpucheck::cli
