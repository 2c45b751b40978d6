#include <gmock/gmock.h>

#include "gpucheck/read.hpp"
#include "gpucheck/render.hpp"
#include "support/findings.hpp"

namespace gpucheck::test {
namespace {

Facts windows_with(const std::string& name, const std::string& value) {
  return {.host = {.os = "windows", .environment = {{name, value}}}};
}

TEST(WindowsAdvice, AQuotedCudaPathIsSetBare) {
  EXPECT_THAT(finding(judge(windows_with("CUDA_PATH", R"("C:\cuda12")")), "harmful-env-var").fix,
              testing::ElementsAre(R"($env:CUDA_PATH = "C:\cuda12")"));
}

TEST(WindowsAdvice, NamesOnPathAreRedactedInAnyCase) {
  const Facts facts = windows_with(
      "PATH", R"(C:\Users\Svenja\OneDrive - Contoso\a;D:\SVENJA\b;\\corpnas\home\robert\bin)");
  const std::string text = write_json(redact(judge(facts)));
  for (const char* name : {"Svenja", "SVENJA", "Contoso", "corpnas", "robert"})
    EXPECT_THAT(text, testing::Not(testing::HasSubstr(name))) << name;
}

TEST(WindowsAdvice, Error126IsExplained) {
  EXPECT_EQ(gpucheck::explain("error 126").findings.at(0).code, "library-unreachable");
}

}  // namespace
}  // namespace gpucheck::test
