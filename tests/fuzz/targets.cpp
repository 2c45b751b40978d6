#include "fuzz/targets.hpp"

#include <array>
#include <stdexcept>

#include "app/explain.hpp"
#include "app/judge.hpp"
#include "base/escape.hpp"
#include "base/strings.hpp"
#include "binary/archive_wheel.hpp"
#include "binary/device_files.hpp"
#include "binary/elf.hpp"
#include "binary/fatbin.hpp"
#include "binary/pe.hpp"
#include "binary/search_environment.hpp"
#include "binary/symbols.hpp"
#include "compare/fleet.hpp"
#include "compare/report_stream.hpp"
#include "gate/requirement.hpp"
#include "gpucheck/error.hpp"
#include "input/config.hpp"
#include "input/framework_spec.hpp"
#include "input/paste.hpp"
#include "knowledge/coverage.hpp"
#include "model/library_names.hpp"
#include "project/project.hpp"
#include "report/format.hpp"
#include "report/redact.hpp"
#include "support/archive_builder.hpp"
#include "support/elf_builder.hpp"
#include "support/findings.hpp"
#include "support/pastes.hpp"
#include "support/pe_builder.hpp"
#include "support/reports.hpp"
#include "support/temp_dir.hpp"

namespace gpucheck::test {
namespace {

using Seeds = std::vector<std::string>;

void must_hold(bool condition, const char* promise) {
  if (!condition) throw std::logic_error(promise);
}

template <class Work>
bool accepted(const Work& work) {
  try {
    work();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

// One format for each input, chosen by its size, keeps runs quick.
void publish(const Report& report, std::size_t choice) {
  const auto format = static_cast<Format>(choice % format_names().size());
  const std::string text = write_report(format == Format::markdown ? redacted(report) : report,
                                        format, {.verbose = true});
  must_hold(!contains(text, "\x1b"), "outside text stays text");
  if (format == Format::json) {
    must_hold(accepted([&] { return read_json(text); }), "a saved report opens again");
  }
  for (const Finding& finding : report.findings) {
    for (const std::string& line : finding.fix)
      must_hold(!contains(line, "\n"), "a fix is one line");
  }
}

bool fuzz_elf(std::string_view input) {
  const binary::Image image = binary::parse_elf(input);
  std::string names = image.library_defect().value_or("");
  for (const auto& need : binary::version_needs(image)) names = need.name;
  for (const auto& version : binary::version_definitions(image)) names = version;
  for (const auto& symbol : binary::imports(image)) names = symbol.name;
  for (const auto& symbol : binary::exports(image))
    names = image.at_address(symbol.address).substr(0, 4);
  for (const auto& section : image.sections) names = section.bytes.substr(section.bytes.size() / 2);
  for (const auto& entry : binary::parse_loader_cache(input, {"x86-64-v3"})) names = entry.path;
  return !image.defect;
}

Seeds elf_seeds() {
  return {build_elf({.soname = "liba.so.1",
                     .needed = {"libb.so.2"},
                     .runpath = "$ORIGIN",
                     .exports = {"f"},
                     .version = "V1",
                     .imports = {{"g", "libb.so.2", "V2"}}}),
          build_elf({.rpath = "/a:/b",
                     .data = {{"cudnn_ops_version", "1234"}},
                     .sections = {{".nv_fatbin", build_fatbin({"sm_80"})}},
                     .executable = true}),
          std::string("glibc-ld.so.cache1.1\1\0\0\0", 24) + std::string(64, '\0')};
}

bool fuzz_pe(std::string_view input) {
  const binary::Image image = binary::parse_pe(input);
  std::string names = image.library_defect().value_or("");
  for (const auto* dlls : {&image.needed, &image.delay_loaded}) {
    for (const std::string& dll : *dlls)
      must_hold(lower(dll_spelling(dll)) == lower(dll), "only the case of a name changes");
  }
  for (const auto& symbol : binary::imports(image)) names = symbol.name;
  for (const auto& symbol : binary::exports(image))
    names = image.at_address(symbol.address).substr(0, 4);
  for (const auto& section : image.sections) names = section.bytes.substr(section.bytes.size() / 2);
  if (const auto resource = binary::version_resource(image)) names = resource->description;
  return binary::pe_exports_name(image, "f") && !image.defect;
}

Seeds pe_seeds() {
  return {build_pe({.needed = {"cudart64_110.dll", "KERNEL32.dll"},
                    .delay_loaded = {"nvrtc64_120_0.dll"},
                    .exports = {"f", "g"},
                    .file_version = "6.14.11.1292",
                    .description = "NVIDIA CUDA BLAS Library, Version 12.9.2 "}),
          build_pe({.imports = {{"MSVCP140.dll", {"_Mtx_lock"}}},
                    .sections = {{".nv_fatb", build_fatbin({"sm_80"})}},
                    .executable = true})};
}

bool fuzz_fatbin(std::string_view input) {
  const auto code = binary::parse_device_code(input);
  const auto cuda = std::max(binary::cuda_of_ptx(code), binary::cuda_of_cubin(input));
  return coverage_of(code, {9, 0}, cuda, built_in_tables().cuda).runs();
}

Seeds fatbin_seeds() {
  return {build_fatbin({"sm_80", "sm_90a", "compute_80"}),
          build_fatbin({"sm_100f"}) + build_fatbin({"compute_120"}, "8.7")};
}

bool fuzz_version(std::string_view input) {
  const Tables& tables = built_in_tables();
  must_hold(printable(printable(input)) == printable(input), "printable text stays as it is");
  Facts facts;
  const auto fields = split(input, ' ');
  const auto version = Version::parse(fields.front());
  if (version) {
    must_hold(version->str() == fields.front() && version->first(1) <= *version,
              "a version round-trips");
    facts.toolkits = {{.version = *version, .active = true}};
  }
  const auto field = [&](std::size_t index) { return fields[index % fields.size()]; };
  facts.driver.version = Version::parse_prefix(field(1));
  facts.libraries = {{.name = "cudnn", .version = Version::parse(field(2)), .loads = true}};
  facts.devices = {{.compute_capability = Version::parse(field(3))}};
  if (!version)
    facts.devices[0].compute_capability =
        look_up_gpu(tables.gpu_names, field(0)).compute_capability;
  if (fields.size() > 4)
    accepted([&] { describe_frameworks(facts, {field(4)}, tables.frameworks); });
  publish(judge(facts), 0);
  return version.has_value();
}

Seeds version_seeds() {
  return {"12.4.131 550.54.15 9.1.0 8.9 torch==2.5.1+cu124", "10.2 440 7.6.5 5.2 mxnet-cu102",
          "RTX4090 580.65.06 8 x tensorflow[and-cuda]=2.18"};
}

bool fuzz_paste(std::string_view input) {
  const Tables& tables = built_in_tables();
  if (input.size() < 400) accepted([&] { publish(explain(input, tables), 0); });
  return accepted([&] {
    publish(judge_again(read_texts({{"input", std::string(input)}}, tables), tables), input.size());
  });
}

Seeds paste_seeds() {
  return {paste::smi,
          paste::smi_query,
          paste::nvcc,
          paste::collect_env,
          paste::pip_list,
          paste::conda_list,
          paste::orin,
          "Xid 79",
          "libcudnn.so.8: cannot open shared object file: No such file or directory",
          "Loaded runtime CuDNN library: 8.0.5 but source was compiled with: 8.1.0."};
}

// The stage before the readers: gzip, UTF-16, shared prefixes, notebooks and JSON logs.
Seeds log_seeds() {
  const std::string error = "RuntimeError: CUDA error: out of memory";
  const auto with_prefix = [&](const char* prefix) {
    return fmt::format("{0}Traceback:\n{0}  File \"a.py\", line 1\n{0}{1}\n", prefix, error);
  };
  return {with_prefix("2025-01-02T03:04:05.6789012Z "),
          with_prefix("#12 3.456 [rank0]: "),
          with_prefix("Jan 02 03:04:05 node1 python[77]: (Worker pid=5) "),
          gzipped(error),
          as_utf16({error.begin(), error.end()}, true),
          R"({"log":")" + error + R"(\n","stream":"stderr"})",
          R"({"nbformat":4,"cells":[{"outputs":[{"text":[")" + error + R"("]}]}]})",
          R"([{"name":"torch","version":"2.11.0"}])"};
}

bool fuzz_config(std::string_view input) {
  return accepted([&] { static_cast<void>(parse_config(std::string(input))); });
}

Seeds config_seeds() {
  return {"strict = true\nrequire = [\n'gpus>=2', # two\n]\n[compat]\ncudnn = 9.10\n[bench]\n",
          "; gate\r\nrequire = [gpus=3, torch]\r\nformat = json\r\n[compare]\r\n"};
}

bool fuzz_report(std::string_view input) {
  Fleet fleet;
  ReportStream stream([&](const Report& report) { fleet.add(report, "input", 0); });
  return accepted([&] {
    Report saved = read_json(input);
    publish(judge(std::move(saved.facts)), input.size());
    stream.feed(input);
    stream.feed("\n" + write_json(node_report("other"), JsonLayout::one_line));
    if (stream.finish().reports > 1) publish({.comparison = fleet.compare()}, 0);
  });
}

Seeds report_seeds() {
  return {
      write_json(node_report("a"), JsonLayout::one_line),
      write_json(awkward_report(), JsonLayout::one_line),
      R"({"schema_version":1,"facts":{"source":"probe","driver":{"init_result":803},"devices":[{}],)"
      R"("toolkits":[{}],"libraries":[{"name":"cudnn","loads":true}],"frameworks":[{"name":"jax"}],)"
      R"("failures":[{}],"binaries":[{"dependencies":[{}]}]},"benchmarks":[{"device":0}]})"};
}

bool fuzz_requirement(std::string_view input) {
  static const Report machine = node_report("a");
  return accepted([&] {
    const Requirement requirement = parse_requirement(input, built_in_tables());
    Report report = machine;
    apply_requirement(requirement, built_in_tables(), report);
    publish(report, input.size());
  });
}

Seeds requirement_seeds() {
  return {"gpus>=2", "driver>=550",      "cuda=12",  "cudnn>=9.3",
          "torch",   "torch=2.11+cu130", "bf16>=70%"};
}

// The first byte chooses the format. The file is also every file that it names, once.
bool fuzz_project(std::string_view input) {
  if (input.empty()) return false;
  const std::string text(input.substr(1));
  const auto kind = static_cast<ProjectKind>(static_cast<unsigned char>(input.front()) % 5);
  int opened = 0;
  const ProjectOptions options{.extras = {"gpu"}, .load = [&](const std::string& /*path*/) {
                                 return ++opened == 2 ? std::optional(text) : std::nullopt;
                               }};
  return accepted([&] {
    Facts facts{.driver = {.version = Version{550}},
                .devices = {{.compute_capability = Version{8, 6}}}};
    add_project(facts, project_kind("input", text).value_or(kind), "input", text, options,
                built_in_tables());
    publish(judge(std::move(facts)), input.size());
  });
}

Seeds project_seeds() {
  return {R"(2-i https://download.pytorch.org/whl/cu130
torch>=2.4 ; python_version > '3'
jax[cuda13]
)",
          R"(3[project]
dependencies=['torch<3']
[project.optional-dependencies]
gpu=['cupy-cuda13x']
[tool.uv.sources]
torch={index='a'}
[tool.poetry.dependencies]
jax='^0.6'
)",
          R"(4version=1
[[package]]
name='a'
source={virtual='.'}
optional-dependencies.gpu=[{name='torch'}]
[[package]]
name='torch'
version='2.11.0'
)",
          R"(5dependencies:
- pytorch=2.10=cuda*
- cuda-version=13.0
- pip:
  - tensorflow
)",
          R"(6ARG V=12.8.1
FROM nvidia/cuda:${V}-runtime-ubuntu22.04 AS a
RUN pip install 'torch' -U || true
FROM pytorch/pytorch:2.9.0-cuda13.0-cudnn9-devel
COPY --from=a /venv /venv
)"};
}

