#include "gpu/bench/convolution.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "gpu/bench/precisions.hpp"
#include "gpu/bench/product_workload.hpp"

namespace gpucheck::bench {
namespace {

class ConvolutionWorkload : public ProductWorkload {
 public:
  ConvolutionWorkload(const GpuContext& bench, const std::string& path,
                      const nvidia::ConvolutionShape& shape)
      : ProductWorkload(bench, convolution_product(shape)),
        api_(nvidia::open_cudnn(path)),
        convolution_(api_, shape, nvidia::ConvolutionKind::tensor_core_fp16),
        workspace_(bench.api(), convolution_.workspace_bytes()) {
    label.library = path;
    label.shape = fmt::format("{0}x{1}x{1}x{2} by {3}x{4}x{4}", shape.images, shape.input_side(),
                              shape.channels, shape.filters, shape.window);
  }

  void start() const override {
    convolution_.start(a().data(), b().data(), output().data(), workspace_.data());
  }

 private:
  nvidia::Cudnn api_;
  nvidia::Convolution convolution_;
  nvidia::Buffer workspace_;
};

}  // namespace

Product convolution_product(const nvidia::ConvolutionShape& shape) {
  const int outputs = shape.output_side * shape.output_side;
  Product product = gemm_product(
      precision_named("fp16"),
      {shape.images * outputs, shape.filters, shape.window * shape.window * shape.channels});
  product.a.period = static_cast<std::uint32_t>(shape.input_side() * shape.input_side());
  product.a.rows = product.a.period * static_cast<std::uint32_t>(shape.images);
  product.a.columns = static_cast<std::uint32_t>(shape.channels);
  product.period = static_cast<std::uint32_t>(outputs);
  product.window = static_cast<std::uint32_t>(shape.window);
  product.side = static_cast<std::uint32_t>(shape.output_side);
  return product;
}

WorkloadPointer convolution_workload(const GpuContext& bench, const std::string& cudnn_path) {
  // An image's input and output take a little over half of this, which leaves a workspace.
  constexpr std::size_t bytes_per_image = std::size_t{1} << 20;
  const int wanted = 2 * bench.sm_count();
  const auto images = static_cast<int>(std::clamp<std::size_t>(
      bench.spare_bytes() / bytes_per_image, 1, static_cast<std::size_t>(wanted)));
  const bool full_size = images == wanted;
  const int channels = images >= 8 || full_size ? 512 : 16;
  auto work = std::make_unique<ConvolutionWorkload>(
      bench, cudnn_path,
      nvidia::ConvolutionShape{
          .images = images, .channels = channels, .filters = channels, .output_side = 16});
  work->label.full_size = full_size;
  return work;
}

}  // namespace gpucheck::bench
