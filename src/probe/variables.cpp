#include "probe/variables.hpp"

#include <array>

#include "base/strings.hpp"

namespace gpucheck {
namespace {

// A list rather than a pattern: a report gets pasted in public, and variables hold secrets.
constexpr std::array recorded_variables{"CUDA_VISIBLE_DEVICES",
                                        "CUDA_DEVICE_ORDER",
                                        "CUDA_HOME",
                                        "CUDA_PATH",
                                        "CUDA_LAUNCH_BLOCKING",
                                        "CUDA_FORCE_PTX_JIT",
                                        "CUDA_DISABLE_PTX_JIT",
                                        "CUDA_CACHE_DISABLE",
                                        "CUDA_MODULE_LOADING",
                                        "NVCC_PREPEND_FLAGS",
                                        "NVCC_APPEND_FLAGS",
                                        "NVIDIA_VISIBLE_DEVICES",
                                        "NVIDIA_DRIVER_CAPABILITIES",
                                        "NVIDIA_TF32_OVERRIDE",
                                        "CONDA_PREFIX",
                                        "VIRTUAL_ENV",
                                        "SLURM_JOB_ID",
                                        "APPTAINER_NAME",
                                        "SINGULARITY_NAME",
                                        "JAX_PLATFORMS",
                                        "JAX_PLATFORM_NAME",
                                        "JAX_SKIP_CUDA_CONSTRAINTS_CHECK",
                                        "TORCH_CUDA_ARCH_LIST",
                                        "PYTORCH_SKIP_CUDNN_COMPATIBILITY_CHECK",
                                        "PYTORCH_CUDA_ALLOC_CONF",
                                        "PYTORCH_ALLOC_CONF",
                                        "PYTORCH_NO_CUDA_MEMORY_CACHING"};

bool steers_the_loader(const std::string& name) {
  if (!os::on_windows) return name == "LD_LIBRARY_PATH" || name == "LD_PRELOAD";
  return name == "PATH" || name == "CUDNN_PATH" || name == "CUDNN_HOME" ||
         name.starts_with("CUDA_PATH_V");
}

}  // namespace

os::Variables cuda_variables() {
  os::Variables variables = os::environment();
  std::erase_if(variables, [](const auto& entry) {
    return !includes(recorded_variables, entry.first) && !steers_the_loader(entry.first);
  });
  return variables;
}

}  // namespace gpucheck
