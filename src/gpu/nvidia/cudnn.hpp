#pragma once

#include <cudnn.h>

#include <cstddef>

#include "gpu/nvidia/call.hpp"

namespace gpucheck::nvidia {

/// Opens that copy so that it finds its parts, and a wheel's finds cuBLAS. Throws os::LoadError.
[[nodiscard]] os::SharedLibrary open_cudnn(const std::string& path);

/// The convolution calls that cuDNN 7, 8 and 9 share.
class Cudnn : public Api {
 public:
  using Api::Api;

  Call<decltype(cudnnCreate)> create{*this, "cudnnCreate"};
  Call<decltype(cudnnDestroy)> destroy{*this, "cudnnDestroy"};
  Call<decltype(cudnnCreateTensorDescriptor)> create_tensor{*this, "cudnnCreateTensorDescriptor"};
  Call<decltype(cudnnDestroyTensorDescriptor)> destroy_tensor{*this,
                                                              "cudnnDestroyTensorDescriptor"};
  Call<decltype(cudnnSetTensor4dDescriptor)> set_tensor{*this, "cudnnSetTensor4dDescriptor"};
  Call<decltype(cudnnCreateFilterDescriptor)> create_filter{*this, "cudnnCreateFilterDescriptor"};
  Call<decltype(cudnnDestroyFilterDescriptor)> destroy_filter{*this,
                                                              "cudnnDestroyFilterDescriptor"};
  Call<decltype(cudnnSetFilter4dDescriptor)> set_filter{*this, "cudnnSetFilter4dDescriptor"};
  Call<decltype(cudnnCreateConvolutionDescriptor)> create_convolution{
      *this, "cudnnCreateConvolutionDescriptor"};
  Call<decltype(cudnnDestroyConvolutionDescriptor)> destroy_convolution{
      *this, "cudnnDestroyConvolutionDescriptor"};
  Call<decltype(cudnnSetConvolution2dDescriptor)> set_convolution{
      *this, "cudnnSetConvolution2dDescriptor"};
  Call<decltype(cudnnSetConvolutionMathType)> set_math{*this, "cudnnSetConvolutionMathType"};
  Call<decltype(cudnnGetConvolutionForwardWorkspaceSize)> workspace_size{
      *this, "cudnnGetConvolutionForwardWorkspaceSize"};
  Call<decltype(cudnnConvolutionForward)> forward{*this, "cudnnConvolutionForward"};

 private:
  [[nodiscard]] const char* status_name(int status) const override;
  [[nodiscard]] bool out_of_memory(int status) const override;
};

/// Square images and filters, with no padding and a stride of one.
struct ConvolutionShape {
  int images = 1;
  int channels = 1;
  int filters = 1;
  int window = 3;
  int output_side = 1;

  [[nodiscard]] constexpr int input_side() const { return output_side + window - 1; }
};

enum class ConvolutionKind {
  plain_fp32,       ///< NCHW, which every cuDNN runs on every GPU it supports.
  tensor_core_fp16  ///< NHWC, accumulating in fp32.
};

/// A forward convolution in the current context. It is always an implicit GEMM, so that it does the
/// arithmetic that its shape implies.
class Convolution {
 public:
  Convolution(const Cudnn& api, const ConvolutionShape& shape, ConvolutionKind kind);

  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }
  void start(const void* input, const void* filters, void* output, void* workspace) const;

 private:
  const Cudnn& api_;
  Owner<cudnnHandle_t> handle_;
  Owner<cudnnTensorDescriptor_t> input_;
  Owner<cudnnTensorDescriptor_t> output_;
  Owner<cudnnFilterDescriptor_t> filters_;
  Owner<cudnnConvolutionDescriptor_t> convolution_;
  cudnnConvolutionFwdAlgo_t algorithm_ = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM;
  std::size_t workspace_bytes_ = 0;
};

}  // namespace gpucheck::nvidia
