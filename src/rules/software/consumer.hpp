#pragma once

#include "knowledge/tables.hpp"
#include "model/diagnosis.hpp"

namespace gpucheck {

/// Software, with what it needs: a file, a framework, a system library or a toolkit's programs.
struct Consumer {
  FindingSubject subject;
  std::string name;              ///< "torch 2.8.0", or a file's name.
  std::optional<Version> cuda;   ///< The CUDA it was built for.
  std::optional<Version> cudnn;  ///< The cuDNN it was compiled against.
  /// Its libraries come from Python packages, so fixes use pip or conda.
  bool python = false;
  /// How to get a build of it that suits this GPU and driver. By default, advice for nvcc.
  Steps other_build;
  /// How to get its libraries back at the versions that it pins, if it pins them.
  Steps pinned_libraries;
  /// Where pip would put NVIDIA's wheels, if it would not look for them there itself.
  std::optional<std::string> unsearched_site;
  bool reads_cuda_path = false;  ///< On Windows it searches the toolkit that CUDA_PATH names.
};

// In device_code.cpp.

/// driver-too-old. It is only a note where that CUDA was seen to start.
[[nodiscard]] std::optional<Diagnosis> check_driver_for(const Consumer& consumer,
                                                        const Facts& facts,
                                                        const CudaTables& tables);
/// driver-too-old, for functions of libcuda that the file links and the driver lacks.
[[nodiscard]] std::optional<Diagnosis> check_driver_symbols(const Consumer& consumer,
                                                            const Binary& binary,
                                                            const Facts& facts,
                                                            const CudaTables& tables);
/// For Consumer::other_build, where the software came ready-made in a package.
[[nodiscard]] Steps another_build_of(const std::string& package);
/// no-kernel-image or ptx-too-new, for one of facts.devices.
void check_device_code(const Consumer& consumer, const std::vector<DeviceCode>& code,
                       const Device& gpu, const Facts& facts, const CudaTables& tables,
                       Findings& findings);
/// no-kernel-image, if the consumer's CUDA has dropped that GPU.
[[nodiscard]] std::optional<Diagnosis> check_gpu_dropped(const Consumer& consumer,
                                                         const Device& gpu, const Facts& facts,
                                                         const CudaTables& tables);
/// That finding without its evidence.
[[nodiscard]] Diagnosis no_code_for(const Consumer& consumer, const Device& gpu, const Facts& facts,
                                    const CudaTables& tables);

// In libraries.cpp and loaded_cudnn.cpp.

/// Whether a file is intact and for the consumer's CUDA, as far as is known.
[[nodiscard]] bool is_usable_by(const Consumer& consumer, const LibraryFile& file);
/// library-corrupt, -missing, -unreachable and -shadowed, and check_loaded_cudnn(). The driver's
/// own libraries are left to the driver's rules.
void check_dependencies(const Consumer& consumer, const std::vector<Dependency>& dependencies,
                        const Facts& facts, const CudaTables& tables, Findings& findings);
/// cudnn-mixed, cudnn-cuda-mismatch and library-known-bad.
void check_loaded_cudnn(const Consumer& consumer, const std::vector<Dependency>& dependencies,
                        const Facts& facts, const CudaTables& tables, Findings& findings);
[[nodiscard]] std::optional<Diagnosis> check_cudnn_defect(const Consumer& consumer,
                                                          const LibraryFile& cudnn,
                                                          const CudaTables& tables);
/// The dependency that decides which cuDNN runs: the graph library where there is one, since the
/// front only passes calls on. Null if no intact cuDNN loads.
[[nodiscard]] const Dependency* running_cudnn(const std::vector<Dependency>& dependencies);
/// The wheel that should hold its cuDNN, as a subject to relate findings to.
[[nodiscard]] std::vector<FindingSubject> cudnn_wheel_of(const Consumer& consumer);

}  // namespace gpucheck
