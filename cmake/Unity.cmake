# Compiles each folder's files as one unit, several times faster than one by one. File-local names
# must therefore be unique within a folder.
function(gpucheck_unity target)
  if(NOT GPUCHECK_UNITY OR NOT (GPUCHECK_UNITY_SOURCES OR target STREQUAL "gpucheck_tests"))
    # File by file, parsing these would be most of the work.
    target_precompile_headers(${target} PRIVATE <fmt/format.h> <nlohmann/json.hpp>
      "$<$<STREQUAL:${target},gpucheck_cli>:<CLI/CLI.hpp$<ANGLE-R>>")
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    get_filename_component(folder "${source}" DIRECTORY)
    file(RELATIVE_PATH folder "${CMAKE_CURRENT_SOURCE_DIR}" "${folder}")
    string(REGEX REPLACE "^(src/.*)/(posix|windows)$" "\\1" folder "${folder}")
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
  endforeach()
  # Another file's constants now look like globals, and every file like a header.
  target_compile_options(${target} PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-Wno-shadow>
    "$<$<CXX_COMPILER_ID:GNU>:-Wshadow=local;-Wno-subobject-linkage>")
endfunction()
