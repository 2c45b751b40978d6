#include "report/projects.hpp"

#include <utility>

#include "base/strings.hpp"
#include "report/frameworks.hpp"

namespace gpucheck {
namespace {

std::string image_text(const ProjectImage& image) {
  if (!image.cuda) return image.name;
  return fmt::format("{}: CUDA {}, {}", image.name, *image.cuda,
                     image.cudnn ? "cuDNN " + image.cudnn->str() : "no cuDNN");
}

}  // namespace

void write_projects(Page& page, const Report& report) {
  for (const Project& project : report.facts.projects) {
    page.gap();
    std::string heading = project.file;
    if (project.python && !project.packages.empty())
      heading += fmt::format(", with Python {}{}", *project.python,
                             project.python_assumed ? " (assumed)" : "");
    page.row("Project", heading);
    if (project.image) page.row("Image", image_text(*project.image));
    std::string label = "Assumed";
    for (const ProjectPackage& entry : project.packages) {
      if (entry.assumed)
        page.row(std::exchange(label, ""),
                 fmt::format("{} gives {}", entry.asked, entry.package.version));
    }
    for (const FrameworkOutlook& outlook : report.frameworks) {
      if (outlook.project == project.file)
        page.row(outlook.name, outlook_text(outlook, std::nullopt));
    }
  }
}

}  // namespace gpucheck
