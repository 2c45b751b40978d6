#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/loader.hpp"
#include "gpucheck/binary.hpp"

namespace gpucheck::binary {

/// What a process would have loaded after a series of steps. Nothing is executed, and where the
/// real loader stops at the first missing library, this goes on to find them all.
class LoadSimulation {
 public:
  struct Object {
    std::string path;
    std::optional<FoundBy> rule;
    const BinaryFile* file = nullptr;
    const Object* parent = nullptr;  ///< Whose RPATH it inherits.
    std::string origin;
    std::vector<std::string> names;  ///< Those it answers to without a search.
  };

  /// One file's asking for one library.
  struct Request {
    std::string name;
    const Object* by = nullptr;  ///< Null for a step that named no caller.
    bool at_run_time = false;
    const Object* result = nullptr;
    std::shared_ptr<const DllSearch> dlls;
    bool delay_loaded = false;
  };

  /// A moment in the life of the process. Mark{} is its start.
  struct Mark {
    std::size_t objects;
    std::size_t requests;
  };

  /// The file that a host program has loaded for a soname that is on none of the search paths.
  using HostLibraries = std::function<std::optional<std::string>(const std::string&)>;

  /// Starts `program`, with LD_PRELOAD and its dependencies. Without one, a plain program with no
  /// search path of its own is assumed. The loader must outlive the process.
  explicit LoadSimulation(Loader& loader, const std::optional<std::string>& program = std::nullopt);
  LoadSimulation(const LoadSimulation&) = delete;
  LoadSimulation& operator=(const LoadSimulation&) = delete;

  /// For a plug-in whose host is not known. Such files count as "preloaded".
  void assume_loaded(HostLibraries host) { host_ = std::move(host); }

  /// How the calls from now on ask for DLLs. It has no effect on Linux.
  [[nodiscard]] DllSettings& dll_settings() { return dll_settings_; }

  /// dlopen or LoadLibrary of a soname or a path, called from the loaded file `caller`, or else
  /// from the program. True if it and all that it needs were found intact. A failure stays in
  /// dependencies().
  bool open(const std::string& name, const std::string& caller = {});
  /// The same, but a failure leaves no trace, as when a program tries several names in turn.
  bool try_open(const std::string& name, const std::string& caller = {});
  /// try_open for a library that is opened only so that later requests get it: found by
  /// "preloaded".
  bool preload(const std::string& path);
  /// Opens what the files loaded since then open on first use: CUDA's DLLs that are delay-loaded,
  /// and the parts of cuDNN. Call it last.
  void open_late_libraries(Mark since = {});

  [[nodiscard]] Mark mark() const { return {objects_.size(), requests_.size()}; }
  /// Forgets what was opened after `mark`.
  void return_to(Mark mark);
  /// Whether any loaded file defines it, as the loader takes a symbol from whichever has it.
  [[nodiscard]] bool defines(std::string_view symbol) const;

  /// The file that now answers to `soname`.
  [[nodiscard]] const Object* loaded(const std::string& soname) const;
  [[nodiscard]] const std::deque<Object>& objects() const { return objects_; }
  [[nodiscard]] const std::vector<Request>& requests() const { return requests_; }
  [[nodiscard]] Requester requester(const Object* object) const;
  [[nodiscard]] Loader& loader() const { return *loader_; }

  /// One entry for each CUDA library, and for each other library with trouble. Other copies are
  /// sought along the search path and in `directories`.
  [[nodiscard]] std::vector<Dependency> dependencies(
      const std::vector<std::string>& directories = {}, Mark since = {}) const;

 private:
  [[nodiscard]] bool on_windows() const { return loader_->environment().windows; }
  [[nodiscard]] std::string key_of(const std::string& name) const;
  Object& add(const Match& match, const Object* parent);
  const Object* resolve(const std::string& name, const Object* by, bool inherits);
  void load_needed(std::size_t first_object);
  bool open_from(const std::string& name, const Object* caller);
  bool try_open_from(const std::string& name, const Object* caller);
  void begin_call(const std::string& name);
  void request_import(const std::string& name, const Object& by);
  void open_delay_loaded(std::size_t first_object);
  void open_cudnn_parts_of(const Object& front);
  [[nodiscard]] const Object* object_at(const std::string& path) const;
  [[nodiscard]] std::vector<std::string> folders(const Object& object,
                                                 const std::optional<std::string>& list) const;

  Loader* loader_;
  HostLibraries host_;
  DllSettings dll_settings_;
  std::shared_ptr<const DllSearch> dlls_;  ///< Of the call in progress.
  std::deque<Object> objects_;
  const Object* program_ = nullptr;
  std::vector<Request> requests_;
};

}  // namespace gpucheck::binary
