# Cross-compiles for zig_target with the Zig and the library sources of `scripts/setup cross`.
# A toolchain file sets zig_target, CMAKE_SYSTEM_NAME and CMAKE_SYSTEM_PROCESSOR, and includes this.
get_filename_component(deps "${CMAKE_CURRENT_LIST_DIR}/../../.deps" ABSOLUTE)
set(zig "${deps}/zig/ziglang/zig")
if(NOT EXISTS "${zig}")
  message(FATAL_ERROR "Zig was not found. Run scripts/setup cross.")
endif()
set(GPUCHECK_LIBRARY_SOURCES "${deps}/sources" CACHE PATH "")

# CMake wants each tool to be one program. Zig's copies of our objects stay in the build folder.
function(gpucheck_zig_tool variable tool)
  set(script "${CMAKE_BINARY_DIR}/zig/zig-${tool}")
  list(JOIN ARGN " " flags)
  file(CONFIGURE OUTPUT "${script}" @ONLY CONTENT [[#!/bin/sh
ZIG_LOCAL_CACHE_DIR="$(dirname "$0")/cache" exec "@zig@" @tool@ @flags@ "$@"
]])
  file(CHMOD "${script}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  set(${variable} "${script}" CACHE FILEPATH "")
endfunction()

# Unless told otherwise, Zig adds debugging information and UBSan.
gpucheck_zig_tool(CMAKE_C_COMPILER cc -target ${zig_target} -s -fno-sanitize=undefined)
gpucheck_zig_tool(CMAKE_CXX_COMPILER c++ -target ${zig_target} -s -fno-sanitize=undefined)
gpucheck_zig_tool(CMAKE_AR ar)
gpucheck_zig_tool(CMAKE_RANLIB ranlib)

# Zig is Clang, which has this among -Wconversion.
set(CMAKE_CXX_FLAGS_INIT -Wno-sign-conversion)
# The first link builds libc++, which should not hold up the configuring.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
