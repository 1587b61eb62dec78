# `cmake --install` and `cpack`. The installed tree can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS weir_shared weir_static EXPORT WeirTargets)
install(DIRECTORY include/weir TYPE INCLUDE)
if(WEIR_BUILD_TOOLS)
  install(TARGETS optdriver)
endif()

set(weir_config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Weir)
install(EXPORT WeirTargets NAMESPACE Weir:: DESTINATION ${weir_config_folder})
write_basic_package_version_file(WeirConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/WeirConfig.cmake ${PROJECT_BINARY_DIR}/WeirConfigVersion.cmake
  DESTINATION ${weir_config_folder})

file(RELATIVE_PATH weir_include_from_libdir
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
string(REPLACE "::" "_" weir_pc_requires "${weir_public_dependencies}")
list(JOIN weir_pc_requires " " weir_pc_requires)
list(JOIN weir_private_flags " " weir_pc_private_flags)
configure_file(cmake/weir.pc.in weir.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/weir.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME weir)
  set(CPACK_PACKAGE_CONTACT "Weir maintainers")
  set(CPACK_PACKAGE_DESCRIPTION
    "Static and shared libraries with a C++ and a C API, their headers, and optdriver.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libabsl-dev)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfmt-dev, libvixl-dev, libzydis-dev")
  include(CPack)
endif()
