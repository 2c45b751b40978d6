# Two components: "program", which is what a release holds, and "library".
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/gpucheck")
configure_package_config_file(cmake/gpucheckConfig.cmake.in gpucheckConfig.cmake
  INSTALL_DESTINATION "${package_folder}")
write_basic_package_version_file(gpucheckConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS gpucheck EXPORT gpucheckTargets ARCHIVE COMPONENT library
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/gpucheck TYPE INCLUDE COMPONENT library)
install(EXPORT gpucheckTargets NAMESPACE gpucheck:: DESTINATION "${package_folder}"
  COMPONENT library)
install(FILES "${PROJECT_BINARY_DIR}/gpucheckConfig.cmake"
  "${PROJECT_BINARY_DIR}/gpucheckConfigVersion.cmake"
  DESTINATION "${package_folder}" COMPONENT library)

if(NOT TARGET gpucheck_cli)
  return()
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS gpucheck_cli)
install(FILES schema/report.schema.json DESTINATION "${CMAKE_INSTALL_DATADIR}/gpucheck")
install(FILES README.md LICENSE NOTICE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS)

# The program writes its own man page and completions, so it must be able to run here.
if(NOT WIN32 AND (NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR))
  set(manual "${PROJECT_BINARY_DIR}/manual")
  file(MAKE_DIRECTORY "${manual}")
  add_custom_command(OUTPUT "${manual}/gpucheck.1" "${manual}/gpucheck" "${manual}/_gpucheck"
    COMMAND gpucheck_cli --generate man > gpucheck.1
    COMMAND gpucheck_cli --generate bash > gpucheck
    COMMAND gpucheck_cli --generate zsh > _gpucheck
    DEPENDS gpucheck_cli WORKING_DIRECTORY "${manual}"
    COMMENT "Writing the man page and completions")
  add_custom_target(gpucheck_manual ALL DEPENDS "${manual}/gpucheck.1")
  install(FILES "${manual}/gpucheck.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
  install(FILES "${manual}/gpucheck"
    DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
  # Debian's zsh looks in the second for packages, and every other in the first.
  install(FILES "${manual}/_gpucheck" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
  install(FILES "${manual}/_gpucheck" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions")
endif()

if(GPUCHECK_PORTABLE)
  include(cmake/Package.cmake)
endif()
