#pragma once

#include "model/library_names.hpp"
#include "rules/software/consumer.hpp"

namespace gpucheck {

// What puts a library right.

/// Makes `better`, one of its other copies, load for `dependency`, and keeps the rest of
/// `dependencies` within reach.
[[nodiscard]] Action prefer_copy(const Dependency& dependency, const LibraryFile& better,
                                 const std::vector<Dependency>& dependencies, const Facts& facts);

// In dll_fixes.cpp.

/// Has the folders searched, by PATH unless that is ignored.
[[nodiscard]] Action reach_folders(std::vector<std::string> folders, bool ignores_path);
/// prefer_copy() on Windows, where nothing can be preloaded.
[[nodiscard]] Action prefer_dll(const Dependency& dependency, const LibraryFile& better);
/// Gets a current Visual C++ runtime, in place of the one `in_use` if there is one.
[[nodiscard]] Steps update_visual_cpp(const std::optional<LibraryFile>& in_use, const Facts& facts);
/// For DLLs that no package of NVIDIA's has.
[[nodiscard]] Steps install_other_dlls(std::vector<std::string> names, const Facts& facts);
/// Evidence, where PATH looks as if it should reach `copy`.
[[nodiscard]] std::optional<std::string> why_unseen(const Dependency& dependency,
                                                    const LibraryFile& copy, const Facts& facts);

// In library_packages.cpp.

/// Restores a file from its package, or says in words to do so.
[[nodiscard]] Action reinstall(const LibraryFile& file, const Facts& facts);
/// library-corrupt, for a file with a defect.
[[nodiscard]] Diagnosis damaged_library(const LibraryFile& file, const Facts& facts);
/// Installs the libraries with those sonames, built for the consumer's CUDA.
[[nodiscard]] Steps install_libraries(const std::vector<std::string>& sonames,
                                      const Consumer& consumer, const Facts& facts,
                                      const CudaTables& tables);
/// The same for libraries that are lost, at the versions that the consumer pins if it does.
[[nodiscard]] Steps restore_libraries(const std::vector<std::string>& sonames,
                                      const Consumer& consumer, const Facts& facts,
                                      const CudaTables& tables);
/// Replaces `file` with at least the release `minimum` of its library, or else with the newest.
[[nodiscard]] Action upgrade_library(const LibraryFile& file,
                                     const std::optional<Version>& minimum);

}  // namespace gpucheck
