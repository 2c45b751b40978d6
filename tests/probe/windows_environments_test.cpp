#include <gmock/gmock.h>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "probe/frameworks.hpp"
#include "probe/libraries.hpp"
#include "probe/packages/extensions.hpp"
#include "support/findings.hpp"
#include "support/pe_builder.hpp"
#include "support/python_environment.hpp"

// Generated trees with the names, imports and versions of real Windows packages.
namespace gpucheck::test {
namespace {

using namespace testing;

class WindowsEnvironment : public Test {
 protected:
  WindowsEnvironment() {
    venv.set("ProgramFiles", files.path("Programs"));
    files.write("venv/pyvenv.cfg", "home = " + files.path("Python") + "\r\n");
    dll("Python/python.exe", {.executable = true});
  }

  std::string dll(const std::string& relative, const PeSpec& spec = {}) {
    return files.write(relative, build_pe(spec));
  }

  void toolkit(const std::string& release, const std::vector<std::string>& names) {
    const std::string prefix = "Programs/NVIDIA GPU Computing Toolkit/CUDA/v" + release;
    for (const std::string& name : names) {
      dll(fmt::format("{}/bin/{}", prefix, name),
          {.file_version = "6.14.11.1",
           .description = fmt::format("NVIDIA, Version {}.89 ", release)});
    }
    toolkits.push_back({.version = v(release), .path = files.path(prefix)});
    path.push_back(files.path(prefix + "/bin"));
  }

  std::string cudnn(const std::string& folder, const std::string& release, int cuda) {
    const bool nine = release.starts_with('9');
    const auto parts = words(nine ? "graph ops cnn adv" : "ops_infer cnn_infer");
    const std::string ending = nine ? "64_9.dll" : "64_8.dll";
    std::string names;
    for (const std::string& part : parts) {
      const std::string name = fmt::format("cudnn_{}{}", part, ending);
      names += name + '\0';
      dll(fmt::format("{}/{}", folder, name),
          {.file_version = release,
           .sections = {
               {".nv_fatb", build_fatbin({"compute_70"}, fmt::format("{}.0", cuda - 4))}}});
    }
    dll(folder + "/cudnn" + ending, {.file_version = release, .sections = {{".rdata", names}}});
    return files.path(folder);
  }

  void onnxruntime(const std::string& version, const std::vector<std::string>& needs,
                   const PeSpec& module = {}) {
    venv.add_package("onnxruntime-gpu", version);
    dll(FakeVenv::site("onnxruntime/capi/onnxruntime_pybind11_state.pyd"), module);
    dll(FakeVenv::site("onnxruntime/capi/onnxruntime_providers_cuda.dll"),
        {.needed = needs, .sections = {{".nv_fatb", build_fatbin({"sm_75"})}}});
  }

  void recent_onnxruntime(const PeSpec& module = {}) {
    toolkit("12.6", {"cudart64_12.dll", "cublas64_12.dll"});
    onnxruntime("1.22.0", {"cublas64_12.dll", "cudart64_12.dll", "cudnn64_9.dll"}, module);
  }

  void old_onnxruntime() {
    onnxruntime("1.8.1", {"cublas64_11.dll", "cudnn64_8.dll", "curand64_10.dll", "cufft64_10.dll",
                          "cudart64_110.dll", "KERNEL32.dll"});
  }

  void module_needing_cublas(const std::string& code = "") {
    dll(FakeVenv::site("fast/_C.pyd"), {.needed = {"cublas64_12.dll"}});
    files.write(FakeVenv::site("fast/__init__.py"), code);
    venv.add_package("fast", "1.0", "", "fast/_C.pyd,,\r\n");
  }

  Report report() {
    Facts facts = healthy_machine();
    facts.host = {.os = "windows", .architecture = "x86_64"};
    facts.host.environment["PATH"] = join(path, ";");
    facts.driver = {.version = v("581.15"), .cuda = v("13.0")};
    facts.driver.init_result = facts.driver.nvml_result = 0;
    facts.driver.libcuda_found = true;
    facts.devices = {
        {.name = "NVIDIA GeForce RTX 2070", .compute_capability = v("7.5"), .index = 0}};
    facts.toolkits = toolkits;
    facts.python = {.executable = files.path("venv/Scripts/python.exe"),
                    .prefix = files.path("venv"),
                    .version = v(python),
                    .kind = "venv",
                    .site_directories = {folder_of(files.path(FakeVenv::site("x")))}};
    facts.libraries = find_libraries({"cudart", "cublas", "cudnn"}, library_directories(facts),
                                     binary::search_environment_of(facts));
    probe_frameworks(facts, built_in_tables());
    probe_extensions(facts, read_installed(*facts.python), built_in_tables());
    return judge(facts);
  }

  static std::string first_on_path(const std::string& folder) {
    return fmt::format("$env:PATH = \"{};\" + $env:PATH", with_backslashes(folder));
  }

