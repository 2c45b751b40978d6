# Defines `std::span<const EmbeddedFile> FUNCTION()` in TARGET, over the given files.
function(gpucheck_embed target function)
  set(definitions "")
  set(entries "")
  set(index 0)
  set(section .rodata)
  if(WIN32)
    set(section ".rdata,\"dr\"")
  endif()
  foreach(file IN LISTS ARGN)
    get_filename_component(name "${file}" NAME)
    set(symbol "gpucheck_${function}_${index}")
    if(MSVC)
      string(APPEND entries
        "      {\"${name}\", {reinterpret_cast<const char*>(${symbol}), sizeof ${symbol} - 1}},\n")
    else()
      # The assembler reads megabytes at once, where a compiler would parse them as numbers.
      string(APPEND definitions
        "asm(R\"asm(.pushsection ${section}\n.balign 64\n${symbol}:\n.incbin \"${file}\"\n"
        "${symbol}_end:\n.byte 0\n.popsection)asm\");\n"
        "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${symbol}[], ${symbol}_end[];\n")
      string(APPEND entries "      {\"${name}\", {${symbol}, ${symbol}_end}},\n")
    endif()
    math(EXPR index "${index} + 1")
  endforeach()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/generated/${function}.cpp")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded.cpp.in" "${source}" @ONLY)
  set(hashes "${CMAKE_CURRENT_BINARY_DIR}/generated/${function}_hashes.hpp")
  add_custom_command(OUTPUT "${hashes}" DEPENDS ${ARGN} VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${ARGN}" "-DOUTPUT=${hashes}"
            "-DARRAYS=$<$<BOOL:${MSVC}>:gpucheck_${function}>"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/HashFiles.cmake")
  set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${hashes}")
  target_sources(${target} PRIVATE "${source}" "${hashes}")
endfunction()