// Wheels, static libraries and bare GPU code.
bool fuzz_archive(std::string_view input) {
  static TempDir folder;
  return accepted([&] {
    Facts facts{.source = Source::inspection, .devices = {{.compute_capability = Version{9, 0}}}};
    if (input.starts_with("PK")) {
      static_cast<void>(binary::inspect_wheel(folder.write("a-1-py3-none-any.whl", input), facts));
    } else if (binary::is_device_file("a.ptx", input)) {
      facts.binaries = {binary::read_device_file(folder.write("a.ptx", input))};
    }
    publish(judge(std::move(facts)), input.size());
  });
}

Seeds archive_seeds() {
  const std::string library = build_elf({.sections = {{".nv_fatbin", build_fatbin({"sm_80"})}}});
  return {build_zip({{"a/b.so", library}, {"a-1.dist-info/METADATA", "Name: a\nVersion: 1\n"}}),
          build_static_library(library), ".version 8.0\n.target sm_80\n.entry k() { ret; }\n"};
}

}  // namespace

std::span<const FuzzTarget> fuzz_targets() {
  static constexpr auto targets = std::to_array<FuzzTarget>({
      {"elf", fuzz_elf, elf_seeds},
      {"pe", fuzz_pe, pe_seeds},
      {"fatbin", fuzz_fatbin, fatbin_seeds},
      {"version", fuzz_version, version_seeds},
      {"paste", fuzz_paste, paste_seeds},
      {"log", fuzz_paste, log_seeds},
      {"config", fuzz_config, config_seeds},
      {"report", fuzz_report, report_seeds},
      {"requirement", fuzz_requirement, requirement_seeds},
      {"project", fuzz_project, project_seeds},
      {"archive", fuzz_archive, archive_seeds},
  });
  return targets;
}

}  // namespace gpucheck::test
