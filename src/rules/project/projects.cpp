#include "rules/project/projects.hpp"

#include "base/strings.hpp"
#include "knowledge/support.hpp"
#include "rules/project/edits.hpp"
#include "rules/project/project_environment.hpp"

namespace gpucheck {
namespace {

const ProjectPackage* entry_about(const Diagnosis& fault, const Project& project,
                                  const Facts& environment) {
  if (fault.subject.kind != SubjectKind::package) return nullptr;
  const Framework* framework =
      find_by(environment.frameworks, fault.subject.name, &Framework::name);
  const std::string name =
      framework != nullptr ? framework->package.value_or("") : fault.subject.name;
  return entry_named(project, name);
}

bool has_like(const Findings& findings, const Diagnosis& fault) {
  return std::ranges::any_of(findings.found, [&](const Diagnosis& other) {
    return other.code == fault.code && other.subject == fault.subject;
  });
}

/// Tags of nvidia/cuda for the same system: the nearest CUDA first, and of equals the newest.
std::vector<ProjectImage> other_images(const ProjectImage& image, const CudaTables& tables) {
  std::vector<ProjectImage> images;
  for (const CudaImage& row : tables.images) {
    if (!includes(row.systems, image.system)) continue;
    const std::string flavour = image.flavour == "devel" ? "devel" : "runtime";
    images.push_back({fmt::format("{}:{}-{}-{}-{}",
                                  image.name.substr(0, image.name.find(":" + image.cuda->str())),
                                  row.cuda, row.word, flavour, image.system),
                      image.line, row.cuda, row.cudnn, flavour, image.system});
  }
  std::ranges::reverse(images);
  std::ranges::stable_sort(images, {}, [&](const ProjectImage& other) {
    return other.cuda->major() == image.cuda->major()
               ? std::abs(other.cuda->minor() - image.cuda->minor())
               : 100;
  });
  return images;
}

/// The first other image that ends this fault, and brings no new one.
std::optional<Rewriting> change_image(const Diagnosis& fault, const Findings& before,
                                      const Facts& machine, Project project, const Tables& tables) {
  if (!project.image || !project.image->cuda || project.image->flavour.empty()) return std::nullopt;
  const int major = project.image->cuda->major();
  for (const ProjectImage& image : other_images(*project.image, tables.cuda)) {
    // What needs the image's CUDA is not known, and an older major would not serve it.
    if (project.packages.empty() && image.cuda->major() < major) continue;
    project.image = image;
    const Findings after = judge_project(machine, project, tables).findings;
    const auto is_acceptable = [&](const Diagnosis& other) {
      return other.severity == Severity::info ||
             (other.subject != fault.subject && has_like(before, other));
    };
    if (std::ranges::all_of(after.found, is_acceptable)) return rewrite(image.line, image.name);
  }
  return std::nullopt;
}

Diagnosis in_project(Diagnosis fault, const ProjectVerdict& verdict, const Facts& machine,
                     const Project& project, const Tables& tables) {
  const ProjectPackage* entry = entry_about(fault, project, verdict.environment);
  std::vector<Rewriting> ways;
  if (auto image = change_image(fault, verdict.findings, machine, project, tables))
    ways.push_back(std::move(*image));
  for (const Steps& steps : fault.fix.alternatives) ways.push_back(rewrite(steps, project, entry));
  // A change to the project is the one that its author can make.
  std::stable_partition(ways.begin(), ways.end(),
                        [](const Rewriting& way) { return !way.edits.empty(); });
  fault.fix = {};
  for (const Rewriting& way : ways) fault.fix.otherwise(way.steps);
  if (!ways.empty()) fault.edits = ways.front().edits;

  const ProjectLine* line = entry != nullptr ? &entry->lines.front() : nullptr;
  if (line == nullptr && project.image) line = &project.image->line;
  fault.place = line != nullptr ? line->place : SourcePlace{project.file, 1};
  std::string where = fmt::format("{}:{}", fault.place->file, fault.place->line);
  if (entry != nullptr) {
    where += " asks for " + entry->asked;
    if (entry->assumed) where += ", taken as " + entry->package.version;
  } else if (project.image) {
    where += " starts from " + project.image->name;
  }
  fault.evidence.insert(fault.evidence.begin(), where);
  fault.in_project = true;
  return fault;
}

}  // namespace

std::vector<FrameworkOutlook> check_projects(const Facts& facts, const Tables& tables,
                                             Findings& findings) {
  std::vector<FrameworkOutlook> outlooks;
  for (const Project& project : facts.projects) {
    ProjectVerdict verdict = judge_project(facts, project, tables);
    for (const Diagnosis& fault : verdict.findings.found)
      findings.add(in_project(fault, verdict, facts, project, tables));
    append(findings.skipped, std::move(verdict.findings.skipped));
    for (FrameworkOutlook& outlook : verdict.outlooks) outlook.project = project.file;
    append(outlooks, std::move(verdict.outlooks));
  }
  if (outlooks.empty() || facts.source != Source::description) return outlooks;
  if (facts.devices.empty()) findings.skip("GPU", "none was stated; give --gpu or --here");
  if (!driver_cuda(facts, tables.cuda))
    findings.skip("driver", "none was stated; give --driver or --here");
  return outlooks;
}

}  // namespace gpucheck
