#include <gmock/gmock.h>

#include "base/strings.hpp"
#include "input/framework_spec.hpp"
#include "knowledge/builds.hpp"
#include "knowledge/packages.hpp"
#include "support/findings.hpp"

namespace gpucheck::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

struct Stated {
  std::vector<std::string> frameworks;
  std::string os, gpu, driver, cuda, cudnn;
};

Facts stated_machine(const Stated& stated) {
  Facts facts;
  if (!stated.os.empty()) facts.host.os = stated.os;
  if (!stated.gpu.empty()) facts.devices = {{.compute_capability = v(stated.gpu)}};
  if (!stated.driver.empty()) facts.driver.version = v(stated.driver);
  if (!stated.cuda.empty()) facts.toolkits = {{.version = v(stated.cuda), .active = true}};
  if (!stated.cudnn.empty())
    facts.libraries = {{.name = "cudnn", .version = v(stated.cudnn), .loads = true}};
  describe_frameworks(facts, stated.frameworks, built_in_tables().frameworks);
  return facts;
}

Facts pasted(std::vector<Package> packages) {
  Facts facts{.source = Source::paste};
  facts.frameworks = frameworks_among(packages, built_in_tables().frameworks);
  facts.python = {.packages = std::move(packages)};
  return facts;
}

std::string text_of(const Stated& stated, std::string_view code) {
  return finding_text(judge(stated_machine(stated)), code);
}

TEST(StatedFrameworks, HealthySetUpsGetNoFinding) {
  for (const Stated& stated : std::vector<Stated>{
           {.frameworks = {"torch+cu129"}, .gpu = "8.0", .driver = "535.104.05"},
           {.frameworks = {"torch=1.9.0+cu111"},
           .gpu = "7.5",
           .driver = "460.91.03",
           .cuda = "11.2"},
           {.frameworks = {"torch=2.8.0+cu128"}, .gpu = "8.9", .cuda = "12.1", .cudnn = "8.9"},
           {.frameworks = {"torch=2.4.0+cu118"}, .gpu = "7.0", .cuda = "11.8", .cudnn = "9.12"},
           {.frameworks = {"tensorflow=2.17"}, .gpu = "8.9", .cuda = "12.8", .cudnn = "8.9"},
           {.frameworks = {"tensorflow[and-cuda]=2.18"}, .gpu = "8.9", .cuda = "13.0"},
           {.frameworks = {"tensorflow=2.10"}, .os = "windows", .cuda = "11.8", .cudnn = "8.6"},
           {.frameworks = {"onnxruntime-gpu=1.17+cuda12", "tensorrt=8.6"}, .cuda = "12.3"},
           {.frameworks = {"onnxruntime-gpu=1.23.2"},
           .gpu = "12.0",
           .cuda = "12.8",
           .cudnn = "9.8"},
           {.frameworks = {"onnxruntime-gpu=1.19.2"}},
           {.frameworks = {"mxnet-cu112"}, .cuda = "11.8"},
           {.frameworks = {"cupy-cuda11x"}, .gpu = "8.6", .cuda = "11.7"},
           {.frameworks = {"jax[cuda12]=0.6.0"}, .gpu = "9.0", .cudnn = "9.5"}}) {
    EXPECT_THAT(problems(stated_machine(stated)), IsEmpty()) << stated.frameworks[0];
  }
}