  FakeVenv venv;
  TempDir& files = venv.files;
  std::string python = "3.11";
  std::vector<std::string> path;
  std::vector<Toolkit> toolkits;
};

TEST_F(WindowsEnvironment, ACudnnThatCallsItself650IsKnownByItsName) {
  toolkit("11.0", {"cudart64_110.dll", "cublas64_11.dll", "curand64_10.dll", "cufft64_10.dll"});
  dll("cudnn/cudnn64_8.dll", {.file_version = "6.14.11.6050",
                              .description = "CUDNN Library, Version 6.5.0",
                              .sections = {{".rdata", "cudnn_ops_infer64_8.dll"}}});
  path.push_back(files.path("cudnn"));
  old_onnxruntime();
  EXPECT_THAT(finding_text(report(), "library-missing"), HasSubstr("cudnn_ops_infer64_8.dll"));
}

TEST_F(WindowsEnvironment, ASpaceBesideAFolderOnPathIsNamed) {
  recent_onnxruntime();
  path.push_back(cudnn("cudnn9", "9.1.0", 12) + " ");
  EXPECT_THAT(finding_text(report(), "library-unreachable"), HasSubstr("with a space beside it"));
}

TEST_F(WindowsEnvironment, OnnxRuntime181BesideCuda102) {
  python = "3.8";
  toolkit("10.2", {"cudart64_102.dll", "cublas64_10.dll", "cublasLt64_10.dll", "cufft64_10.dll",
                   "curand64_10.dll"});
  dll("Programs/NVIDIA GPU Computing Toolkit/CUDA/v10.2/bin/cudnn64_7.dll",
      {.file_version = "7.6.5"});
  old_onnxruntime();
  const Report broken = report();
  EXPECT_THAT(problems(broken), ElementsAre("error:framework-cuda-mismatch"));
  EXPECT_THAT(
      finding_text(broken, "framework-cuda-mismatch"),
      AllOf(
          HasSubstr("onnxruntime-gpu 1.8.1 needs CUDA 11 and cuDNN 8, but CUDA 10.2 is installed"),
          HasSubstr("not installed: cublas64_11.dll, cudnn64_8.dll, cudart64_110.dll"),
          HasSubstr("upgrade to CUDA 11 and cuDNN 8"),
          HasSubstr("keep CUDA 10.2 and use ONNX Runtime 1.5-1.6")));
  EXPECT_EQ(broken.frameworks.at(0).uses_gpu, false);

  toolkit("11.0", {"cudart64_110.dll", "cublas64_11.dll"});
  path.insert(path.begin(), cudnn("cudnn/bin", "8.0.5", 11));
  EXPECT_THAT(problems(report()), IsEmpty());
  EXPECT_EQ(report().frameworks.at(0).uses_gpu, true);
}

TEST_F(WindowsEnvironment, CudnnsInstallerPutsTheFolderAboveOnPath) {
  recent_onnxruntime();
  cudnn("Programs/NVIDIA/CUDNN/v9.5/bin/13.0", "9.5.1", 13);
  const std::string right = cudnn("Programs/NVIDIA/CUDNN/v9.5/bin/12.6", "9.5.1", 12);
  path.push_back(folder_of(right));
  const Report broken = report();
  EXPECT_THAT(problems(broken), ElementsAre("error:library-unreachable"));
  EXPECT_THAT(
      finding_text(broken, "library-unreachable"),
      AllOf(HasSubstr("cudnn64_9.dll is needed by onnxruntime_providers_cuda.dll; found " + right),
            HasSubstr("but not the folder within it"), HasSubstr(first_on_path(right))));
  path.push_back(right);
  EXPECT_THAT(problems(report()), IsEmpty());
}

TEST_F(WindowsEnvironment, AWrongDllEarlierOnPathIsOutranked) {
  recent_onnxruntime();
  const std::string right = cudnn("right", "9.5.1", 12);
  append(path, {cudnn("wrong", "9.5.1", 11), right});
  EXPECT_THAT(problems(report()), ElementsAre("error:cudnn-cuda-mismatch"));
  EXPECT_THAT(finding(report(), "cudnn-cuda-mismatch").fix, ElementsAre(first_on_path(right)));
}

TEST_F(WindowsEnvironment, PathCannotOutrankADllBesidePython) {
  recent_onnxruntime();
  cudnn("Python", "9.5.1", 11);
  dll("Python/cudnn64_9.dll", {.file_version = "9.5.1"});
  path.push_back(cudnn("right", "9.5.1", 12));
  EXPECT_THAT(finding(report(), "cudnn-cuda-mismatch").fix,
              ElementsAre(HasSubstr("PATH cannot outrank")));
}

TEST_F(WindowsEnvironment, SomeReleasesOfCudnn8NeedZlibwapi) {
  toolkit("11.8", {"cudart64_110.dll", "cublas64_11.dll", "cufft64_10.dll", "curand64_10.dll"});
  python = "3.8";
  old_onnxruntime();
  path.push_back(cudnn("cudnn", "8.9.5", 11));
  EXPECT_THAT(problems(report()), IsEmpty());
  cudnn("cudnn", "8.6.0", 11);
  EXPECT_THAT(problems(report()), ElementsAre("error:library-missing"));
  EXPECT_THAT(finding_text(report(), "library-missing"), HasSubstr("put the 64-bit zlibwapi.dll"));
  dll("cudnn/zlibwapi.dll");
  EXPECT_THAT(problems(report()), IsEmpty());
}

TEST_F(WindowsEnvironment, AnOldMsvcp140IsAWarning) {
  recent_onnxruntime({.imports = {{"MSVCP140.dll", {"_Mtx_lock"}}}, .linker_minor = 40});
  path.push_back(cudnn("cudnn", "9.5.1", 12));
  dll("Python/msvcp140.dll", {.exports = {"_Mtx_lock"}, .file_version = "14.40.33810"});
  EXPECT_THAT(problems(report()), IsEmpty());
  dll("Python/msvcp140.dll", {.exports = {"_Mtx_lock"}, .file_version = "14.29.30139"});
  EXPECT_THAT(problems(report()), ElementsAre("warning:library-shadowed"));
  EXPECT_THAT(finding_text(report(), "library-shadowed"), HasSubstr("winget install"));
  EXPECT_EQ(report().frameworks.at(0).uses_gpu, std::nullopt);
}

TEST_F(WindowsEnvironment, AModuleIgnoresPathFromPython38) {
  toolkit("12.6", {"cublas64_12.dll"});
  module_needing_cublas();
  EXPECT_THAT(problems(report()), ElementsAre("error:library-unreachable"));
  EXPECT_THAT(finding(report(), "library-unreachable").fix,
              ElementsAre(HasSubstr("os.add_dll_directory(r\"")));
  python = "3.7";
  EXPECT_THAT(problems(report()), IsEmpty());
  python = "3.8";
  module_needing_cublas("os.add_dll_directory(folder)");
  EXPECT_THAT(problems(report()), IsEmpty());
}

TEST_F(WindowsEnvironment, OneChangeOfPathReachesWhatTheCopyNeedsToo) {
  toolkit("12.6", {"cudart64_12.dll"});
  onnxruntime("1.20.0", {"cudart64_12.dll", "cusparse64_12.dll"});
  path.push_back(cudnn("cudnn", "9.5.1", 12));
  dll(FakeVenv::site("nvidia/cusparse/bin/cusparse64_12.dll"), {.needed = {"nvJitLink_120_0.dll"}});
  dll(FakeVenv::site("nvidia/nvjitlink/bin/nvJitLink_120_0.dll"));
  EXPECT_THAT(finding(report(), "library-unreachable").fix,
              ElementsAre(AllOf(HasSubstr("cusparse\\bin;"), HasSubstr("nvjitlink\\bin;"))));
}

TEST_F(WindowsEnvironment, WhatIsDelayLoadedIsOnlyAWarning) {
  recent_onnxruntime({.delay_loaded = {"cusolver64_11.dll", "optional.dll"}});
  path.push_back(cudnn("cudnn", "9.5.1", 12));
  EXPECT_THAT(problems(report()), ElementsAre("warning:library-missing"));
}

TEST_F(WindowsEnvironment, TorchUsesItsOwnDllsWhateverIsOnPath) {
  venv.add_package("torch", "2.8.0+cu128");
  files.write(FakeVenv::site("torch/version.py"), "__version__ = '2.8.0+cu128'\ncuda = '12.8'\n");
  dll(FakeVenv::site("torch/_C.cp311-win_amd64.pyd"), {.needed = {"torch_cuda.dll"}});
  dll(FakeVenv::site("torch/lib/torch_cuda.dll"),
      {.needed = {"cudnn64_9.dll", "cudart64_12.dll"},
       .sections = {{".nv_fatb", build_fatbin({"sm_75"})}}});
  cudnn(FakeVenv::site("torch/lib"), "9.10.2", 12);
  path.push_back(cudnn("old", "9.1.0", 11));
  EXPECT_THAT(problems(report()), ElementsAre("error:library-missing"));
  EXPECT_THAT(finding_text(report(), "library-missing"), HasSubstr("--force-reinstall"));
  dll(FakeVenv::site("torch/lib/cudart64_12.dll"));
  EXPECT_THAT(problems(report()), IsEmpty());
  EXPECT_EQ(report().frameworks.at(0).cudnn, v("9.10.2"));
}

TEST_F(WindowsEnvironment, TensorFlowStatesItsCudaAsADllName) {
  python = "3.9";
  venv.add_package("tensorflow", "2.10.1");
  files.write(FakeVenv::site("tensorflow/python/platform/build_info.py"),
              "OrderedDict([('cuda_version', '64_112'), ('cudnn_version', '64_8')])");
  dll(FakeVenv::site("tensorflow/python/_pywrap_tensorflow_internal.pyd"));
  toolkit("12.6", {"cudart64_12.dll"});
  EXPECT_THAT(problems(report()), ElementsAre("error:framework-cuda-mismatch"));
  EXPECT_EQ(report().facts.frameworks.at(0).built_cuda, v("11.2"));
}

}  // namespace
}  // namespace gpucheck::test
