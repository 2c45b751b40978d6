# The archives and the .debs of scripts/release.
install(FILES NOTICE TYPE DOC RENAME copyright COMPONENT program)
install(DIRECTORY "${PROJECT_BINARY_DIR}/licenses" TYPE DOC COMPONENT program OPTIONAL)

if(WIN32)
  set(CPACK_GENERATOR ZIP)
else()
  set(CPACK_GENERATOR TGZ DEB)
endif()
string(TOLOWER "${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" platform)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};gpucheck;program;/")
set(CPACK_PACKAGE_FILE_NAME "gpucheck-${PROJECT_VERSION}-${platform}")
set(CPACK_PACKAGE_CONTACT "gpucheck maintainers" CACHE STRING "The .deb's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION
  "Checks the driver, toolkit, libraries and frameworks, names the cause of a
fault with its fix, and measures the GPU against its datasheet.")
string(REPLACE x86_64 amd64 architecture "${CMAKE_SYSTEM_PROCESSOR}")
string(REPLACE aarch64 arm64 CPACK_DEBIAN_PACKAGE_ARCHITECTURE "${architecture}")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28)")
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
include(CPack)