TEST(StatedFrameworks, EachFaultGetsItsOneCode) {
  const std::vector<std::pair<Stated, std::string>> cases{
      {{.frameworks = {"torch+cu130"}, .gpu = "8.0", .driver = "535.104.05"},
       "error:driver-too-old"},
      {{.frameworks = {"torch=2.6.0"}, .gpu = "12.0"}, "error:no-kernel-image"},
      {{.frameworks = {"torch=2.9.1+cu128"}, .gpu = "11.0"}, "error:no-kernel-image"},
      {{.frameworks = {"torch=2.7.0+cu128"}, .gpu = "6.1"}, "warning:no-kernel-image"},
      {{.frameworks = {"onnxruntime-gpu=1.23"}, .gpu = "12.0"}, "error:no-kernel-image"},
      {{.frameworks = {"tensorrt=8.4.1.5"}, .gpu = "8.9"}, "error:no-kernel-image"},
      {{.frameworks = {"tensorrt=10.0.1"}, .gpu = "6.1"}, "error:no-kernel-image"},
      {{.frameworks = {"jax[cuda13]"}, .gpu = "7.0"}, "error:no-kernel-image"},
      {{.frameworks = {"onnxruntime-gpu=1.16"}, .cuda = "12.1"}, "error:framework-cuda-mismatch"},
      {{.frameworks = {"onnxruntime-gpu=1.26"}, .cuda = "12.4"}, "warning:framework-cuda-mismatch"},
      {{.frameworks = {"mxnet-cu112"}, .cuda = "11.1"}, "error:framework-cuda-mismatch"},
      {{.frameworks = {"mxnet-cu101"}, .cuda = "10.2"}, "error:framework-cuda-mismatch"},
      {{.frameworks = {"tensorflow=2.4"}, .cuda = "11.2"}, "error:framework-cuda-mismatch"},
      {{.frameworks = {"onnxruntime-gpu=1.17.1+cuda12"}, .cudnn = "9"},
       "error:framework-cudnn-mismatch"},
      {{.frameworks = {"jax[cuda12-local]=0.6.0"}, .cudnn = "9.5.1"},
       "error:framework-cudnn-mismatch"},
      {{.frameworks = {"torch=2.12.1+cu130"}, .cudnn = "9.23"}, "error:cudnn-mixed"},
      {{.frameworks = {"torch=2.4.0+cpu"}, .gpu = "8.6"}, "warning:framework-cpu-only"},
      {{.frameworks = {"torch=2.4.0"}, .os = "windows"}, "warning:framework-cpu-only"},
      {{.frameworks = {"onnxruntime"}}, "warning:framework-cpu-only"},
      {{.frameworks = {"onnxruntime", "onnxruntime-gpu=1.22.0"}},
       "error:framework-package-conflict"},
      {{.frameworks = {"tensorflow=2.12.0"}, .os = "windows"}, "error:framework-os-unsupported"},
      {{.frameworks = {"jax[cuda12]"}, .os = "windows"}, "error:framework-os-unsupported"},
      {{.frameworks = {"torch+cu113"}, .cuda = "12.2"}, "warning:toolkit-framework-mismatch"},
      {{.frameworks = {"cupy-cuda12x=13.4.1", "nvidia-cuda-nvrtc-cu12=12.6.77"}, .gpu = "12.0"},
       "error:toolkit-gpu-unsupported"}};
  for (const auto& [stated, code] : cases) {
    EXPECT_THAT(problems(stated_machine(stated)), ElementsAre(code)) << stated.frameworks[0];
  }
}

TEST(StatedFrameworks, AMismatchOffersBothWaysOut) {
  EXPECT_THAT(text_of({.frameworks = {"onnxruntime-gpu=1.8.1"},
                       .os = "windows",
                       .cuda = "10.2",
                       .cudnn = "7.6.5"},
                      "framework-cuda-mismatch"),
              AllOf(HasSubstr("upgrade to CUDA 11 and cuDNN 8"),
                    HasSubstr("ONNX Runtime 1.5-1.6 with cuDNN 8.0"),
                    HasSubstr("install ONNX Runtime 1.5-1.6 for CUDA 10.2 by hand")));
  EXPECT_THAT(
      text_of({.frameworks = {"tensorflow=2.18"}, .gpu = "8.9", .cuda = "12.8", .cudnn = "8.9"},
              "framework-cudnn-mismatch"),
      AllOf(HasSubstr("needs cuDNN 9.3"), HasSubstr("'tensorflow==2.17.*'")));
}

TEST(StatedFrameworks, AFixKeepsTheReleaseWhereItCan) {
  EXPECT_THAT(text_of({.frameworks = {"torch=2.8.0+cu128", "torchvision"}, .gpu = "6.1"},
                      "no-kernel-image"),
              HasSubstr("pip install --force-reinstall torch==2.8.0 torchvision --index-url "
                        "https://download.pytorch.org/whl/cu126"));
  EXPECT_THAT(text_of({.frameworks = {"torch=2.6.0"}, .gpu = "12.0", .driver = "570.86"},
                      "no-kernel-image"),
              HasSubstr("/cu128"));
}

