#include "probe/version_job.hpp"

#include <array>
#include <atomic>
#include <future>

#include "base/strings.hpp"
#include "knowledge/cuda.hpp"
#include "model/facts_json.hpp"
#include "model/library_names.hpp"
#include "os/shared_library.hpp"
#include "os/system.hpp"

namespace gpucheck {
namespace {

constexpr int parallel_children = 8;
constexpr std::size_t beyond_any_version = 1'000'000;

std::runtime_error nonsense(auto value) {
  return std::runtime_error(fmt::format("gave {} as a version", value));
}

int ask_size(const os::SharedLibrary& library, const char* symbol) {
  child::step(symbol, library.path());
  const std::size_t value = library.require<std::size_t()>(symbol)();
  if (value >= beyond_any_version) throw nonsense(value);
  return static_cast<int>(value);
}

// The soname carries the major, so an answer with another is not this library's.
void send_version(const Library& asked, const Version& version) {
  const auto named = Version::parse_prefix(library_suffix(asked.soname.value_or("")));
  if (named && named->major() != version.major()) throw nonsense(version);
  child::send("version", version);
}

void ask_cudart(const os::SharedLibrary& library, const Library& asked) {
  child::step("cudaRuntimeGetVersion", library.path());
  int encoded = 0;
  // Before CUDA 11 it answers only when the driver is there.
  if (library.require<int(int*)>("cudaRuntimeGetVersion")(&encoded) != 0) return;
  if (!is_cuda_version(encoded)) throw nonsense(encoded);
  send_version(asked, decode_cuda_version(encoded));
  child::send("cuda", decode_cuda_version(encoded));
}

void ask_cublaslt(const os::SharedLibrary& library, const Library& asked) {
  const int encoded = ask_size(library, "cublasLtGetVersion");
  // The major's multiplier grew from 1000 to 10000 during CUDA 11.
  const int per_major = encoded >= 100'000 ? 10'000 : 1000;
  send_version(asked, {encoded / per_major, encoded % per_major / 100, encoded % 100});
  const int cuda = ask_size(library, "cublasLtGetCudartVersion");
  if (is_cuda_version(cuda)) child::send("cuda", decode_cuda_version(cuda));
}

void ask_cudnn(const os::SharedLibrary& library, const Library& asked) {
  send_version(asked, decode_cudnn_version(ask_size(library, "cudnnGetVersion")));
  const int cuda = ask_size(library, "cudnnGetCudartVersion");
  if (is_cuda_version(cuda)) child::send("cuda", decode_cuda_version(cuda));
}

void run_version(const Json& request) {
  os::forbid_creating_device_nodes();
  const auto asked = request.get<Library>();
  child::step("loading", *asked.path);
  const os::SharedLibrary library(*asked.path);
  if (asked.name == "cudart") ask_cudart(library, asked);
  if (asked.name == "cublasLt") ask_cublaslt(library, asked);
  if (asked.name == "cudnn") ask_cudnn(library, asked);
}

// Asking runs the library's code, so a copy that nothing loads is known by its file alone.
bool worth_asking(const Library& library) {
  return library.loads && !library.defect &&
         includes(std::array{"cudart", "cublasLt", "cudnn"}, library.name);
}

std::optional<ProbeFailure> ask(Library& library, std::chrono::milliseconds timeout) {
  return child::run_job(
      version_job().name, library, timeout, [&](const std::string& kind, const Json& value) {
        if (kind == "printed") {
          value.get_to(library.printed);
          return;
        }
        const auto answer = value.get<Version>();
        if (kind == "cuda") library.cuda = answer;
        if (kind != "version") return;
        const bool agrees = library.version && library.version->agrees_with(answer);
        if (!agrees || library.version->size() < answer.size()) library.version = answer;
      });
}

}  // namespace

child::Job version_job() { return {"version", run_version}; }

std::vector<ProbeFailure> ask_library_versions(std::vector<Library>& libraries,
                                               std::chrono::milliseconds timeout) {
  std::vector<std::optional<ProbeFailure>> outcomes(libraries.size());
  std::atomic<std::size_t> next = 0;
  // cudart loads libcuda, and would only share its fate.
  const bool libcuda_damaged = std::ranges::any_of(libraries, [](const Library& library) {
    return library.name == "cuda" && library.loads && library.defect;
  });
  const auto work = [&] {
    for (std::size_t index = next++; index < libraries.size(); index = next++) {
      if (libcuda_damaged && libraries[index].name == "cudart") continue;
      if (worth_asking(libraries[index])) outcomes[index] = ask(libraries[index], timeout);
    }
  };
  std::array<std::future<void>, parallel_children> workers;
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();

  std::vector<ProbeFailure> failures;
  for (auto& outcome : outcomes) {
    if (outcome) failures.push_back(std::move(*outcome));
  }
  return failures;
}

}  // namespace gpucheck
