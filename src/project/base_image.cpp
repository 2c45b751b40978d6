#include "project/base_image.hpp"

#include <array>
#include <map>

#include "base/strings.hpp"

namespace gpucheck::project {
namespace {

/// They hold neither CUDA nor a framework.
constexpr std::array plain_images{"python",     "ubuntu",     "debian",       "fedora",
                                  "rockylinux", "almalinux",  "miniconda3",   "miniforge3",
                                  "mambaforge", "micromamba", "astral-sh/uv", "scratch"};

void assume_system_python(Survey& survey, std::string_view tag) {
  static const std::map<std::string, Version> of_ubuntu{
      {"18.04", {3, 6}}, {"20.04", {3, 8}}, {"22.04", {3, 10}}, {"24.04", {3, 12}}};
  for (const auto& [release, python] : of_ubuntu) {
    if (tag.ends_with(release)) survey.use_python(python, true);
  }
}

/// "12.4.1-cudnn-runtime-ubuntu22.04".
void read_cuda_tag(ProjectImage& image, const std::string& tag, const CudaTables& tables) {
  const auto parts = split(tag, '-');
  image.cuda = Version::parse(parts.front());
  image.system = parts.back();
  for (const std::string& part : parts) {
    if (part == "base" || part == "runtime" || part == "devel") image.flavour = part;
    if (!part.starts_with("cudnn") || !image.cuda) continue;
    // The word lost its number with cuDNN 9.
    const Version major = version_after(part, "cudnn").value_or(Version{9});
    const CudaImage* row = find_by(tables.images, *image.cuda, &CudaImage::cuda);
    image.cudnn = row != nullptr && row->cudnn.agrees_with(major) ? row->cudnn : major;
  }
}

/// "2.5.1-cuda12.4-cudnn9-runtime".
bool read_torch_tag(Survey& survey, const std::string& tag) {
  ProjectImage& image = *survey.project.image;
  const auto release = Version::parse(split(tag, '-').front());
  const auto cuda = version_after(tag, "-cuda");
  if (!release || !cuda) return false;
  survey.add({.name = "torch",
              .versions = fmt::format("=={}+cu{}{}", *release, cuda->major(), cuda->minor()),
              .line = image.line});
  // The toolkit and cuDNN beside PyTorch's own vary with the release.
  survey.project.complete = false;
  return true;
}

}  // namespace

void use_base_image(Survey& survey, const Word& name) {
  const std::string reference = name.text.substr(0, name.text.find('@'));
  const std::size_t colon = reference.find(':', reference.rfind('/') + 1);
  const std::string repository = "/" + reference.substr(0, colon);
  const std::string tag = colon == std::string::npos ? "" : reference.substr(colon + 1);
  const auto is = [&](std::string_view end) {
    return repository.ends_with(fmt::format("/{}", end));
  };

  ProjectImage& image = survey.project.image.emplace(ProjectImage{name.text, name.line});
  if (image.line.style != LineStyle::fixed) image.line.style = LineStyle::image;
  survey.project.complete = true;
  survey.begin_batch(Installer::pip);
  survey.batch().of_image = true;
  if (is("nvidia/cuda") && !name.unknown) read_cuda_tag(image, tag, survey.tables.cuda);
  if (image.cuda || is("ubuntu")) assume_system_python(survey, tag);
  if (const auto python = is("python") ? Version::parse_prefix(tag) : version_after(tag, "python"))
    survey.use_python(*python, !is("python"));
  if (image.cuda || std::ranges::any_of(plain_images, is)) return;
  if (is("pytorch/pytorch") && !name.unknown && read_torch_tag(survey, tag)) return;
  survey.lose_track(name.line.place,
                    fmt::format("what the image {} holds is not known", name.text));
}

}  // namespace gpucheck::project