TEST(StatedFrameworks, EverySuggestedBuildPassesTheRules) {
  const Tables& tables = built_in_tables();
  for (const char* gpu : {"3.7", "6.1", "7.0", "8.9", "10.0", "12.0"}) {
    for (const char* driver : {"470.82.01", "570.86", "580.65.06"}) {
      const Facts machine = stated_machine({.gpu = gpu, .driver = driver});
      for (const FrameworkKind& kind : tables.frameworks.kinds) {
        const auto builds = suitable_builds(machine, tables, kind.name);
        if (builds.empty()) continue;
        const std::string spec =
            builds[0]->package + "=" + builds[0]->last.str() + "+" + builds[0]->tag;
        auto found = problems(stated_machine({.frameworks = {spec}, .gpu = gpu, .driver = driver}));
        // The command holds cuDNN back beside the build, which its name alone cannot say.
        if (builds[0]->cudnn_floats) std::erase(found, "warning:cudnn-gpu-unsupported");
        EXPECT_EQ(found, problems(machine)) << spec << " " << gpu << " " << driver;
      }
    }
  }
}

TEST(StatedFrameworks, ACudaOlderThanTheGpuHoldsNoCodeForIt) {
  for (const char* spec : {"torch=2.7.0+cu126", "torch=2.6.0+cu124", "torch=2.6.0+cu126"}) {
    EXPECT_THAT(problems(stated_machine({.frameworks = {spec}, .gpu = "12.0"})),
                ElementsAre("error:no-kernel-image"))
        << spec;
  }
}

TEST(StatedFrameworks, ADisplayCardDoesNotFailTheMachine) {
  Facts facts = stated_machine({.frameworks = {"torch=2.4.0+cu121"}, .gpu = "3.5"});
  EXPECT_THAT(problems(facts), ElementsAre("error:no-kernel-image"));
  facts.devices.push_back({.compute_capability = v("8.6")});
  EXPECT_THAT(problems(facts), ElementsAre("warning:no-kernel-image"));
  EXPECT_THAT(finding_text(judge(facts), "no-kernel-image"),
              AllOf(HasSubstr("CUDA_VISIBLE_DEVICES"), Not(HasSubstr("from source"))));
  facts.devices.back().uuid = "GPU-1234";
  EXPECT_THAT(finding(judge(facts), "no-kernel-image").fix,
              Contains("export CUDA_VISIBLE_DEVICES=GPU-1234"));
  facts.messages = {"Found GPU1 GeForce GT 710 which is of cuda capability 3.5."};
  EXPECT_THAT(problems(facts), ElementsAre("warning:no-kernel-image"));
  facts.messages = {"no kernel image is available for execution on the device"};
  EXPECT_THAT(problems(facts), ElementsAre("error:no-kernel-image"));
}

TEST(StatedFrameworks, TorchLendsItsCudaToOnnxRuntime) {
  Stated stated{.frameworks = {"torch=2.5.1+cu124", "onnxruntime-gpu=1.21.0"},
                .os = "windows",
                .gpu = "8.6",
                .cuda = "11.8"};
  EXPECT_THAT(problems(stated_machine(stated)),
              ElementsAre("warning:toolkit-framework-mismatch", "warning:library-unreachable"));
  EXPECT_THAT(text_of(stated, "library-unreachable"), HasSubstr("import torch"));
  stated.frameworks[0] = "torch=2.5.1+cu118";
  EXPECT_THAT(problems(stated_machine(stated)), ElementsAre("error:framework-cuda-mismatch"));
}

TEST(StatedFrameworks, PtxThatDriversRejectIsAWarningAndIsNotSuggested) {
  const Facts facts = stated_machine({.frameworks = {"tensorflow=2.20.0"}, .gpu = "12.0"});
  EXPECT_THAT(problems(facts), ElementsAre("warning:no-kernel-image"));
  EXPECT_THAT(suitable_builds(facts, built_in_tables(), "tensorflow"), IsEmpty());
  EXPECT_THAT(problems(stated_machine({.frameworks = {"tensorflow=2.20.0"}, .gpu = "10.0"})),
              IsEmpty());
}

