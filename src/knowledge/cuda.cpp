#include "knowledge/cuda.hpp"

#include <algorithm>

#include "knowledge/source.hpp"
#include "model/library_names.hpp"

namespace gpucheck {

GPUCHECK_JSON(CudaRelease, cuda, driver_branch, linux_driver, windows_driver, linux_floor,
              windows_floor, ptx_isa, max_gcc, max_clang, min_msc_ver, max_msc_ver,
              max_visual_studio, sonames, unverified)
GPUCHECK_JSON(DriverBranch, branch, cuda, ptx_isa)
GPUCHECK_JSON(Architecture, compute_capability, name, tegra, first_cuda, last_cuda,
              last_driver_branch, needs_open_kernel_module, cores_per_sm, unverified)
GPUCHECK_JSON(CudnnBuild, first, last, min_cuda, max_cuda, min_compute_capability,
              max_compute_capability, unverified)
GPUCHECK_JSON(CudaImage, cuda, cudnn, word, systems)
GPUCHECK_JSON(CudnnDefect, version, fixed_in, effect, borrows_from)
GPUCHECK_JSON(JetsonRelease, l4t, jetpack, cuda, cudnn)

namespace {

// NVIDIA numbers its branches in steps of 5 or 10, and Windows releases run on within the step.
constexpr int branch_step = 5;

template <class Row, class Key>
std::vector<Row> sorted_rows(const TableSource& source, const std::string& table, Key Row::*key) {
  auto rows = source.rows<Row>(table);
  std::ranges::stable_sort(rows, {}, key);
  return rows;
}

template <class Row>
const Row* row_with(const std::vector<Row>& rows, Version Row::*key, const Version& value) {
  const auto found = std::ranges::find(rows, value, key);
  return found == rows.end() ? nullptr : &*found;
}

}  // namespace

CudaTables read_cuda_tables(const TableSource& source) {
  return {.releases = sorted_rows(source, "cuda", &CudaRelease::cuda),
          .branches = sorted_rows(source, "drivers", &DriverBranch::branch),
          .architectures = sorted_rows(source, "architectures", &Architecture::compute_capability),
          .cudnn = sorted_rows(source, "cudnn", &CudnnBuild::first),
          .jetson = sorted_rows(source, "jetson", &JetsonRelease::l4t),
          .cudnn_defects = source.rows<CudnnDefect>("cudnn_defects"),
          .images = source.rows<CudaImage>("images")};
}

Version cuda_series(const Version& cuda) {
  return cuda.first(cuda.major() < first_major_with_minor_compatibility ? 2 : 1);
}

bool CudnnBuild::serves(const Version& cuda) const {
  const Version series = cuda_series(cuda);
  return !series.surely_older_than(min_cuda) && !max_cuda.surely_older_than(series);
}

bool CudnnBuild::runs_on(const Version& compute_capability) const {
  const bool forward_compatible = first.major() >= 9 && min_cuda.major() >= 12;
  return compute_capability >= min_compute_capability &&
         (forward_compatible || compute_capability.major() <=
                                    max_compute_capability.value_or(compute_capability).major());
}

bool CudnnBuild::supports(const Architecture& gpu) const {
  // A later minor of the newest listed architecture runs the same code.
  return runs_on(gpu.compute_capability) && !gpu.too_new_for(max_cuda) &&
         gpu.compute_capability.major() <=
             max_compute_capability.value_or(gpu.compute_capability).major();
}

const CudnnDefect* CudaTables::cudnn_defect(const std::optional<Version>& cudnn_version) const {
  const auto found = std::ranges::find_if(cudnn_defects, [&](const CudnnDefect& row) {
    return cudnn_version && cudnn_version->size() >= row.version.size() &&
           cudnn_version->agrees_with(row.version);
  });
  return found == cudnn_defects.end() ? nullptr : &*found;
}

const CudaRelease* CudaTables::release(const Version& cuda) const {
  return row_with(releases, &CudaRelease::cuda, cuda.first(2));
}

Version CudaTables::release_within(const Version& level) const {
  Version found = level;
  if (level.size() < 2 || level > releases.back().cuda) return found;
  for (const CudaRelease& row : releases) {
    if (row.cuda <= level && row.cuda.major() == level.major()) found = row.cuda;
  }
  return found;
}

std::optional<Version> CudaTables::ptx_of_level(const Version& level) const {
  if (const CudaRelease* row = release(level)) return row->ptx_isa;
  const DriverBranch* branch = row_with(branches, &DriverBranch::cuda, level.first(2));
  return branch != nullptr ? branch->ptx_isa : std::nullopt;
}

const Architecture* CudaTables::architecture(const Version& compute_capability) const {
  return row_with(architectures, &Architecture::compute_capability, compute_capability);
}

const JetsonRelease* CudaTables::jetson_release(const Version& l4t) const {
  return row_with(jetson, &JetsonRelease::l4t, l4t);
}

std::vector<CudnnBuild> CudaTables::cudnn_builds(const Version& cudnn_version) const {
  std::vector<CudnnBuild> builds;
  for (const CudnnBuild& build : cudnn) {
    if (!cudnn_version.surely_older_than(build.first) &&
        !build.last.surely_older_than(cudnn_version)) {
      builds.push_back(build);
    }
  }
  return builds;
}

const CudnnBuild* CudaTables::cudnn_dropping(const Version& cudnn_version, const Version& cuda,
                                             const Version& compute_capability) const {
  const CudnnBuild* latest = nullptr;
  for (const CudnnBuild& build : cudnn) {
    if (build.first <= cudnn_version && build.serves(cuda)) latest = &build;
  }
  return latest != nullptr && compute_capability < latest->min_compute_capability ? latest
                                                                                  : nullptr;
}

std::optional<Version> CudaTables::newest_cudnn(int major, const Version& cuda) const {
  std::optional<Version> newest;
  for (const CudnnBuild& build : cudnn) {
    if (build.last.major() == major && build.serves(cuda)) newest = build.last;
  }
  return newest;
}

const DriverBranch* CudaTables::branch_of(const Version& driver) const {
  if (driver.major() - branch_step >= branches.back().branch) return nullptr;
  const DriverBranch* found = nullptr;
  for (const DriverBranch& row : branches) {
    if (row.branch <= driver.major()) found = &row;
  }
  return found;
}

std::optional<Version> CudaTables::cuda_of_driver(const Version& driver) const {
  const DriverBranch* row = branch_of(driver);
  if (row == nullptr) return std::nullopt;
  return row->cuda;
}

std::optional<Version> CudaTables::minimum_driver(const Version& cuda, bool windows) const {
  const CudaRelease* row = release(cuda);
  // An unlisted minor of a known major has that major's floor.
  for (const CudaRelease& earlier : releases) {
    if (release(cuda) == nullptr && earlier.cuda.major() == cuda.major() && earlier.linux_floor) {
      row = &earlier;
    }
  }
  if (row == nullptr) return std::nullopt;
  if (const auto& floor = windows ? row->windows_floor : row->linux_floor) return floor;
  return (windows ? row->windows_driver : row->linux_driver).value_or(Version{row->driver_branch});
}

std::vector<Version> CudaTables::cuda_with_soname(std::string_view name,
                                                  std::string_view suffix) const {
  std::vector<Version> found;
  for (const CudaRelease& row : releases) {
    const auto soname = row.sonames.find(std::string(name));
    if (soname != row.sonames.end() && soname->second == suffix) found.push_back(row.cuda);
  }
  return found;
}

std::optional<Version> CudaTables::cuda_of_library(std::string_view soname) const {
  const auto number = Version::parse(library_suffix(soname));
  if (!number) return std::nullopt;
  std::vector<Version> found = cuda_with_soname(library_stem(soname), number->str());
  if (found.empty()) found = cuda_with_soname(library_stem(soname), number->first(1).str());
  if (found.empty()) return cuda_of_soname(soname);
  if (found.front().major() != found.back().major()) return std::nullopt;
  const bool whole_major = found.size() > 1 && found.front().minor() <= 1;
  return whole_major ? found.front().first(1) : found.front();
}

bool is_cuda_version(std::int64_t encoded) {
  return encoded >= 1000 && encoded < 100000 && encoded % 10 == 0;
}

Version decode_cuda_version(int encoded) { return {encoded / 1000, encoded % 1000 / 10}; }

Version decode_cudnn_version(int encoded) {
  const int per_major = encoded >= 90000 ? 10000 : 1000;
  return {encoded / per_major, encoded % per_major / 100, encoded % 100};
}

}  // namespace gpucheck
