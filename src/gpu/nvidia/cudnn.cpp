#include "gpu/nvidia/cudnn.hpp"

#include <algorithm>

#include "base/path.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace gpucheck::nvidia {

const char* Cudnn::status_name(int status) const {
  auto* lookup = library().find<const char*(int)>("cudnnGetErrorString");
  return lookup != nullptr ? lookup(status) : nullptr;
}

// ALLOC_FAILED as cuDNN 7 and 8 number it, then cuDNN 9's failures on the host and on the GPU.
bool Cudnn::out_of_memory(int status) const {
  return status == 2 || status == 4003 || status == 4004;
}

Convolution::Convolution(const Cudnn& api, const ConvolutionShape& shape, ConvolutionKind kind)
    : api_(api),
      handle_(make_owner<cudnnHandle_t>(api.create, api.destroy)),
      input_(make_owner<cudnnTensorDescriptor_t>(api.create_tensor, api.destroy_tensor)),
      output_(make_owner<cudnnTensorDescriptor_t>(api.create_tensor, api.destroy_tensor)),
      filters_(make_owner<cudnnFilterDescriptor_t>(api.create_filter, api.destroy_filter)),
      convolution_(make_owner<cudnnConvolutionDescriptor_t>(api.create_convolution,
                                                            api.destroy_convolution)) {
  const bool tensor_cores = kind == ConvolutionKind::tensor_core_fp16;
  const auto layout = tensor_cores ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW;
  const auto type = tensor_cores ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT;
  api.set_tensor(input_.get(), layout, type, shape.images, shape.channels, shape.input_side(),
                 shape.input_side());
  api.set_tensor(output_.get(), layout, type, shape.images, shape.filters, shape.output_side,
                 shape.output_side);
  api.set_filter(filters_.get(), type, layout, shape.filters, shape.channels, shape.window,
                 shape.window);
  api.set_convolution(convolution_.get(), 0, 0, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION,
                      CUDNN_DATA_FLOAT);
  if (tensor_cores) {
    api.set_math(convolution_.get(), CUDNN_TENSOR_OP_MATH);
    algorithm_ = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;
  }
  api.workspace_size(handle_.get(), input_.get(), filters_.get(), convolution_.get(), output_.get(),
                     algorithm_, &workspace_bytes_);
}

void Convolution::start(const void* input, const void* filters, void* output,
                        void* workspace) const {
  const float one = 1;
  const float zero = 0;
  api_.forward(handle_.get(), &one, input_.get(), input, filters_.get(), filters,
               convolution_.get(), algorithm_, workspace, workspace_bytes_, &zero, output_.get(),
               output);
}

os::SharedLibrary open_cudnn(const std::string& path) {
  // A DLL has no RUNPATH. One that is on PATH is left to find what any program's would.
  const std::string folder = folder_of(path);
  const auto is_its_own = [&](const std::string& entry) { return same_folder(entry, folder); };
  if (os::on_windows && std::ranges::none_of(os::path_list("PATH"), is_its_own)) {
    const std::string wheels = folder_of(folder_of(folder));
    for (const char* other : {"/cublas/bin", "/cuda_nvrtc/bin", "/cu13/bin/x86_64"}) {
      if (os::is_directory(wheels + other)) os::search_for_dlls_in(wheels + other);
    }
    os::search_for_dlls_in(folder);
  }
  return os::SharedLibrary(path);
}

}  // namespace gpucheck::nvidia