TEST(StatedFrameworks, AReleasePastTheTablesIsSkippedNotFailed) {
  const Report report =
      judge(stated_machine({.frameworks = {"onnxruntime-gpu=7.0"}, .cuda = "12.4"}));
  EXPECT_THAT(problems(report), IsEmpty());
  EXPECT_THAT(report.skipped, Contains(Field(&Skipped::reason, HasSubstr("newer than I know"))));
  EXPECT_FALSE(report.frameworks.at(0).uses_gpu.has_value());
}

TEST(PastedFrameworks, OnnxRuntimeWithOnlyWheelsMustPreloadThem) {
  Facts facts = pasted({{"onnxruntime-gpu", "1.21.0"},
                        {"nvidia-cuda-runtime-cu12", "12.8.90"},
                        {"nvidia-cudnn-cu12", "9.8.0.87"}});
  EXPECT_THAT(problems(facts), ElementsAre("warning:library-unreachable"));
  EXPECT_THAT(finding(judge(facts), "library-unreachable").fix,
              ElementsAre(HasSubstr("onnxruntime.preload_dlls()")));
  facts.toolkits = {{.version = v("12.4")}};
  facts.libraries = {{.name = "cudnn", .version = v("9.1")}};
  EXPECT_THAT(problems(facts), IsEmpty());
}

TEST(PastedFrameworks, AnOlderOnnxRuntimeBorrowsFromTorch) {
  const Facts facts = pasted(
      {{"onnxruntime-gpu", "1.19.2"}, {"torch", "2.5.1"}, {"nvidia-cudnn-cu12", "9.1.0.70"}});
  EXPECT_THAT(finding_text(judge(facts), "library-unreachable"),
              AllOf(HasSubstr("import torch"), Not(HasSubstr("preload_dlls"))));
}

TEST(PastedFrameworks, AreJudgedByTheirWheels) {
  const auto with = [](Package first, Package second, Package third = {"numpy", "2"}) {
    return problems(pasted({std::move(first), std::move(second), std::move(third)}));
  };
  EXPECT_THAT(with({"torch", "2.8.0"}, {"nvidia-cudnn-cu12", "9.1.0.70"}),
              ElementsAre("error:framework-cudnn-mismatch"));
  EXPECT_THAT(with({"torch", "2.8.0"}, {"nvidia-cudnn-cu12", "9.12.0.46"}), IsEmpty());
  EXPECT_THAT(with({"torch", "2.8.0"}, {"nvidia-cudnn-cu12", "9.10.2.21"},
                   {"nvidia-cudnn-cu13", "9.13.0.50"}),
              ElementsAre("warning:framework-package-conflict"));
  EXPECT_THAT(with({"torch", "2.8.0"}, {"nvidia-cudnn-cu12", "9.10.2.21"},
                   {"nvidia-cudnn-cu11", "8.7.0.84"}),
              IsEmpty());
  EXPECT_THAT(with({"torch", "2.5.1+cu124"}, {"torchvision", "0.20.1+cu118"}),
              ElementsAre("warning:framework-package-conflict"));
  EXPECT_THAT(with({"jaxlib", "0.6.2"}, {"jax-cuda12-plugin", "0.6.0"}),
              ElementsAre("error:framework-package-conflict"));
  EXPECT_THAT(with({"cupy-cuda11x", "13.6.0"}, {"cupy-cuda12x", "13.6.0"}),
              ElementsAre("error:framework-package-conflict"));
  EXPECT_THAT(with({"tensorrt", "10.8.0.43"}, {"tensorrt-cu12", "10.8.0.43"},
                   {"tensorrt-cu12-libs", "10.8.0.43"}),
              IsEmpty());
  // The system may hold a cuDNN 8 that the list does not show.
  EXPECT_THAT(with({"onnxruntime-gpu", "1.16.3"}, {"nvidia-cudnn-cu12", "9.1.0.70"}),
              ElementsAre("warning:framework-cudnn-mismatch"));
}

