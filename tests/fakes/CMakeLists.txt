# Builds fakes/SONAME, or on Windows fakes/DLL, from the sources, which look for their faults in
# FAKE_<NAME>_FAULT.
function(gpucheck_add_fake name soname dll)
  string(TOUPPER ${name} upper)
  add_library(fake_${name} MODULE ${ARGN})
  set_target_properties(fake_${name} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${soname})
  if(WIN32)
    set_target_properties(fake_${name} PROPERTIES
      OUTPUT_NAME ${dll} SUFFIX .dll WINDOWS_EXPORT_ALL_SYMBOLS ON)
  else()
    target_link_options(fake_${name} PRIVATE LINKER:-soname,${soname})
  endif()
  target_compile_definitions(fake_${name} PRIVATE FAULT_VARIABLE="FAKE_${upper}_FAULT")
  target_include_directories(fake_${name} PRIVATE .. ../../src)
  target_include_directories(fake_${name} SYSTEM PRIVATE
    ${GPUCHECK_NVIDIA_INCLUDE_DIRS} ${GPUCHECK_nvml_INCLUDE_DIR})
  add_dependencies(gpucheck_tests fake_${name})
endfunction()

# These do a GPU's arithmetic, which would be slow in a debug build.
set_source_files_properties(cuda_kernels.cpp cublaslt_matmul.cpp cudnn_convolution.cpp
  PROPERTIES COMPILE_OPTIONS -O2)
gpucheck_add_fake(cuda libcuda.so.1 nvcuda cuda.cpp cuda_compute.cpp cuda_kernels.cpp)
gpucheck_add_fake(nvml libnvidia-ml.so.1 nvml nvml.cpp)
gpucheck_add_fake(cudart libcudart.so.13 cudart64_13 cudart.cpp)
gpucheck_add_fake(cublaslt libcublasLt.so.13 cublasLt64_13 cublaslt.cpp cublaslt_matmul.cpp)
gpucheck_add_fake(cudnn libcudnn.so.9 cudnn64_9 cudnn.cpp cudnn_convolution.cpp)
gpucheck_add_fake(empty libempty.so empty empty.cpp)

if(NOT WIN32)
  add_executable(load_and_wait load_and_wait.cpp)
  target_link_libraries(load_and_wait PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(gpucheck_tests load_and_wait)
endif()
