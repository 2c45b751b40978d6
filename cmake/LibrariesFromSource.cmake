# Stands in for the installed libraries in a cross build. GPUCHECK_LIBRARY_SOURCES holds zlib/ with
# its MiniZip, libyaml/, and include/ for those that are only headers.
enable_language(C)
set(zlib "${GPUCHECK_LIBRARY_SOURCES}/zlib")
set(yaml "${GPUCHECK_LIBRARY_SOURCES}/libyaml")

foreach(target IN ITEMS fmt::fmt fmt::fmt-header-only nlohmann_json::nlohmann_json CLI11::CLI11)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE "${GPUCHECK_LIBRARY_SOURCES}/include")
  target_compile_definitions(${target} INTERFACE FMT_HEADER_ONLY YAML_DECLARE_STATIC)
endforeach()
set(GPUCHECK_TOML_INCLUDE_DIR "${GPUCHECK_LIBRARY_SOURCES}/include")
set(format_includes "${zlib}" "${zlib}/contrib" "${yaml}/include")

# gpucheck only reads these formats.
set(zlib_sources adler32 crc32 inffast inflate inftrees zutil contrib/minizip/ioapi
  contrib/minizip/unzip)
list(TRANSFORM zlib_sources REPLACE "(.+)" "${zlib}/\\1.c")
set(yaml_sources api loader parser reader scanner)
list(TRANSFORM yaml_sources REPLACE "(.+)" "${yaml}/src/\\1.c")
add_library(gpucheck_formats OBJECT ${zlib_sources} ${yaml_sources})
target_include_directories(gpucheck_formats PRIVATE ${format_includes})
set_target_properties(gpucheck_formats PROPERTIES COMPILE_OPTIONS -w C_STANDARD 11)
file(STRINGS "${yaml}/CMakeLists.txt" yaml_version REGEX "YAML_VERSION_[A-Z]+ [0-9]+")
list(TRANSFORM yaml_version REPLACE ".*(YAML_[A-Z_]+) ([0-9]+).*" "\\1=\\2")
target_compile_definitions(gpucheck_formats PRIVATE
  YAML_DECLARE_STATIC ${yaml_version} YAML_VERSION_STRING="")
set(format_objects $<TARGET_OBJECTS:gpucheck_formats>)