TEST(PastedFrameworks, ACudnnOnTheLibraryPathOutranksTheBundledOne) {
  Facts facts = pasted({{"torch", "2.4.0+cu121"}});
  facts.libraries = {{.name = "cudnn", .version = v("9.0.0"), .path = "/opt/cudnn/libcudnn.so.9"}};
  EXPECT_THAT(problems(facts), IsEmpty());
  facts.host.environment["LD_LIBRARY_PATH"] = "/opt/cudnn";
  EXPECT_THAT(finding(judge(facts), "framework-cudnn-mismatch").fix,
              ElementsAre("unset LD_LIBRARY_PATH"));
}

TEST(PastedFrameworks, AreNotSaidToWorkBesideAnErrorMessage) {
  Facts facts = pasted({{"torch", "2.8.0+cu128"}});
  facts.devices = {{.compute_capability = v("8.9")}};
  EXPECT_EQ(judge(facts).frameworks.at(0).uses_gpu, true);
  facts.messages = {"Is CUDA available: False"};
  EXPECT_FALSE(judge(facts).frameworks.at(0).uses_gpu.has_value());
}

TEST(BuildSettings, NameEachGpuOrWhatAnOlderToolkitKnows) {
  Facts facts = stated_machine({.gpu = "8.9"});
  facts.devices.push_back({.compute_capability = v("7.5")});
  const auto value = [](const char* text) { return Field(&BuildSetting::value, text); };
  EXPECT_THAT(judge(facts).build_settings, ElementsAre(value("75;89"), value("7.5;8.9"),
                                                       value("7.5,8.9"), value("sm_75,sm_89")));
  EXPECT_THAT(judge(stated_machine({.gpu = "8.9", .cuda = "11.7"})).build_settings,
              Contains(value("8.6+PTX")));
}

TEST(StatedFrameworks, TodaysReleasesAreJudged) {
  EXPECT_THAT(problems(stated_machine(
                  {.frameworks = {"torch=2.16.0"}, .gpu = "8.6", .driver = "570.133.07"})),
              ElementsAre("error:driver-too-old"));
  EXPECT_THAT(problems(stated_machine({.frameworks = {"tensorflow=2.22.0"}, .gpu = "12.0"})),
              ElementsAre("warning:no-kernel-image"));
  EXPECT_THAT(problems(stated_machine({.frameworks = {"ctranslate2=4.9.4"}, .cuda = "11.8"})),
              ElementsAre("error:framework-cuda-mismatch"));
  EXPECT_THAT(
      problems(stated_machine({.frameworks = {"jax[cuda12-local]=0.12.1"}, .cudnn = "9.8"})),
      ElementsAre("error:framework-cudnn-mismatch"));
  EXPECT_THAT(problems(stated_machine({.gpu = "6.1", .cuda = "12.6", .cudnn = "9.29"})),
              ElementsAre("error:cudnn-gpu-unsupported"));
}

TEST(PastTheTables, ANeededDriverStaysNeeded) {
  Stated stated{.frameworks = {"torch=2.99.0"}, .gpu = "8.6", .driver = "570.133.07"};
  EXPECT_THAT(problems(stated_machine(stated)), ElementsAre("error:driver-too-old"));
  EXPECT_THAT(text_of(stated, "driver-too-old"), HasSubstr("the newest that I know"));
  stated.driver = "580.65.06";
  EXPECT_THAT(problems(stated_machine(stated)), IsEmpty());
  EXPECT_FALSE(judge(stated_machine(stated)).frameworks.at(0).uses_gpu.has_value());
  // A build that names its CUDA is judged by that.
  EXPECT_THAT(problems(stated_machine(
                  {.frameworks = {"torch=2.99.0+cu126"}, .gpu = "6.1", .driver = "570.133.07"})),
              IsEmpty());
}

TEST(PastTheTables, ADroppedGpuStaysDropped) {
  for (const char* spec : {"torch=2.99.0", "torch=2.99.0+cu128", "tensorrt-cu12=99.0"}) {
    EXPECT_THAT(problems(stated_machine({.frameworks = {spec}, .gpu = "7.0"})),
                ElementsAre("error:no-kernel-image"))
        << spec;
    // Whether a newer GPU has gained code is not known.
    EXPECT_THAT(problems(stated_machine({.frameworks = {spec}, .gpu = "12.0"})), IsEmpty()) << spec;
  }
  EXPECT_THAT(problems(stated_machine({.gpu = "6.1", .cuda = "12.6", .cudnn = "9.99"})),
              ElementsAre("error:cudnn-gpu-unsupported"));
  EXPECT_THAT(problems(stated_machine({.gpu = "7.5", .cuda = "12.6", .cudnn = "9.99"})), IsEmpty());
}

