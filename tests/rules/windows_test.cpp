#include <gmock/gmock.h>

#include "support/findings.hpp"

namespace gpucheck::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Facts windows_with(std::vector<PciGpu> gpus) {
  Facts facts = healthy_machine();
  facts.host = {.os = "windows", .pci_gpus = std::move(gpus)};
  return facts;
}

Facts windows_without_cuda(const PciGpu& gpu) {
  Facts facts = windows_with({gpu});
  facts.devices.clear();
  facts.driver = {.libcuda_found = true, .init_result = 100};
  return facts;
}

TEST(WindowsDriver, DeviceManagersCodeNamesTheCause) {
  struct Case {
    PciGpu gpu;
    const char* code;
    const char* words;
  };
  for (const Case& one : std::vector<Case>{
           {{.problem = 28}, "driver-missing", "is not installed"},
           {{.kernel_driver = "basicdisplay"}, "driver-missing", "is not installed"},
           {{.kernel_driver = "nvlddmkm", .problem = 43}, "driver-missing", "code 43"},
           {{.kernel_driver = "nvlddmkm", .problem = 14},
            "driver-missing",
            "until Windows is restarted"},
           {{.kernel_driver = "nvlddmkm", .problem = 22}, "devices-hidden", "is disabled"},
           {{.kernel_driver = "nvlddmkm"}, "driver-missing", "could not start any GPU"}}) {
    const Report report = judge(windows_without_cuda(one.gpu));
    EXPECT_THAT(problems(report), ElementsAre(std::string("error:") + one.code));
    EXPECT_THAT(finding_text(report, one.code), HasSubstr(one.words));
  }
}

TEST(WindowsDriver, ADisabledGpuBesideOneThatWorksIsNoFault) {
  EXPECT_THAT(problems(windows_with(
                  {{.kernel_driver = "nvlddmkm", .problem = 22}, {.kernel_driver = "nvlddmkm"}})),
              IsEmpty());
}

TEST(WindowsDriver, AMissingNvcudaIsNamed) {
  Facts facts = windows_without_cuda({.kernel_driver = "nvlddmkm"});
  facts.driver = {.libcuda_found = false};
  EXPECT_THAT(problems(facts), ElementsAre("error:driver-missing"));
  EXPECT_THAT(finding_text(judge(facts), "driver-missing"), HasSubstr("nvcuda.dll"));
}

TEST(WindowsVariables, CudaPathIsOneToolkitsOwnFolder) {
  Facts facts = windows_with({});
  facts.host.environment["CUDA_PATH"] = R"(C:\CUDA\v11.8\)";
  EXPECT_THAT(problems(facts), IsEmpty());
  for (const char* value : {R"(C:\CUDA\v11.8\bin\)", R"(C:\CUDA\v11.8\bin;C:\CUDA\v11.8\libnvvp)",
                            R"(C:\CUDA\v11.8;)"}) {
    facts.host.environment["CUDA_PATH"] = value;
    EXPECT_THAT(problems(facts), ElementsAre("warning:harmful-env-var"));
    EXPECT_THAT(finding(judge(facts), "harmful-env-var").fix,
                ElementsAre(testing::ContainsRegex(R"(^\$env:CUDA_PATH = .C:\\CUDA\\v11\.8.$)")));
  }
}

}  // namespace
}  // namespace gpucheck::test
