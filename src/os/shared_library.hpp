#pragma once

#include <stdexcept>
#include <string>

namespace gpucheck::os {

/// The library could not be opened, or lacks a symbol.
class LoadError : public std::runtime_error {
 public:
  explicit LoadError(const std::string& message, const char* missing = nullptr)
      : std::runtime_error(message), symbol(missing) {}

  const char* symbol;  ///< A literal, or null.
};

/// A call into a library returned a status other than success.
class StatusError : public std::runtime_error {
 public:
  StatusError(const std::string& message, int status)
      : std::runtime_error(message), status_(status) {}

  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

/// Never unloaded: NVIDIA's libraries leave threads behind, and only short-lived children load any.
class SharedLibrary {
 public:
  /// Takes a soname or a path. Throws LoadError with the loader's message.
  explicit SharedLibrary(const std::string& name);

  /// The file that the loader chose.
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Null if the library lacks it.
  template <class Function>
  [[nodiscard]] Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol));
  }

  /// Throws LoadError if the library lacks it.
  template <class Function>
  [[nodiscard]] Function* require(const char* symbol) const {
    auto* function = find<Function>(symbol);
    if (function == nullptr) throw LoadError(std::string("has no symbol ") + symbol, symbol);
    return function;
  }

 private:
  [[nodiscard]] void* address_of(const char* symbol) const;

  void* handle_;
  std::string path_;
};

/// From now on, DLLs that are asked for by name are looked for there before the rest of PATH. A
/// Linux library has its RUNPATH for that, so there this does nothing.
void search_for_dlls_in(const std::string& folder);

}  // namespace gpucheck::os
