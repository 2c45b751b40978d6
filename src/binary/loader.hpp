#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "binary/dll_search.hpp"
#include "binary/image.hpp"
#include "binary/search_environment.hpp"
#include "gpucheck/binary.hpp"
#include "model/vocabulary.hpp"

namespace gpucheck::binary {

struct Match {
  std::string path;             ///< As the loader opens it, links unresolved.
  std::optional<FoundBy> rule;  ///< None for a place that the loader never reaches.
};

/// What the file that asks for a library adds to the search. Folders are already expanded.
struct Requester {
  std::vector<std::string> rpath;  ///< Its own, then those that it inherits.
  std::vector<std::string> runpath;
  std::string program_origin;  ///< What $ORIGIN means in LD_LIBRARY_PATH.
  bool no_default_directories = false;
  std::shared_ptr<const DllSearch> dlls;  ///< On Windows, this alone decides.
};

/// glibc's or Windows' search order, worked out from the files. It reads each file once, so share
/// one between the Processes of a thread.
class Loader {
 public:
  explicit Loader(SearchEnvironment environment = current_search_environment());

  [[nodiscard]] const SearchEnvironment& environment() const { return environment_; }
  /// Where a program with no search path of its own looks, in order: LD_LIBRARY_PATH, the folders
  /// of the cache's entries and the defaults.
  [[nodiscard]] std::vector<std::string> directories() const;
  /// What such a program gets for `soname`, LD_PRELOAD included. It may have a defect.
  [[nodiscard]] std::optional<LibraryFile> find(const std::string& soname);

  /// Every file that the search meets, in order, with those for other processors.
  [[nodiscard]] std::vector<Match> candidates(const std::string& soname,
                                              const Requester& requester);
  /// The one it settles on. A damaged file ends the search, as it does for the real loader.
  [[nodiscard]] std::optional<Match> search(const std::string& soname, const Requester& requester);
  /// Replaces $ORIGIN, $LIB and $PLATFORM.
  [[nodiscard]] std::string expand(std::string_view path, const std::string& origin) const;

  [[nodiscard]] const BinaryFile& file(const std::string& path);
  [[nodiscard]] LibraryFile identify(const std::string& path);
  [[nodiscard]] bool defines(const std::string& path, std::string_view symbol);
  /// For a file that this loader has read.
  [[nodiscard]] bool defines(const BinaryFile& library, std::string_view symbol);

 private:
  void look_in(const std::string& directory, const std::string& soname, FoundBy rule,
               std::vector<Match>& matches);
  [[nodiscard]] Requester plain_requester() const;
  [[nodiscard]] std::optional<std::string> dll_in(const std::string& folder,
                                                  const std::string& name);
  void look_in_cache(const std::string& soname, const Requester& requester,
                     std::vector<Match>& matches) const;

  SearchEnvironment environment_;
  std::map<std::string, std::vector<std::string>> searched_within_;
  std::map<std::string, std::map<std::string, std::string>> spellings_;  ///< Of each folder's DLLs.
  std::map<std::optional<os::FileId>, std::unique_ptr<BinaryFile>> files_;
  std::map<std::string, LibraryFile> identities_;
  std::map<const BinaryFile*, std::unordered_set<std::string_view>> definitions_;
};

}  // namespace gpucheck::binary
