#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpucheck/binary.hpp"
#include "gpucheck/installation.hpp"
#include "gpucheck/message.hpp"
#include "gpucheck/version.hpp"

namespace gpucheck {

/// What one installed package asks of another.
struct Pin {
  std::string by;
  std::string on;
  std::string versions;  ///< "==2.8.0" or ">=2.4,<3". Empty when any will do.
};

struct PythonEnvironment {
  std::optional<std::string> executable;
  std::optional<std::string> prefix;
  std::optional<Version> version;
  std::optional<std::string> kind;  ///< "venv", "uv", "conda" or "system".
  /// Where imports are looked for, in Python's order.
  std::vector<std::string> site_directories;
  /// Only the packages that bear on CUDA.
  std::vector<Package> packages;
  /// False when `packages` may be an excerpt, so that an absent one proves nothing.
  bool packages_complete = false;
  /// What manages a conda environment: "conda", "mamba" or "micromamba".
  std::optional<std::string> manager{};
  /// Those on `packages` and on extensions, whether or not they are met.
  std::vector<Pin> pins{};
};

/// What happened when a framework was imported and given a small operation.
struct FrameworkRun {
  /// "gpu", "cpu", "wrong_result", "failed", "crashed" or "timed_out". "imported" for an extension
  /// that was only imported.
  std::string outcome;
  std::optional<std::string> device;
  std::optional<std::string> detail;  ///< The framework's message, or how the process ended.
  std::optional<Version> cuda;
  std::optional<Version> cudnn;
  std::vector<std::string> libraries;  ///< The CUDA libraries that the process had mapped.
  std::vector<MessageEvent> events{};  ///< The known messages in `detail`, set by judge().
};

/// What is left unknown here, the rules take from the table of builds.
struct Framework {
  std::string name;  ///< "torch", "tensorflow", "jax", "onnxruntime", "mxnet", "cupy", "tensorrt".
  std::optional<std::string> version;  ///< As written: "2.11.0+cu130".
  std::optional<std::string> package;  ///< "onnxruntime-gpu", "cupy-cuda12x"...
  std::optional<std::string> tag;      ///< "cu130", "cpu"...
  std::optional<std::string> path;
  std::optional<bool> gpu_build;
  std::optional<Version> built_cuda;
  std::optional<Version> built_cudnn;
  std::vector<DeviceCode> device_code;
  /// Everything it would load, when its files could be read.
  std::optional<std::vector<Dependency>> dependencies;
  std::optional<std::string> installer;  ///< "pip", "uv", "conda"...
  /// Whether it was installed with the extra that brings CUDA as wheels, such as [and-cuda].
  std::optional<bool> with_wheels;
  /// One of its own files that cannot be used.
  std::optional<LibraryFile> damaged_file;
  std::optional<FrameworkRun> run;
  /// The file of one of Facts::projects, if it is not installed but asked for there.
  std::optional<std::string> project{};
};

/// The conclusion about one of Facts::frameworks.
struct FrameworkOutlook {
  std::string name;
  std::optional<std::string> version;
  /// Unknown when the facts do not decide it. False on a machine with no usable GPU.
  std::optional<bool> uses_gpu;
  std::optional<Version> cuda;  ///< What it will load.
  std::optional<Version> cudnn;
  std::string basis;                        ///< "run", "files" or "table".
  std::optional<std::string> remark;        ///< Why not, or on what condition.
  std::optional<std::string> stopped_by{};  ///< The code of an error that may stop it running.
  bool doubtful = false;                    ///< Its files are absent, or no such build can exist.
  std::optional<std::string> project{};     ///< As Framework::project.
};

/// What to give a build system so that its code suits this machine's GPUs.
struct BuildSetting {
  std::string name;
  std::string value;
};

}  // namespace gpucheck
