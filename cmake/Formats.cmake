# The libraries that read file formats: zlib, minizip, libyaml and toml++.
if(GPUCHECK_PORTABLE)
  find_library(ZLIB_LIBRARY libz.a REQUIRED)
endif()
find_package(ZLIB REQUIRED)

# Its headers alone: the packaged target would add a shared library.
find_path(GPUCHECK_TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(GPUCHECK_MINIZIP_INCLUDE_DIR minizip/unzip.h REQUIRED)
find_path(GPUCHECK_YAML_INCLUDE_DIR yaml.h REQUIRED)
# Static where there is a choice, so that the executable can be copied to a machine without them.
find_library(GPUCHECK_MINIZIP_LIBRARY NAMES libminizip.a minizip REQUIRED)
find_library(GPUCHECK_YAML_LIBRARY NAMES libyaml.a yaml REQUIRED)

set(format_includes
  ${GPUCHECK_TOML_INCLUDE_DIR} ${GPUCHECK_MINIZIP_INCLUDE_DIR} ${GPUCHECK_YAML_INCLUDE_DIR})
set(format_libraries ${GPUCHECK_MINIZIP_LIBRARY} ${GPUCHECK_YAML_LIBRARY} ZLIB::ZLIB)
