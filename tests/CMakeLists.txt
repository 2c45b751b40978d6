find_package(GTest CONFIG)
gpucheck_find_nvidia_header(GPUCHECK_nvml_INCLUDE_DIR nvml.h)
if(NOT TARGET GTest::gmock OR NOT GPUCHECK_nvml_INCLUDE_DIR)
  message(STATUS "The tests are left out: they need GoogleTest and nvml.h. Run scripts/test.")
  return()
endif()
include(GoogleTest)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp fuzz/targets.cpp)
add_executable(gpucheck_tests ${test_sources})
gpucheck_unity(gpucheck_tests ${test_sources})
target_compile_options(gpucheck_tests PRIVATE -O0)  # They take longer to optimise than to run.
target_include_directories(gpucheck_tests PRIVATE . ../src)
target_include_directories(gpucheck_tests SYSTEM PRIVATE
  ${GPUCHECK_NVIDIA_INCLUDE_DIRS} ${GPUCHECK_nvml_INCLUDE_DIR})
target_link_libraries(gpucheck_tests PRIVATE
  gpucheck GTest::gmock fmt::fmt nlohmann_json::nlohmann_json)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")
add_dependencies(gpucheck_tests gpucheck_cli)
gtest_discover_tests(gpucheck_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
  PROPERTIES TIMEOUT 300)
add_subdirectory(fakes)
add_subdirectory(binary/fixtures)

add_executable(released_api released_api/program.cpp)
target_link_libraries(released_api PRIVATE gpucheck)
add_test(NAME a_program_for_the_first_release_still_works COMMAND released_api)

foreach(group IN ITEMS Streams Endings InATerminal)
  add_test(NAME PassThrough.${group} COMMAND python3
    "${CMAKE_CURRENT_SOURCE_DIR}/probe/watch/pass_through_test.py" $<TARGET_FILE:gpucheck_cli> ${group})
endforeach()

if(GPUCHECK_INSTALL)
  add_test(NAME installed_package_serves_the_example
    COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}" "-DBUILD=${PROJECT_BINARY_DIR}"
      "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DFLAGS=${CMAKE_CXX_FLAGS}" "-DGENERATOR=${CMAKE_GENERATOR}"
      "-DPREFIXES=${CMAKE_PREFIX_PATH}" -P "${CMAKE_CURRENT_SOURCE_DIR}/install_test.cmake")
endif()

# Without GPUCHECK_FUZZ it is only compiled, so that it cannot rot.
if(GPUCHECK_FUZZ)
  add_executable(gpucheck_fuzzer fuzz/fuzzer.cpp fuzz/targets.cpp
    support/elf_builder.cpp support/findings.cpp support/pe_builder.cpp support/reports.cpp
    support/archive_builder.cpp support/temp_dir.cpp)
  target_compile_options(gpucheck PRIVATE -fsanitize=fuzzer-no-link)
  target_link_options(gpucheck_fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(gpucheck_fuzzer OBJECT fuzz/fuzzer.cpp)
endif()
target_include_directories(gpucheck_fuzzer PRIVATE . ../src)
target_link_libraries(gpucheck_fuzzer PRIVATE gpucheck fmt::fmt nlohmann_json::nlohmann_json)
