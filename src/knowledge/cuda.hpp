#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpucheck/facts.hpp"

namespace gpucheck {

/// Driver versions have three digits before the dot, and CUDA and cuDNN versions fewer.
inline constexpr int first_driver_number = 100;

class TableSource;

/// A row's `unverified` lists fields that may support a warning, never an error.
struct CudaRelease {
  Version cuda;  ///< Major and minor.
  int driver_branch = 0;
  /// The driver it first shipped with; unknown where NVIDIA states only the branch.
  std::optional<Version> linux_driver;
  std::optional<Version> windows_driver;
  /// The oldest driver that runs it through minor-version compatibility.
  std::optional<Version> linux_floor;
  std::optional<Version> windows_floor;
  Version ptx_isa;
  std::optional<int> max_gcc;
  std::optional<int> max_clang;
  std::optional<int> min_msc_ver;
  std::optional<int> max_msc_ver;
  std::optional<int> max_visual_studio;
  std::map<std::string, std::string> sonames;  ///< "cufft" to "11", for libcufft.so.11.
  std::vector<std::string> unverified;
};

struct DriverBranch {
  int branch = 0;
  Version cuda;
  std::optional<Version> ptx_isa;  ///< Only for a level that no toolkit was released for.
};

struct Architecture {
  Version compute_capability;
  std::string name;
  bool tegra = false;
  Version first_cuda;
  std::optional<Version> last_cuda;
  std::optional<int> last_driver_branch;
  bool needs_open_kernel_module = false;
  int cores_per_sm = 0;
  std::vector<std::string> unverified;

  [[nodiscard]] bool too_new_for(const Version& cuda) const {
    return cuda.surely_older_than(first_cuda);
  }
  [[nodiscard]] bool dropped_by(const Version& cuda) const {
    return last_cuda && last_cuda->surely_older_than(cuda);
  }
  [[nodiscard]] bool supported_by(const Version& cuda) const {
    return !too_new_for(cuda) && !dropped_by(cuda);
  }
};

/// One CUDA major's build of the cuDNN releases from `first` to `last`.
struct CudnnBuild {
  Version first;
  Version last;
  Version min_cuda;
  Version max_cuda;
  Version min_compute_capability;
  std::optional<Version> max_compute_capability;
  std::vector<std::string> unverified;

  [[nodiscard]] bool serves(const Version& cuda) const;
  /// Whether it has code that the GPU can run, if only an older GPU's, or PTX.
  [[nodiscard]] bool runs_on(const Version& compute_capability) const;
  /// Whether it also came out for that GPU, so that NVIDIA vouches for it.
  [[nodiscard]] bool supports(const Architecture& gpu) const;
};

/// A cuDNN release with a fault of its own.
struct CudnnDefect {
  Version version;
  Version fixed_in;
  std::string effect;
  /// Set for a wheel that lacks a file, and takes it from a system copy of this release or later.
  std::optional<Version> borrows_from;
};

struct JetsonRelease {
  Version l4t;
  std::string jetpack;
  std::optional<Version> cuda;
  std::optional<Version> cudnn;
};

/// A release of the nvidia/cuda image that has a variant with cuDNN.
struct CudaImage {
  Version cuda;
  Version cudnn;
  std::string word;  ///< For cuDNN, in the tag.
  std::vector<std::string> systems;
};

/// Each table is sorted, oldest first.
struct CudaTables {
  std::vector<CudaRelease> releases;
  std::vector<DriverBranch> branches;
  std::vector<Architecture> architectures;
  std::vector<CudnnBuild> cudnn;
  std::vector<JetsonRelease> jetson;
  std::vector<CudnnDefect> cudnn_defects;
  std::vector<CudaImage> images;

  // Null or empty for what the tables do not list.
  [[nodiscard]] const CudaRelease* release(const Version& cuda) const;
  /// The toolkit to name for a driver of that level: 12.6 for 12.7, which was never released.
  [[nodiscard]] Version release_within(const Version& level) const;
  /// The newest PTX that a driver of that level compiles.
  [[nodiscard]] std::optional<Version> ptx_of_level(const Version& level) const;
  [[nodiscard]] const Architecture* architecture(const Version& compute_capability) const;
  [[nodiscard]] std::vector<CudnnBuild> cudnn_builds(const Version& cudnn_version) const;
  /// The row by which that cuDNN has dropped the GPU. Past the table, the newest row still holds.
  [[nodiscard]] const CudnnBuild* cudnn_dropping(const Version& cudnn_version, const Version& cuda,
                                                 const Version& compute_capability) const;
  /// The newest listed release of that major, built for that CUDA.
  [[nodiscard]] std::optional<Version> newest_cudnn(int major, const Version& cuda) const;
  [[nodiscard]] const CudnnDefect* cudnn_defect(const std::optional<Version>& cudnn_version) const;
  [[nodiscard]] const JetsonRelease* jetson_release(const Version& l4t) const;
  [[nodiscard]] const DriverBranch* branch_of(const Version& driver) const;
  /// The newest CUDA that a driver of this version supports in full.
  [[nodiscard]] std::optional<Version> cuda_of_driver(const Version& driver) const;
  /// The oldest driver that runs a program built with this CUDA.
  [[nodiscard]] std::optional<Version> minimum_driver(const Version& cuda, bool windows) const;
  /// The CUDA that a library's name belongs to, as exactly as it says; none if several majors have
  /// it.
  [[nodiscard]] std::optional<Version> cuda_of_library(std::string_view soname) const;
  /// The releases that ship lib`name`.so.`suffix`.
  [[nodiscard]] std::vector<Version> cuda_with_soname(std::string_view name,
                                                      std::string_view suffix) const;
};

[[nodiscard]] CudaTables read_cuda_tables(const TableSource& source);

inline constexpr int first_major_with_minor_compatibility = 11;
/// The part of a CUDA version that what is built for it depends on: 12 of 12.4, but all of 10.2.
[[nodiscard]] Version cuda_series(const Version& cuda);

/// Whether a library's answer could be a CUDA version at all.
[[nodiscard]] bool is_cuda_version(std::int64_t encoded);
/// 12040 is 12.4.
[[nodiscard]] Version decode_cuda_version(int encoded);
/// 8907 is 8.9.7, and 91002 is 9.10.2.
[[nodiscard]] Version decode_cudnn_version(int encoded);

}  // namespace gpucheck
