#pragma once

#include <string>

#include "base/enum.hpp"

namespace gpucheck {

// Each has an entry in finding_codes.cpp, with hyphens for the underscores.
// clang-format off
GPUCHECK_ENUM(Code,
    no_gpu,
    driver_missing,
    driver_too_old,
    driver_kernel_mismatch,
    driver_stub,
    driver_compat_conflict,
    ptx_too_new,
    uvm_missing,
    fabric_not_ready,
    container_no_gpu,
    wsl_driver_conflict,
    devices_hidden,
    harmful_env_var,
    toolkit_gpu_unsupported,
    compiler_unsupported,
    toolkit_framework_mismatch,
    runtime_compiler_missing,
    library_missing,
    library_unreachable,
    library_shadowed,
    library_corrupt,
    library_known_bad,
    library_prints,
    cudnn_mixed,
    cudnn_cuda_mismatch,
    cudnn_gpu_unsupported,
    cudnn_fp16_unsupported,
    framework_cuda_mismatch,
    framework_cudnn_mismatch,
    framework_cpu_only,
    framework_package_conflict,
    framework_os_unsupported,
    python_unsupported,
    index_missing,
    extension_mismatch,
    no_kernel_image,
    wrong_result,
    below_expected,
    power_limit_lowered,
    thermal_throttle,
    gpu_busy,
    pcie_degraded,
    link_degraded,
    memory_errors,
    stress_incomplete,
    gpu_fault,
    out_of_memory,
    program_error,
    cuda_unavailable,
    unexplained_error,
    harmless_message,
    gpu_unused,
    command_failed,
    node_failed,
    node_differs,
    node_slow,
    node_repeated,
    report_damaged,
    probe_crashed,
    probe_timeout,
    path_unreadable,
    interrupted,
    requirement_unmet)
// clang-format on

/// "driver-too-old".
[[nodiscard]] std::string code_name(Code code);
[[nodiscard]] std::optional<Code> code_named(std::string_view name);

}  // namespace gpucheck