std::string commands_for(Facts facts, const char* python = nullptr) {
  if (python != nullptr) facts.python->version = v(python);
  std::string text;
  for (const Finding& found : judge(facts).findings) text += join(found.fix, "\n") + "\n";
  return text;
}

TEST(FrameworksCudnn, OneThatHasDroppedTheGpuIsAnError) {
  Facts facts = pasted({{"jax", "0.10.2"},
                        {"jaxlib", "0.10.2"},
                        {"jax-cuda12-plugin", "0.10.2"},
                        {"nvidia-cuda-runtime-cu12", "12.9.79"},
                        {"nvidia-cudnn-cu12", "9.20.0.48"}});
  facts.devices = {{.compute_capability = v("6.1")}};
  EXPECT_THAT(problems(facts), ElementsAre("error:cudnn-gpu-unsupported"));
  EXPECT_EQ(commands_for(facts), "pip install 'nvidia-cudnn-cu12>=9.8,<9.11'\n");
  facts.devices = {{.compute_capability = v("7.5")}};
  EXPECT_THAT(problems(facts), IsEmpty());
  facts.devices = {{.compute_capability = v("6.1")}};
  facts.python->packages.back().version = "9.10.2.21";
  EXPECT_THAT(problems(facts), IsEmpty());
}

TEST(FrameworksCudnn, ExtrasThatTakeTheNewestAreHeldBackOnlyForOldGpus) {
  for (const char* spec : {"jax[cuda13]=0.8.0", "onnxruntime-gpu=1.29.0", "tensorflow-cpu"}) {
    EXPECT_THAT(commands_for(stated_machine({.frameworks = {spec}, .gpu = "7.0", .driver = "570"})),
                HasSubstr("'nvidia-cudnn-cu12<9.11'"))
        << spec;
    EXPECT_THAT(commands_for(stated_machine({.frameworks = {spec}, .gpu = "7.5", .driver = "570"})),
                AllOf(HasSubstr("pip install"), Not(HasSubstr("nvidia-cudnn"))))
        << spec;
  }
  EXPECT_THAT(problems(stated_machine({.frameworks = {"jax[cuda12]=0.8.0"}, .gpu = "6.1"})),
              ElementsAre("warning:cudnn-gpu-unsupported"));
}

TEST(FrameworksCudnn, NoFixTakesAwayTheMajorThatTorchNeeds) {
  const Facts facts =
      pasted({{"torch", "2.5.1"}, {"nvidia-cudnn-cu12", "9.1.0.70"}, {"tensorflow", "2.17.0"}});
  EXPECT_THAT(finding_text(judge(facts), "framework-cudnn-mismatch"),
              AllOf(HasSubstr("two environments"), Not(HasSubstr("nvidia-cudnn-cu12>="))));
}

TEST(FrameworksCudnn, ExtrasBesideTorchGetTheReleaseThatItPins) {
  EXPECT_THAT(problems(stated_machine(
                  {.frameworks = {"torch=2.7.1", "tensorflow[and-cuda]=2.20.0"}, .gpu = "6.1"})),
              IsEmpty());
  EXPECT_THAT(
      problems(stated_machine({.frameworks = {"torch=2.5.1", "jax[cuda12]=0.8.0"}, .gpu = "7.5"})),
      ElementsAre("error:framework-cudnn-mismatch"));
}

TEST(FrameworksCudnn, OneThatHasDroppedTheGpuIsNotOfferedToKeep) {
  EXPECT_THAT(
      text_of({.frameworks = {"tensorflow=2.17"}, .gpu = "6.1", .cuda = "12.9", .cudnn = "9.12"},
              "framework-cudnn-mismatch"),
      Not(HasSubstr("keep cuDNN")));
}

