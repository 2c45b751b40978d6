cmake_minimum_required(VERSION 3.22)
project(gpucheck VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Checks whether CUDA software will run, and how fast the GPU is")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags for a release build" FORCE)
endif()
option(GPUCHECK_TESTS "Build the tests, if their dependencies are there" ${PROJECT_IS_TOP_LEVEL})
option(GPUCHECK_CLI "Build the executable as well as the library" ${PROJECT_IS_TOP_LEVEL})
option(GPUCHECK_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
option(GPUCHECK_PORTABLE "Need no shared library but glibc, and add CPack's packages" OFF)
option(GPUCHECK_WERROR "Treat warnings as errors" OFF)
option(GPUCHECK_UNITY "Compile each folder as one unit" ON)
option(GPUCHECK_UNITY_SOURCES "With GPUCHECK_UNITY, do so for src/ as well as the tests" ON)
option(GPUCHECK_SANITIZE "Build with ASan and UBSan" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(MSVC)
  add_compile_options(/W3 /utf-8 /bigobj /Zc:preprocessor)
else()
  # Plain data is built with designated initialisers that leave the rest at its default.
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
    $<$<BOOL:${GPUCHECK_WERROR}>:-Werror>)
endif()

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
set(fmt_target fmt::fmt)
set(other_system windows)
if(WIN32)
  set(fmt_target $<BUILD_INTERFACE:fmt::fmt-header-only>)
  set(other_system posix)
elseif(GPUCHECK_PORTABLE)
  set(fmt_target $<BUILD_INTERFACE:fmt::fmt-header-only>)
  add_compile_options(-ffunction-sections -fdata-sections)
  add_link_options(-static-libstdc++ -static-libgcc -Wl,--gc-sections)
endif()
include(cmake/Embed.cmake)
include(cmake/Formats.cmake)
include(cmake/Nvidia.cmake)
include(cmake/Unity.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
file(GLOB data_files CONFIGURE_DEPENDS data/*.json data/*.py)
file(GLOB other_system_sources src/os/${other_system}/* src/os/watch/${other_system}/*
  src/probe/${other_system}/*)
list(REMOVE_ITEM library_sources ${cli_sources} ${other_system_sources})

add_library(gpucheck STATIC ${library_sources})
gpucheck_unity(gpucheck ${library_sources})
add_library(gpucheck::gpucheck ALIAS gpucheck)
target_compile_features(gpucheck PUBLIC cxx_std_20)
target_include_directories(gpucheck
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE src)
target_include_directories(gpucheck SYSTEM PRIVATE
  ${GPUCHECK_NVIDIA_INCLUDE_DIRS} ${format_includes})
target_link_libraries(gpucheck PRIVATE
  ${fmt_target} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> Threads::Threads
  ${format_libraries} ${CMAKE_DL_LIBS})
set_source_files_properties(src/model/report.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUCHECK_VERSION="${PROJECT_VERSION}")
gpucheck_embed(gpucheck embedded_data ${data_files})
include(cmake/Kernels.cmake)
include(cmake/Layers.cmake)
if(GPUCHECK_SANITIZE)
  target_compile_options(gpucheck PUBLIC -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(gpucheck PUBLIC -fsanitize=address,undefined)
endif()

if(GPUCHECK_CLI)
  find_package(CLI11 REQUIRED)
  add_executable(gpucheck_cli ${cli_sources})
  gpucheck_unity(gpucheck_cli ${cli_sources})
  set_target_properties(gpucheck_cli PROPERTIES OUTPUT_NAME gpucheck)
  target_include_directories(gpucheck_cli PRIVATE src)
  target_include_directories(gpucheck_cli SYSTEM PRIVATE ${GPUCHECK_TOML_INCLUDE_DIR})
  target_link_libraries(gpucheck_cli PRIVATE
    gpucheck CLI11::CLI11 ${fmt_target} nlohmann_json::nlohmann_json)
endif()

if(WIN32)
  include(cmake/Windows.cmake)
endif()

if(GPUCHECK_INSTALL)
  include(cmake/Install.cmake)
endif()

if(GPUCHECK_TESTS AND GPUCHECK_CLI)
  enable_testing()
  if(WIN32)
    add_subdirectory(tests/windows)
  else()
    add_subdirectory(tests)
  endif()
endif()
