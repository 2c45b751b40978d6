#include "binary/pe.hpp"

#include <gmock/gmock.h>

#include <cstring>

#include "binary/identify.hpp"
#include "model/library_names.hpp"
#include "support/findings.hpp"
#include "support/inspection.hpp"
#include "support/pe_builder.hpp"

namespace gpucheck::test {
namespace {

using namespace testing;

TEST(Pe, ReadsImportsDelayImportsAndExports) {
  const std::string bytes = build_pe({.needed = {"KERNEL32.dll"},
                                      .imports = {{"cublas64_12.dll", {"cublasCreate_v2"}}},
                                      .delay_loaded = {"nvcuda.dll"},
                                      .exports = {"a", "b", "z"},
                                      .linker_minor = 40});
  const binary::Image image = binary::parse_pe(bytes);
  EXPECT_EQ(image.library_defect(), std::nullopt);
  EXPECT_THAT(image.needed, ElementsAre("KERNEL32.dll", "cublas64_12.dll"));
  EXPECT_THAT(image.delay_loaded, ElementsAre("nvcuda.dll"));
  EXPECT_EQ(image.linker, v("14.40"));
  EXPECT_THAT(binary::imports(image), ElementsAre(FieldsAre("present", "KERNEL32.dll"),
                                                  FieldsAre("cublasCreate_v2", "cublas64_12.dll")));
  for (const char* name : {"a", "b", "present", "z"})
    EXPECT_TRUE(binary::pe_exports_name(image, name)) << name;
  for (const char* name : {"", "A", "c", "zz"})
    EXPECT_FALSE(binary::pe_exports_name(image, name)) << name;
}

TEST(Pe, EveryCutIntoTheLoadedPartIsADefect) {
  const std::string bytes = build_pe({.needed = {"a.dll"}});
  const std::string_view last = binary::parse_pe(bytes).segments.back().bytes;
  const auto loaded = static_cast<std::size_t>(last.data() - bytes.data()) + last.size();
  for (std::size_t size = 0; size <= bytes.size(); ++size) {
    EXPECT_EQ(binary::parse_pe(std::string_view(bytes).substr(0, size)).defect.has_value(),
              size < loaded)
        << size;
  }
}

TEST(Pe, AFileIsJudgedAsWhatItsNamePromises) {
  TempDir dir;
  const auto defect = [&](const std::string& name, const std::string& bytes) {
    return binary::identify_library(dir.write(name, bytes)).defect.value_or("");
  };
  EXPECT_EQ(defect("a.dll", build_elf({})), "is not a Windows binary");
  EXPECT_EQ(defect("liba.so.1", build_pe({})), "is not an ELF file");
  EXPECT_THAT(defect("b.DLL", build_pe({.is_32_bit = true})), HasSubstr("32-bit"));
}

TEST(Pe, GivesTrueVersions) {
  TempDir dir;
  const auto version = [&](const std::string& name, const PeSpec& spec) {
    return binary::identify_library(dir.write(name, build_pe(spec)))
        .version.value_or(Version())
        .str();
  };
  EXPECT_EQ(
      version("cublas64_11.dll", {.file_version = "6.14.11.11113",
                                  .description = "NVIDIA CUDA BLAS Library, Version 11.11.3 "}),
      "11.11.3");
  EXPECT_EQ(version("cudart64_110.dll", {}), "11");
  EXPECT_EQ(version("cudnn_ops64_9.dll", {.file_version = "9.10.2.21"}), "9.10.2");
  EXPECT_EQ(version("cudnn_graph64_9.dll", {}), "9.10.2");
  EXPECT_EQ(version("nvcuda.dll", {.file_version = "32.0.15.6009"}), "560.09");
  EXPECT_EQ(version("msvcp140.dll", {.file_version = "14.29.30139.0"}), "14.29.30139");
}

TEST(Pe, ACudnnWithoutPtxIsKnownByItsMachineCode) {
  std::string code = build_fatbin({"sm_80"});
  const std::string cubin("\177ELF\2\1\1\x33\7\0\0\0\0\0\0\0\2\0\xbe\0\x76", 21);  // 0x76 is 11.8.
  std::uint32_t header_size = 0;
  std::memcpy(&header_size, &code[20], sizeof header_size);
  code.replace(16 + header_size, cubin.size(), cubin);
  TempDir dir;
  const std::string ops =
      dir.write("cudnn_ops64_9.dll", build_pe({.sections = {{".nv_fatb", code}}}));
  EXPECT_EQ(binary::identify_library(ops).cuda, v("11"));
}

TEST(DllNames, FollowFromSonames) {
  for (const auto& [soname, dll] :
       std::map<std::string, std::string>{{"libcudart.so.10.2", "cudart64_102.dll"},
                                          {"libcudart.so.11.0", "cudart64_110.dll"},
                                          {"libcublasLt.so.12", "cublasLt64_12.dll"},
                                          {"libnvrtc.so.12", "nvrtc64_120_0.dll"},
                                          {"libnvrtc.so.11.2", "nvrtc64_112_0.dll"},
                                          {"libnvJitLink.so.13", "nvJitLink_130_0.dll"},
                                          {"libcudnn_ops.so.9", "cudnn_ops64_9.dll"}}) {
    EXPECT_EQ(dll_name(soname), dll);
    EXPECT_EQ(library_stem(dll), library_stem(soname));
  }
  EXPECT_EQ(dll_spelling("CUBLASLT64_12.DLL"), "cublasLt64_12.dll");
}

TEST(InspectPe, JudgesTheGpuCodeOfAProgramAndLeavesItsDllsToWindows) {
  TempDir dir;
  const auto program = [&](const std::string& target) {
    return dir.write("app.exe", build_pe({.needed = {"KERNEL32.dll", "cublas64_12.dll"},
                                          .sections = {{".nv_fatb", build_fatbin({target})}},
                                          .executable = true}));
  };
  EXPECT_THAT(problems(inspected(program("sm_80"))), ElementsAre("error:no-kernel-image"));
  const Report report = inspected(program("sm_90"));
  EXPECT_THAT(problems(report), IsEmpty());
  EXPECT_EQ(report.facts.binaries.at(0).cuda, v("12"));
  EXPECT_THAT(report.facts.unmeasured,
              Contains(Field(&Skipped::reason, StartsWith("cublas64_12.dll;"))));
}

TEST(InspectPe, JudgesTheDllsBesideAProgram) {
  TempDir dir;
  dir.write("app.exe",
            build_pe({.imports = {{"cudart64_12.dll", {"cudaNewCall"}}}, .executable = true}));
  dir.write("CUDART64_12.DLL", build_pe({}));
  EXPECT_THAT(finding_text(inspected(dir.path()), "library-missing"), HasSubstr("cudaNewCall"));
}

TEST(InspectPe, PassesOverTheDllsThatALinuxPackageCarries) {
  TempDir dir;
  dir.write("old.dll", build_pe({.sections = {{".nv_fatb", build_fatbin({"sm_35"})}}}));
  EXPECT_THAT(problems(inspected(dir.path())), ElementsAre("error:no-kernel-image"));
  write_elf(dir, "libnew.so", {.sections = {{".nv_fatbin", build_fatbin({"sm_90"})}}});
  EXPECT_THAT(problems(inspected(dir.path())), IsEmpty());
}

}  // namespace
}  // namespace gpucheck::test
