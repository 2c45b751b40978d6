# The tests of a Windows build. scripts/test-windows runs them under Wine.
gpucheck_find_nvidia_header(GPUCHECK_nvml_INCLUDE_DIR nvml.h)
find_path(GPUCHECK_GTEST_SOURCES src/gtest-all.cc PATHS /usr/src/googletest/googletest)
if(MSVC OR NOT GPUCHECK_GTEST_SOURCES OR NOT GPUCHECK_nvml_INCLUDE_DIR)
  message(STATUS "The tests are left out. Run scripts/test-windows.")
  return()
endif()

add_library(gtest OBJECT "${GPUCHECK_GTEST_SOURCES}/src/gtest-all.cc")
target_include_directories(gtest SYSTEM
  PUBLIC "${GPUCHECK_GTEST_SOURCES}/include" PRIVATE "${GPUCHECK_GTEST_SOURCES}")
target_compile_options(gtest PRIVATE -w)

add_executable(gpucheck_tests os_tests.cpp dll_search_tests.cpp ../support/pe_builder.cpp
  ../../src/os/windows/gpucheck.rc)
target_include_directories(gpucheck_tests PRIVATE .. ../../src)
target_link_libraries(gpucheck_tests PRIVATE gpucheck gtest fmt::fmt)
add_executable(actor actor.cpp ../../src/os/windows/gpucheck.rc)
add_dependencies(gpucheck_tests gpucheck_cli actor)
add_subdirectory(../fakes fakes)
