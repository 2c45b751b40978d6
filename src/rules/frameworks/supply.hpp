#pragma once

#include "rules/frameworks/framework_check.hpp"

namespace gpucheck {

// A framework's CUDA and cuDNN are worked out from its files, or else from stated versions, and
// then judged by one rule.

enum class Certainty {
  doubtful,  ///< A copy that was not stated may serve.
  by_table,  ///< As sure as the table's row for the framework.
  seen,      ///< The files show it.
};

/// What a framework gets of one component.
struct Supply {
  std::optional<Version> version;  ///< Of the copy that it gets, or else is offered in vain.
  Certainty certainty = Certainty::by_table;
  std::vector<std::string> evidence;
  /// Reaches a better copy that is already installed, or replaces this very file.
  std::optional<Action> remedy;
};

/// The ways in which a program can have a framework use wheels that it does not look for itself.
struct Preloading {
  bool by_call = false;
  bool by_torch = false;
  std::vector<std::string> evidence;

  [[nodiscard]] bool possible() const { return by_call || by_torch; }
};

struct Supplies {
  Supply cuda;
  Supply cudnn;
  Preloading preloading;  ///< Possible only if it is needed.
};

/// `dependencies` is left with those that the supplies do not stand for.
[[nodiscard]] Supplies supplies_from_files(FrameworkCheck& check,
                                           std::vector<Dependency>& dependencies);
[[nodiscard]] Supplies supplies_from_versions(FrameworkCheck& check);
/// library-missing, where nothing at all brings its CUDA, or else its cuDNN.
[[nodiscard]] Diagnosis absent_libraries(const FrameworkCheck& check, bool lacks_cuda);
/// Everything about the framework's libraries.
void check_libraries(FrameworkCheck& check);
/// cudnn-gpu-unsupported, for the cuDNN that check_libraries() found it to get.
[[nodiscard]] std::optional<Diagnosis> check_cudnn_on(const FrameworkCheck& check,
                                                      const Device& gpu);

/// A library that some package could supply, and that the loader does not find.
[[nodiscard]] bool is_not_found(const Dependency& dependency);
/// A torch beside it that brings the same CUDA and cuDNN majors, and loads them on import.
[[nodiscard]] std::optional<Consumer> lending_torch(const FrameworkCheck& check);
/// `call_helps` is false where the libraries are needed before the call can be made.
[[nodiscard]] Preloading ways_to_preload(const FrameworkCheck& check, bool call_helps = true);

}  // namespace gpucheck
