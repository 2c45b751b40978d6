#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/search_environment.hpp"
#include "model/vocabulary.hpp"

// Where Windows looks for a DLL. One list of folders serves a call and all the imports that it
// leads to.
namespace gpucheck::binary {

enum class DllCall {
  plain,        ///< LoadLibrary, and the imports of a program.
  beside_file,  ///< LOAD_WITH_ALTERED_SEARCH_PATH: the opened file's folder, not the program's.
  without_path  ///< LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, as Python loads modules since 3.8.
};

/// How a program asks for DLLs at one moment.
struct DllSettings {
  DllCall call = DllCall::plain;
  std::vector<std::string> added;  ///< By AddDllDirectory, which only `without_path` heeds.
  std::vector<std::string> ahead;  ///< By SetDllDirectory, which every call heeds.
  bool packaged = false;           ///< An app from the Store, whose every call is `without_path`.
};

struct DllFolder {
  std::string path;
  FoundBy rule;
};

struct DllSearch {
  std::vector<DllFolder> folders;
  bool ignores_path = false;
};

/// For a call that opens `name`, a bare name or a path, in a program that lies in `program_folder`.
[[nodiscard]] DllSearch dll_search(const SearchEnvironment& environment,
                                   const DllSettings& settings, const std::string& name,
                                   const std::optional<std::string>& program_folder);

/// An API set or a side-by-side assembly, which the loader maps without a search.
[[nodiscard]] bool is_mapped_by_windows(std::string_view name);

}  // namespace gpucheck::binary
