#pragma once

#include <optional>

#include "gpucheck/facts.hpp"
#include "knowledge/cuda.hpp"
#include "model/diagnosis.hpp"

// Each answers whether one particular thing keeps CUDA from starting. check_driver() asks them in
// order, so each may assume that the earlier ones have been ruled out.
namespace gpucheck::cause {

using Cause = std::optional<Diagnosis>;

// In libcuda_causes.cpp: the wrong libcuda loads, or none does.
[[nodiscard]] Cause stub(const Facts& facts, const CudaTables& tables);
[[nodiscard]] Cause wsl_conflict(const Facts& facts, const CudaTables& tables);
[[nodiscard]] Cause compat_conflict(const Facts& facts, const CudaTables& tables);
[[nodiscard]] Cause kernel_mismatch(const Facts& facts, const CudaTables& tables);
[[nodiscard]] Cause no_libcuda(const Facts& facts, const CudaTables& tables);

// In host_causes.cpp: libcuda cannot reach a GPU.
[[nodiscard]] Cause hidden_by_variable(const Facts& facts, const CudaTables& tables);
[[nodiscard]] Cause container_without_gpu(const Facts& facts, const CudaTables& tables);
[[nodiscard]] Cause no_kernel_driver(const Facts& facts, const CudaTables& tables);
[[nodiscard]] Cause forbidden_nodes(const Facts& facts, const CudaTables& tables);
[[nodiscard]] Cause fabric(const Facts& facts, const CudaTables& tables);
[[nodiscard]] Cause uvm(const Facts& facts, const CudaTables& tables);
[[nodiscard]] Cause no_device(const Facts& facts, const CudaTables& tables);

// In windows_causes.cpp.
[[nodiscard]] Cause windows_driver(const Facts& facts, const CudaTables& tables);
[[nodiscard]] Cause no_device_on_windows(const Facts& facts, const CudaTables& tables);

// What cuInit and nvmlInit return.
inline constexpr int out_of_memory = 2;
inline constexpr int stub_library = 34;
inline constexpr int insufficient_driver = 35;
inline constexpr int no_cuda_device = 100;
inline constexpr int invalid_device = 101;
inline constexpr int system_not_ready = 802;
inline constexpr int system_driver_mismatch = 803;
inline constexpr int compat_not_supported = 804;
inline constexpr int unknown_error = 999;
inline constexpr int nvml_driver_not_loaded = 9;
inline constexpr int nvml_library_mismatch = 18;

/// Whether cuInit failed in a way that it does only with a kernel driver behind it.
[[nodiscard]] bool driver_answers(const Facts& facts);
/// What gives this kind of container the GPU: "docker run --gpus all".
[[nodiscard]] std::string gpu_option(const Facts& facts);
/// "cuInit returned 803", when that is known and is a failure.
[[nodiscard]] std::vector<std::string> init_evidence(const Facts& facts);

}  // namespace gpucheck::cause
