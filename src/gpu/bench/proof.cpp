#include "gpu/bench/proof.hpp"

#include <cmath>
#include <cstdint>
#include <vector>

#include "base/strings.hpp"
#include "gpu/bench/kernels/numbers.hpp"
#include "gpu/bench/modules.hpp"
#include "gpu/nvidia/cudnn.hpp"
#include "model/facts_json.hpp"
#include "os/job.hpp"

namespace gpucheck {
namespace {

using bench::Unavailable;
using nvidia::Buffer;
using nvidia::Compute;
using nvidia::Context;

constexpr nvidia::ConvolutionShape shape{.channels = 4, .filters = 4, .output_side = 6};
// Short of memory, cuDNN 7 and 8 report an internal error or a failure to initialise.
constexpr std::size_t cudnn_needs_bytes = std::size_t{512} << 20;

bool kernel_is_right(const Compute& api) {
  constexpr std::uint64_t count = 4096;
  constexpr std::uint64_t seed = 1;
  const auto module = bench::load_portable_module(api);
  const Buffer words(api, count * sizeof(std::uint64_t));
  words.set(0);
  const nvidia::Kernel fill(api, module.get(), "fill_words");
  fill({.blocks = 32, .threads = 128}, words.data(), count, seed);
  std::uint64_t key = seed;
  return std::ranges::all_of(words.read<std::uint64_t>(),
                             [&](std::uint64_t word) { return word == bench::scramble(key++); });
}

// Small whole numbers, whose sums are exact even where cuDNN computes fp32 in tf32.
std::vector<float> small_numbers(int count, std::uint64_t key) {
  std::vector<float> numbers(static_cast<std::size_t>(count));
  for (float& number : numbers) number = static_cast<float>(bench::scramble(key++) % 9) - 4;
  return numbers;
}

std::vector<float> convolve(const std::vector<float>& image, const std::vector<float>& filters) {
  constexpr std::size_t side = shape.output_side;
  constexpr std::size_t line = shape.input_side();
  constexpr std::size_t window = shape.window;
  constexpr std::size_t taps = window * window * shape.channels;
  std::vector<float> output(side * side * shape.filters);
  for (std::size_t i = 0; i < output.size(); ++i) {
    for (std::size_t tap = 0; tap < taps; ++tap) {
      const std::size_t y = i / side % side + tap / window % window;
      const std::size_t x = i % side + tap % window;
      output[i] += image[(tap / window / window * line + y) * line + x] *
                   filters[i / side / side * taps + tap];
    }
  }
  return output;
}

bool convolution_is_right(const Compute& api, const nvidia::Cudnn& cudnn, int ordinal) {
  const auto image = small_numbers(shape.channels * shape.input_side() * shape.input_side(), 0);
  const auto filters =
      small_numbers(shape.filters * shape.channels * shape.window * shape.window, image.size());
  const auto right = convolve(image, filters);
  child::step("cudnnCreate", cudnn.library().path(), ordinal);
  const nvidia::Convolution convolution(cudnn, shape, nvidia::ConvolutionKind::plain_fp32);
  const Buffer input(api, image.size() * sizeof(float));
  const Buffer weights(api, filters.size() * sizeof(float));
  const Buffer output(api, right.size() * sizeof(float));
  const Buffer workspace(api, convolution.workspace_bytes());
  input.write(image);
  weights.write(filters);
  output.set(0xff);
  child::step("cudnnConvolutionForward", cudnn.library().path(), ordinal);
  convolution.start(input.data(), weights.data(), output.data(), workspace.data());
  return std::ranges::equal(output.read<float>(), right,
                            [](float a, float b) { return std::abs(a - b) < 0.01F; });
}

Proof ran(bool right, const std::string& file) {
  return {.outcome = right ? ProofOutcome::passed : ProofOutcome::wrong_result, .library = file};
}

Proof prove_convolution(const Context& context, const std::string& path, int ordinal) {
  child::step("loading", path, ordinal);
  std::optional<os::SharedLibrary> library;
  try {
    library = nvidia::open_cudnn(path);
  } catch (const os::LoadError& error) {
    return {.detail = error.what(), .library = path};
  }
  const nvidia::Cudnn cudnn(*library);
  const bool room = context.free_bytes() >= cudnn_needs_bytes;
  try {
    return ran(convolution_is_right(context.api(), cudnn, ordinal), path);
  } catch (const nvidia::CallError& error) {
    if (room) throw;
    throw Unavailable(fmt::format("the GPU has little free memory ({})", error.what()));
  }
}

// What to send about one proof: the proof, or why there is none.
struct Reporter {
  int ordinal;
  const char* kind;
  const char* check;
  CheckTopic topic;

  void skip(const std::string& reason) const {
    child::send("skipped",
                Skipped{fmt::format("{} on GPU {}", check, ordinal), reason, topic, ordinal});
  }

  /// False if a call failed.
  template <class Work>
  bool run(const std::string& file, const Work& work) const {
    Proof proof;
    try {
      proof = work();
    } catch (const Unavailable& error) {
      skip(error.what());
      return true;
    } catch (const os::LoadError& error) {
      skip(fmt::format("{} {}, which gpucheck uses", file, error.what()));
      return true;
    } catch (const nvidia::CallError& error) {
      if (bench::is_taken(error)) {
        skip(fmt::format("the GPU is taken or its memory is full ({})", error.what()));
        return false;
      }
      proof = {.status = error.status(), .detail = error.what(), .library = file};
    }
    child::send(kind, {{"device", ordinal}, {"proof", proof}});
    return proof.outcome != ProofOutcome::failed;
  }
};

}  // namespace

void prove_device(const nvidia::Cuda& cuda, int ordinal,
                  const std::optional<std::string>& cudnn_path) {
  const std::string& driver = cuda.library.path();
  std::optional<Compute> api;
  std::optional<Context> context;
  const bool usable =
      Reporter{ordinal, "kernel_launch", "kernel launch", CheckTopic::live_proof}.run(driver, [&] {
        child::step("cuDevicePrimaryCtxRetain", driver, ordinal);
        context.emplace(api.emplace(cuda.library), ordinal);
        child::step("cuLaunchKernel", driver, ordinal);
        return ran(kernel_is_right(*api), driver);
      });
  if (cudnn_path) {
    const Reporter reporter{ordinal, "convolution", "cuDNN convolution", CheckTopic::convolution};
    if (usable && context) {
      reporter.run(*cudnn_path, [&] { return prove_convolution(*context, *cudnn_path, ordinal); });
    } else {
      reporter.skip("no kernel could be launched");
    }
  }
  child::step("cuDevicePrimaryCtxRelease", driver, ordinal);
}

}  // namespace gpucheck
