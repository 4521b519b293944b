include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_DATADIR}/cmake/tokenstop)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tokenstop)
install(TARGETS tokenstop EXPORT tokenstop-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT tokenstop-targets NAMESPACE tokenstop:: DESTINATION ${config_dir})

# Most programs keep working in a later release, so a newer version is not ruled out.
write_basic_package_version_file(tokenstop-config-version.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
install(FILES .cmake/tokenstop-config.cmake .cmake/tokenstop-parts.cmake
              ${PROJECT_BINARY_DIR}/tokenstop-config-version.cmake DESTINATION ${config_dir})

# Generated while installing, so it needs no build step and is never stale.
set(single_header ${PROJECT_BINARY_DIR}/single_header/tokenstop.hpp)
install(CODE "execute_process(COMMAND [[${CMAKE_COMMAND}]] [[-DOUTPUT=${single_header}]] -P
              [[${CMAKE_CURRENT_LIST_DIR}/single_header.cmake]] COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${single_header} DESTINATION ${CMAKE_INSTALL_DATADIR}/tokenstop)

# Relative, so that an archive works wherever it is unpacked.
file(RELATIVE_PATH includedir_from_pc ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(.cmake/tokenstop.pc.in tokenstop.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tokenstop.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME tokenstop-${PROJECT_VERSION})
  include(CPack)
endif()
