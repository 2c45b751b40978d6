#include "binary/load_simulation.hpp"

#include <algorithm>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "model/library_names.hpp"
#include "os/files.hpp"

namespace gpucheck::binary {
namespace {

bool usable(const LoadSimulation::Object* object) {
  return object != nullptr && !object->file->image.library_defect();
}

// What Windows' and the driver's own DLLs need is their business.
bool is_part_of_windows(const LoadSimulation::Object& object) {
  return object.rule == FoundBy::system_folder &&
         (!is_cuda_library(object.path) || is_driver_library(object.path));
}

}  // namespace

LoadSimulation::LoadSimulation(Loader& loader, const std::optional<std::string>& program)
    : loader_(&loader) {
  if (program) {
    Object& object = add({*program, FoundBy::path}, nullptr);
    // The kernel resolves the links to a program. Nothing resolves those to a library.
    object.origin = folder_of(os::real_path(*program).value_or(*program));
    program_ = &object;
  }
  begin_call("");
  for (const std::string& name : loader.environment().preload) {
    const std::size_t count = objects_.size();
    const Object* object = resolve(name, program_, true);
    if (objects_.size() == count) continue;
    objects_.back().rule = FoundBy::preload_variable;
    // The loader warns of a preload that it cannot use, and goes on.
    if (!usable(object)) objects_.pop_back();
  }
  load_needed(0);
}

std::string LoadSimulation::key_of(const std::string& name) const {
  return on_windows() ? lower(name) : name;
}

void LoadSimulation::begin_call(const std::string& name) {
  if (!on_windows()) return;
  const auto folder = program_ != nullptr ? std::optional(program_->origin) : std::nullopt;
  dlls_ =
      std::make_shared<DllSearch>(dll_search(loader_->environment(), dll_settings_, name, folder));
}

LoadSimulation::Object& LoadSimulation::add(const Match& match, const Object* parent) {
  const BinaryFile& file = loader_->file(match.path);
  Object& object = objects_.emplace_back(
      Object{match.path, match.rule, &file, parent, folder_of(match.path), {key_of(match.path)}});
  if (on_windows()) object.names.push_back(lower(file_name(match.path)));
  if (!file.image.soname.empty()) object.names.push_back(file.image.soname);
  return object;
}

const LoadSimulation::Object* LoadSimulation::loaded(const std::string& soname) const {
  const std::string key = key_of(soname);
  const auto found = std::ranges::find_if(
      objects_, [&](const Object& object) { return includes(object.names, key); });
  return found == objects_.end() ? nullptr : &*found;
}

const LoadSimulation::Object* LoadSimulation::object_at(const std::string& path) const {
  if (path.empty()) return program_;
  if (const Object* named = loaded(path)) return named;
  const auto found = std::ranges::find(objects_, &loader_->file(path), &Object::file);
  return found == objects_.end() ? program_ : &*found;
}

std::vector<std::string> LoadSimulation::folders(const Object& object,
                                                 const std::optional<std::string>& list) const {
  if (!list || list->empty()) return {};
  auto entries = split(*list, ':');
  for (std::string& entry : entries) entry = loader_->expand(entry, object.origin);
  return entries;
}

Requester LoadSimulation::requester(const Object* object) const {
  if (on_windows()) return {.dlls = dlls_};
  Requester result{.program_origin = program_ != nullptr ? program_->origin : "$ORIGIN"};
  if (object != nullptr) {
    const Image& image = object->file->image;
    result.no_default_directories = image.no_default_directories;
    result.runpath = folders(*object, image.runpath);
    if (image.runpath) return result;
  }
  const auto inherit = [&](const Object& from) {
    std::ranges::move(folders(from, from.file->image.rpath), std::back_inserter(result.rpath));
  };
  for (; object != nullptr && object != program_; object = object->parent) inherit(*object);
  if (program_ != nullptr) inherit(*program_);
  return result;
}

const LoadSimulation::Object* LoadSimulation::resolve(const std::string& name, const Object* by,
                                                      bool inherits) {
  const std::string expanded = loader_->expand(name, by != nullptr ? by->origin : "$ORIGIN");
  if (const Object* object = loaded(expanded)) return object;
  auto match = loader_->search(expanded, requester(by));
  if (host_ &&
      (!match || match->rule == FoundBy::cache || match->rule == FoundBy::default_folder)) {
    const auto path = host_(expanded);
    if (path && (!match || os::file_id(*path) != os::file_id(match->path)))
      match = Match{*path, FoundBy::preloaded};
  }
  if (!match) return nullptr;
  const auto same = std::ranges::find(objects_, &loader_->file(match->path), &Object::file);
  Object& object = same != objects_.end() ? *same : add(*match, inherits ? by : nullptr);
  object.names.push_back(key_of(expanded));
  return &object;
}

void LoadSimulation::request_import(const std::string& name, const Object& by) {
  if (!on_windows()) return requests_.push_back({name, &by, false, resolve(name, &by, true)});
  if (is_mapped_by_windows(name)) return;
  const std::string dll = dll_spelling(name);
  const Object* result = resolve(dll, &by, true);
  const bool on_trust = loader_->environment().windows_folder.empty() && !is_cuda_library(dll);
  const bool from_host = &by != program_ && (dll.starts_with("python3") || dll.ends_with(".exe"));
  if (result != nullptr || !(on_trust || from_host))
    requests_.push_back({dll, &by, false, result, dlls_});
}

// Breadth first, which decides whose search path a library with several users is found by.
void LoadSimulation::load_needed(std::size_t first_object) {
  for (std::size_t index = first_object; index < objects_.size(); ++index) {
    const Object& object = objects_[index];
    if (&object != program_ && !usable(&object)) continue;
    if (is_part_of_windows(object)) continue;
    for (const std::string& name : object.file->image.needed) request_import(name, object);
  }
}

bool LoadSimulation::open_from(const std::string& name, const Object* caller) {
  const std::size_t first_object = objects_.size();
  const auto first_request = static_cast<std::ptrdiff_t>(requests_.size());
  begin_call(name);
  // The caller's search path finds the library, but is not handed down to it.
  requests_.push_back({name, caller, true, resolve(name, caller, false), dlls_});
  load_needed(first_object);
  return std::all_of(requests_.begin() + first_request, requests_.end(),
                     [](const Request& request) { return usable(request.result); });
}

bool LoadSimulation::try_open_from(const std::string& name, const Object* caller) {
  const Mark before = mark();
  if (open_from(name, caller)) return true;
  return_to(before);
  return false;
}

void LoadSimulation::open_delay_loaded(std::size_t first_object) {
  for (std::size_t index = first_object; index < objects_.size(); ++index) {
    const Object& object = objects_[index];
    for (const std::string& name : object.file->image.delay_loaded) {
      if (!is_cuda_library(name) || is_part_of_windows(object)) continue;
      std::size_t request = requests_.size();
      open_from(dll_spelling(name), &object);
      for (; request < requests_.size(); ++request) requests_[request].delay_loaded = true;
    }
  }
}

void LoadSimulation::return_to(Mark mark) {
  objects_.resize(mark.objects);
  requests_.resize(mark.requests);
}

bool LoadSimulation::defines(std::string_view symbol) const {
  return std::ranges::any_of(
      objects_, [&](const Object& object) { return loader_->defines(*object.file, symbol); });
}

bool LoadSimulation::open(const std::string& name, const std::string& caller) {
  return open_from(name, object_at(caller));
}

bool LoadSimulation::try_open(const std::string& name, const std::string& caller) {
  return try_open_from(name, object_at(caller));
}

bool LoadSimulation::preload(const std::string& path) {
  const std::size_t index = objects_.size();
  if (!try_open(path)) return false;
  if (index < objects_.size()) objects_[index].rule = FoundBy::preloaded;
  return true;
}

}  // namespace gpucheck::binary