TEST(InstallCommands, NameAnIndexThatHasTheCompanions) {
  EXPECT_THAT(commands_for(stated_machine(
                  {.frameworks = {"torch=2.4.1", "torchaudio"}, .gpu = "12.0", .driver = "595"})),
              AllOf(HasSubstr("torchaudio"), HasSubstr("/cu130")));
}

TEST(InstallCommands, SuitTheEnvironmentsPython) {
  const Facts jax = stated_machine({.frameworks = {"jax=0.6.2"}, .gpu = "9.0", .driver = "580"});
  EXPECT_THAT(commands_for(jax, "3.10.12"),
              AllOf(HasSubstr("'jax[cuda12]==0.6.2'"), Not(HasSubstr("cuda13"))));
  const Facts torch =
      stated_machine({.frameworks = {"torch=2.6.0"}, .gpu = "12.0", .driver = "580"});
  EXPECT_THAT(commands_for(torch, "3.9.18"), AllOf(HasSubstr("<2.9"), HasSubstr("/cu128")));
  const Facts onnx = stated_machine({.frameworks = {"onnxruntime"}, .gpu = "8.9", .driver = "580"});
  EXPECT_THAT(commands_for(onnx, "3.10.12"), HasSubstr("<1.23.3"));
}

TEST(InstallCommands, LeaveOutExtrasThatDoNotResolve) {
  const auto fix = [](const char* spec, const char* driver, const char* python) {
    return commands_for(stated_machine({.frameworks = {spec}, .gpu = "8.0", .driver = driver}),
                        python);
  };
  EXPECT_THAT(fix("onnxruntime=1.27.0", "580", "3.12"), HasSubstr("[cuda,cudnn]==1.28.*"));
  EXPECT_THAT(fix("tensorflow-cpu=2.15.0", "535", "3.11"), HasSubstr("[and-cuda]>=2.15.1,<2.16"));
  EXPECT_THAT(fix("tensorflow=2.18", "470.82.01", "3.10"), HasSubstr("[and-cuda]==2.14.*"));
  EXPECT_THAT(fix("tensorflow=2.18", "470.82.01", "3.11"), Not(HasSubstr("[and-cuda]")));
  EXPECT_THAT(fix("tensorrt=10.13.2", "565.77", "3.12"), HasSubstr("tensorrt-cu12==10.13.2.*"));
}

TEST(InstallCommands, ABuildThatPipCannotBringIsOnlyNamed) {
  EXPECT_THAT(commands_for(stated_machine({.frameworks = {"tensorrt=10.0.1"}, .gpu = "6.1"})),
              AllOf(HasSubstr("TensorRT 8.6"), Not(HasSubstr("pip install"))));
}

TEST(InstallCommands, CondaMayTakeAnyMinorThatSuitsTheGpu) {
  const auto fix = [](const char* gpu) {
    Facts facts = stated_machine({.frameworks = {"torch=2.8.0+cpu"}, .gpu = gpu, .driver = "570"});
    facts.frameworks[0].installer = "conda";
    return commands_for(facts);
  };
  EXPECT_THAT(fix("8.9"), HasSubstr("'pytorch=*=*cuda*' 'cuda-version>=12,<13'\n"));
  EXPECT_THAT(fix("12.0"), HasSubstr("'cuda-version>=12.8,<13'\n"));
  EXPECT_THAT(fix("6.1"), HasSubstr("'cuda-version>=12,<13' 'cudnn<9.11'\n"));
}

TEST(InstallCommands, OnArmAreOfBuildsThatExistThere) {
  const auto fix = [](const char* spec, const char* gpu, const char* driver) {
    Facts facts = stated_machine({.frameworks = {spec}, .gpu = gpu, .driver = driver});
    facts.host.architecture = "aarch64";
    return commands_for(facts);
  };
  EXPECT_THAT(fix("onnxruntime=1.32.0", "12.1", "580.95.05"),
              HasSubstr("onnxruntime-gpu[cuda,cudnn]==1.32.0"));
  EXPECT_THAT(fix("torch=2.7.1+cpu", "9.0", "570"), HasSubstr("/cu128"));
  EXPECT_THAT(fix("torch=2.8.0+cpu", "9.0", "570"), HasSubstr("/cu129"));
}

}  // namespace
}  // namespace gpucheck::test
