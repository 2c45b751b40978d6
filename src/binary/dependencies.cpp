#include <algorithm>
#include <filesystem>
#include <set>
#include <span>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "binary/load_simulation.hpp"
#include "binary/missing_symbols.hpp"
#include "model/library_names.hpp"
#include "os/files.hpp"

namespace gpucheck::binary {
namespace {

using Object = LoadSimulation::Object;

constexpr std::size_t max_listed_symbols = 20;

// All the requests for one name that had one result.
struct Use {
  std::string soname;
  const Object* result = nullptr;
  std::vector<const LoadSimulation::Request*> requests;
  const Object* lacking_user = nullptr;
  std::vector<std::string> missing_symbols;
  std::optional<Version> minimum;
};

// $ORIGIN/../.. makes paths unreadable. Dots are dropped unless a link gives them another meaning.
std::string tidy(const std::string& path) {
  if (!contains(path, "/.")) return path;
  std::string normal = std::filesystem::path(path).lexically_normal().generic_string();
  if (os::file_id(normal) == os::file_id(path)) return normal;
  const auto folder = os::real_path(folder_of(path));
  return folder ? *folder + "/" + file_name(path) : path;
}

std::string soname_of(const LoadSimulation::Request& request) {
  if (!contains(request.name, "/") || request.result == nullptr) return request.name;
  const std::string& soname = request.result->file->image.soname;
  return soname.empty() ? file_name(request.name) : soname;
}

std::vector<Use> collect_uses(const LoadSimulation& process, LoadSimulation::Mark since) {
  std::vector<Use> uses;
  for (const LoadSimulation::Request& request :
       std::span(process.requests()).subspan(since.requests)) {
    const std::string soname = soname_of(request);
    auto use = std::ranges::find_if(uses, [&](const Use& earlier) {
      return earlier.result == request.result && earlier.soname == soname;
    });
    if (use == uses.end()) use = uses.insert(use, {soname, request.result});
    use->requests.push_back(&request);
  }
  for (std::size_t index = since.objects; index < process.objects().size(); ++index) {
    const Object& object = process.objects()[index];
    for (auto& entry : missing_symbols(process, object)) {
      const auto use = std::ranges::find_if(uses, [&](const Use& candidate) {
        return candidate.soname == entry.first && candidate.result != nullptr;
      });
      if (use == uses.end() || use->lacking_user != nullptr) continue;
      use->lacking_user = &object;
      use->missing_symbols = std::move(entry.second);
    }
  }
  for (Use& use : uses) {
    for (const LoadSimulation::Request* request : use.requests) {
      if (!request->dlls || request->by == nullptr || use.result == nullptr || use.minimum)
        continue;
      use.minimum = unmet_minimum(process.loader(), *request->by, *use.result);
      if (use.minimum && use.lacking_user == nullptr) use.lacking_user = request->by;
    }
  }
  return uses;
}

std::vector<Match> places_with(const LoadSimulation& process, const Use& use,
                               const std::vector<std::string>& directories) {
  std::vector<Match> places;
  for (const LoadSimulation::Request* request : use.requests) {
    Requester requester = process.requester(request->by);
    requester.dlls = request->dlls;
    std::ranges::move(process.loader().candidates(use.soname, requester),
                      std::back_inserter(places));
  }
  for (const std::string& directory : directories) {
    places.push_back({fmt::format("{}/{}", directory, file_name(use.soname))});
  }
  if (const SearchEnvironment& environment = process.loader().environment(); environment.windows) {
    for (const std::string& directory : environment.library_path)
      places.push_back({fmt::format("{}/{}", directory, file_name(use.soname))});
  }
  return places;
}

std::vector<LibraryFile> other_copies(const LoadSimulation& process, const Use& use,
                                      const std::vector<std::string>& directories) {
  Loader& loader = process.loader();
  std::set<std::optional<os::FileId>> seen{std::nullopt};
  if (use.result != nullptr) seen.insert(os::file_id(use.result->path));
  std::vector<LibraryFile> copies;
  for (const Match& place : places_with(process, use, directories)) {
    if (!seen.insert(os::file_id(place.path)).second) continue;
    LibraryFile& copy = copies.emplace_back(loader.identify(tidy(place.path)));
    if (place.rule) copy.found_by = to_name(*place.rule);
    copy.lacks_symbols = !provides(loader, copy.path, use.missing_symbols);
  }
  return copies;
}

// A DLL has no RPATH, so a fix that reaches an unseen copy must reach what that copy needs too.
void add_needs_of_unseen(const LoadSimulation& process, const Use& use,
                         const std::vector<std::string>& directories,
                         std::vector<Dependency>& result) {
  Loader& loader = process.loader();
  const Requester requester{.dlls = use.requests.front()->dlls};
  for (std::size_t index = result.size() - 1; index < result.size(); ++index) {
    const Dependency unseen = result[index];
    const LibraryFile* copy = find_by(unseen.other_copies, std::nullopt, &LibraryFile::defect);
    if (copy == nullptr) continue;
    for (const std::string& import : loader.file(copy->path).image.needed) {
      const std::string name = dll_spelling(import);
      if (!is_cuda_library(name) || process.loaded(name) != nullptr ||
          includes_by(process.requests(), name, &LoadSimulation::Request::name) ||
          includes_by(result, name, &Dependency::soname) ||
          os::is_file(fmt::format("{}/{}", folder_of(copy->path), name)) ||
          loader.search(name, requester))
        continue;
      Dependency& need = result.emplace_back(unseen);
      need.soname = name;
      need.needed_by = copy->path;
      need.other_copies = other_copies(process, {name, nullptr, use.requests}, directories);
    }
  }
}

}  // namespace

std::vector<Dependency> LoadSimulation::dependencies(const std::vector<std::string>& directories,
                                                     Mark since) const {
  std::vector<Dependency> result;
  for (Use& use : collect_uses(*this, since)) {
    const bool trouble = use.result == nullptr || use.lacking_user != nullptr ||
                         use.result->file->image.library_defect();
    if (!trouble && !is_cuda_library(use.soname)) continue;
    const Request& first = *use.requests.front();
    const Object* user = use.lacking_user != nullptr ? use.lacking_user : first.by;
    Dependency& dependency = result.emplace_back();
    dependency.soname = use.soname;
    if (user != nullptr) dependency.needed_by = tidy(user->path);
    dependency.opened_at_run_time = std::ranges::all_of(use.requests, &Request::at_run_time);
    if (use.result != nullptr) {
      dependency.loads = loader_->identify(tidy(use.result->path));
      dependency.loads->found_by = to_name(*use.result->rule);
    }
    dependency.other_copies = other_copies(*this, use, directories);
    use.missing_symbols.resize(std::min(use.missing_symbols.size(), max_listed_symbols));
    dependency.missing_symbols = std::move(use.missing_symbols);
    if (!first.dlls) continue;
    dependency.ignores_path = first.dlls->ignores_path;
    dependency.minimum = use.minimum;
    dependency.delay_loaded = std::ranges::all_of(use.requests, &Request::delay_loaded);
    if (use.result == nullptr) add_needs_of_unseen(*this, use, directories, result);
  }
  return result;
}

}  // namespace gpucheck::binary
