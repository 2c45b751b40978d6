# Compiles src/gpu/bench/kernels/*.cu to device code alone and embeds it in the gpucheck target. The
# driver API loads it, so neither CMake's CUDA language nor cudart is involved.
set(GPUCHECK_CUDA_ARCHITECTURES "" CACHE STRING
  "Architectures to embed, such as 86;90. Empty for each one with tensor cores that nvcc supports")
set(GPUCHECK_KERNELS "" CACHE PATH "The kernels folder of another build, to embed as it is")

if(GPUCHECK_KERNELS)
  file(GLOB built_kernels CONFIGURE_DEPENDS "${GPUCHECK_KERNELS}/*.fatbin")
  gpucheck_embed(gpucheck embedded_kernels "${GPUCHECK_KERNELS}/build.txt" ${built_kernels}
    "${GPUCHECK_KERNELS}/portable.ptx")
  return()
endif()

execute_process(COMMAND "${GPUCHECK_NVCC}" --list-gpu-code OUTPUT_VARIABLE gpu_codes
  COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[7-9][0-9]|[1-9][0-9][0-9]" supported_architectures "${gpu_codes}")
list(REMOVE_DUPLICATES supported_architectures)
list(SORT supported_architectures COMPARE NATURAL)
list(GET supported_architectures 0 oldest_architecture)

set(architectures ${GPUCHECK_CUDA_ARCHITECTURES})
if(NOT architectures)
  set(architectures ${supported_architectures})
endif()
list(SORT architectures COMPARE NATURAL)
set(gencode "")
foreach(architecture IN LISTS architectures)
  if(NOT architecture IN_LIST supported_architectures)
    message(FATAL_ERROR "GPUCHECK_CUDA_ARCHITECTURES has ${architecture}, but ${GPUCHECK_NVCC} "
      "supports only ${supported_architectures}.")
  endif()
  list(APPEND gencode -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
list(GET architectures -1 newest_architecture)

set(kernel_sources "${PROJECT_SOURCE_DIR}/src/gpu/bench/kernels")
set(kernel_folder "${CMAKE_CURRENT_BINARY_DIR}/kernels")
file(MAKE_DIRECTORY "${kernel_folder}")
file(GLOB kernel_headers CONFIGURE_DEPENDS "${kernel_sources}/*.hpp" "${kernel_sources}/*.cuh")

# The host compiler only preprocesses, so one newer than nvcc knows will do.
set(nvcc_options -std=c++17 -allow-unsupported-compiler -Wno-deprecated-gpu-targets)
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND nvcc_options -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CROSSCOMPILING)
  list(APPEND nvcc_options -ccbin "${CMAKE_CXX_COMPILER}")
endif()

function(gpucheck_nvcc output source)
  add_custom_command(OUTPUT "${kernel_folder}/${output}"
    COMMAND "${GPUCHECK_NVCC}" ${nvcc_options} "-I${PROJECT_SOURCE_DIR}/src" ${ARGN}
      -o "${kernel_folder}/${output}" "${kernel_sources}/${source}"
    DEPENDS "${kernel_sources}/${source}" ${kernel_headers}
    COMMENT "Compiling kernels: ${output}" VERBATIM)
endfunction()

# Not compressed: drivers before 550 cannot read what newer toolkits compress.
gpucheck_nvcc(portable.fatbin portable.cu -fatbin --no-compress ${gencode})
set(tensor_kernels "")
foreach(name IN ITEMS wmma mma)
  gpucheck_nvcc(${name}.fatbin ${name}.cu -fatbin --no-compress --threads 0 ${gencode}
    -gencode=arch=compute_${newest_architecture},code=compute_${newest_architecture})
  list(APPEND tensor_kernels "${kernel_folder}/${name}.fatbin")
endforeach()
execute_process(COMMAND "${GPUCHECK_NVCC}" --version OUTPUT_VARIABLE nvcc_banner)
string(REGEX MATCH "release ([0-9]+\\.[0-9]+)" nvcc_release "${nvcc_banner}")
set(nvcc_release "${CMAKE_MATCH_1}")
if(90 IN_LIST architectures AND nvcc_release VERSION_GREATER_EQUAL 12.0)
  gpucheck_nvcc(wgmma.fatbin wgmma.cu -fatbin --no-compress -gencode=arch=compute_90a,code=sm_90a)
  list(APPEND tensor_kernels "${kernel_folder}/wgmma.fatbin")
endif()
gpucheck_nvcc(portable.new.ptx portable.cu -ptx -arch=compute_${oldest_architecture})
add_custom_command(OUTPUT "${kernel_folder}/portable.ptx"
  COMMAND "${CMAKE_COMMAND}" -DFROM=portable.new.ptx -DTO=portable.ptx
    -P "${CMAKE_CURRENT_LIST_DIR}/OldPtx.cmake"
  DEPENDS "${kernel_folder}/portable.new.ptx" "${CMAKE_CURRENT_LIST_DIR}/OldPtx.cmake"
  WORKING_DIRECTORY "${kernel_folder}" VERBATIM)

list(TRANSFORM architectures PREPEND sm_)
list(JOIN architectures " " architecture_names)
file(CONFIGURE OUTPUT "${kernel_folder}/build.txt"
  CONTENT "CUDA ${nvcc_release} for ${architecture_names}, and PTX")

gpucheck_embed(gpucheck embedded_kernels "${kernel_folder}/build.txt" ${tensor_kernels}
  "${kernel_folder}/portable.fatbin" "${kernel_folder}/portable.ptx")

add_custom_target(gpucheck_kernels DEPENDS ${tensor_kernels} "${kernel_folder}/portable.fatbin"
  "${kernel_folder}/portable.ptx")
add_dependencies(gpucheck gpucheck_kernels)

if(GPUCHECK_TESTS)
  enable_testing()
  add_test(NAME portable_ptx_assembles WORKING_DIRECTORY "${kernel_folder}"
    COMMAND "${GPUCHECK_NVCC}" ${nvcc_options} -cubin -arch=sm_${oldest_architecture} portable.ptx)
endif()
