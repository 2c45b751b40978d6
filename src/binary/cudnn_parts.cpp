#include <utility>

#include "base/strings.hpp"
#include "binary/load_simulation.hpp"
#include "model/library_names.hpp"

// From release 8, libcudnn is a small front that opens the rest of cuDNN at run time.
namespace gpucheck::binary {
namespace {

struct Part {
  int major;
  std::string_view stem;
  bool opened_by_graph = false;
  /// Only some releases ask for it, and those do without it.
  bool optional = false;
};

constexpr Part parts[] = {
    {8, "cudnn_ops_infer"},
    {8, "cudnn_cnn_infer"},
    {8, "cudnn_adv_infer"},
    {8, "cudnn_ops_train"},
    {8, "cudnn_cnn_train"},
    {8, "cudnn_adv_train"},
    {9, "cudnn_graph"},
    {9, "cudnn_ops"},
    {9, "cudnn_cnn"},
    {9, "cudnn_adv"},
    {9, "cudnn_engines_precompiled", true},
    {9, "cudnn_engines_runtime_compiled", true},
    {9, "cudnn_heuristic", true},
    {9, "cudnn_engines_tensor_ir", true, true},
    {9, "cudnn_ext", false, true},
};

// A real front and graph library each hold the name of every part that they open.
bool names_part(const LoadSimulation::Object& opener, const Part& part) {
  const Image& image = opener.file->image;
  const std::string name =
      image.is_pe ? fmt::format("{}64_", part.stem) : fmt::format("lib{}.so", part.stem);
  return contains(image.sections.empty() ? opener.file->file.bytes() : image.constants(), name);
}

std::string file_of(const Part& part, const Version& version, bool windows) {
  const std::string soname = fmt::format("lib{}.so.{}", part.stem, version);
  return windows ? dll_name(soname) : soname;
}

// Later releases still name zlibwapi.dll, but have zlib built in.
bool needs_zlibwapi(const std::optional<Version>& cudnn) {
  return cudnn && cudnn->size() > 2 && cudnn >= Version{8, 3} && cudnn < Version{8, 9, 4};
}

}  // namespace

void LoadSimulation::open_late_libraries(Mark since) {
  const DllCall call = std::exchange(dll_settings_.call, DllCall::plain);
  open_delay_loaded(since.objects);
  // Opening adds objects, so this cannot be a range loop.
  // NOLINTNEXTLINE(modernize-loop-convert)
  for (std::size_t index = since.objects, count = objects_.size(); index < count; ++index) {
    const Object& object = objects_[index];
    if (library_stem(object.path) == "cudnn" && !object.file->image.library_defect()) {
      if (on_windows() && needs_zlibwapi(loader_->identify(object.path).version))
        open_from("zlibwapi.dll", &object);
      open_cudnn_parts_of(object);
    }
  }
  dll_settings_.call = call;
}

void LoadSimulation::open_cudnn_parts_of(const Object& front) {
  const auto front_version = loader_->identify(front.path).version;
  if (!front_version) return;
  begin_call("");
  const Object* graph = nullptr;
  for (const Part& part : parts) {
    const Object* opener = part.opened_by_graph ? graph : &front;
    if (part.major != front_version->major() || opener == nullptr) continue;
    const Version version = loader_->identify(opener->path).version.value_or(*front_version);
    const auto name = [&](std::size_t size) {
      return file_of(part, version.first(size), on_windows());
    };
    if (part.optional && !names_part(*opener, part)) continue;
    const std::size_t first_request = requests_.size();
    const bool exact = part.major >= 9 && !on_windows() &&
                       (try_open_from(name(3), opener) || try_open_from(name(2), opener));
    if (!exact) {
      const bool present =
          loaded(name(1)) != nullptr || loader_->search(name(1), requester(opener));
      if (!present && (part.optional || !names_part(*opener, part))) continue;
      open_from(name(1), opener);
    }
    requests_[first_request].name = name(1);
    const Object* result = requests_[first_request].result;
    if (part.stem == "cudnn_graph" && result != nullptr && !result->file->image.defect)
      graph = result;
  }
}

}  // namespace gpucheck::binary
