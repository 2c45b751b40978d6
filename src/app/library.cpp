#include <vector>

#include "app/commands.hpp"
#include "app/explain.hpp"
#include "app/projects.hpp"
#include "gpu/bench/benchmark.hpp"
#include "gpu/bench/job.hpp"
#include "gpu/bench/peers.hpp"
#include "model/vocabulary.hpp"
#include "os/job.hpp"
#include "os/system.hpp"
#include "probe/cuda_job.hpp"
#include "probe/nvml_job.hpp"
#include "probe/probe.hpp"
#include "probe/version_job.hpp"
#include "probe/watch/gpu_samples.hpp"
#include "report/format.hpp"
#include "report/redact.hpp"

// The entry points of include/gpucheck, which use the built-in tables.
namespace gpucheck {
namespace {

Report made_by(CommandName command, Report report) {
  report.command = to_name(command);
  return report;
}

}  // namespace

void serve_if_probe_child(int argc, const char* const* argv) {
  const std::vector<child::Job> jobs{
      nvml_job(),     cuda_job(),         version_job(),
      sampling_job(), bench::peers_job(), {bench::job_name, bench::run_bench_job},
  };
  child::serve(argc, argv, jobs);
}

Facts probe(const ProbeOptions& options) { return probe(options, built_in_tables()); }

void benchmark(Facts& facts, const BenchOptions& options) {
  benchmark(facts, options, built_in_tables());
}

Report read(std::vector<NamedText> inputs) {
  return made_by(CommandName::read, run_read(std::move(inputs), false, built_in_tables()));
}

Report explain(std::string_view query) {
  return made_by(CommandName::explain, explain(query, built_in_tables()));
}

Report inspect(const InspectOptions& options) {
  return made_by(CommandName::inspect, run_inspect(options, built_in_tables()));
}

Report redact(const Report& report) {
  const os::SystemNames names = os::system_names();
  return redacted(report, {.hostname = names.hostname, .user = names.user, .home = names.home});
}

std::string render(const Report& report, Format format, const TextStyle& style) {
  return format == Format::markdown ? write_report(redact(report), format, style)
                                    : write_report(report, format, style);
}

}  // namespace gpucheck
