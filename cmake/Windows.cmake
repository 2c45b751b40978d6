target_link_libraries(gpucheck PRIVATE advapi32 cfgmgr32 ntdll setupapi)

if(TARGET gpucheck_cli)
  set(resources "${PROJECT_SOURCE_DIR}/src/os/windows")
  if(MSVC)
    target_sources(gpucheck_cli PRIVATE "${resources}/gpucheck.manifest")
    target_link_options(gpucheck_cli PRIVATE /STACK:8388608)
  else()
    enable_language(RC)
    target_sources(gpucheck_cli PRIVATE "${resources}/gpucheck.rc")
    set_source_files_properties("${resources}/gpucheck.rc" PROPERTIES
      OBJECT_DEPENDS "${resources}/gpucheck.manifest")
  endif()
endif()
