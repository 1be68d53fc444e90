# The public libraries, what is installed, and the Debian package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Both libraries are one object in which all names but ifl_* are local, so that none can collide
# with a name of the program. The optimiser's copies of public functions have a dot in their names.
set(whole ${generated}/inflight.o)
add_custom_command(
  OUTPUT ${whole}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=ifl_* --localize-symbol=ifl_*.*
    ${joined} ${whole}
  DEPENDS inflight_library
  COMMENT "Hiding the library's private names"
  VERBATIM)
add_custom_target(inflight_whole DEPENDS ${whole})

# Plain flags, since the project that imports these targets has none of ours.
set(needed ${GLIB_LDFLAGS} ${LIBRARIES_LDFLAGS} ${MSGPACK_LDFLAGS} -lstdc++ -lm -ldl)
add_library(inflight_shared SHARED ${whole})
add_library(inflight_static STATIC ${whole})
foreach(kind shared static)
  add_dependencies(inflight_${kind} inflight_whole)
  set_target_properties(inflight_${kind} PROPERTIES OUTPUT_NAME inflight EXPORT_NAME ${kind}
    LINKER_LANGUAGE C)
  target_link_libraries(inflight_${kind} PRIVATE ${needed})
endforeach()
# Structures still grow from one minor version to the next.
set_target_properties(inflight_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_options(inflight_shared PRIVATE LINKER:--no-undefined)

set(manual ${generated}/inflight.1 ${generated}/inflight.bash ${generated}/_inflight)
add_custom_command(
  OUTPUT ${manual}
  COMMAND Python3::Interpreter -B ${CMAKE_SOURCE_DIR}/packaging/from_help.py
    $<TARGET_FILE:inflight> ${generated}
  DEPENDS inflight packaging/from_help.py
  COMMENT "Writing the man page and the completions")
add_custom_target(manual ALL DEPENDS ${manual})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN needed " " pc_needed)
configure_file(packaging/inflight.pc.in ${generated}/inflight.pc @ONLY)
write_basic_package_version_file(${generated}/inflight-config-version.cmake
  COMPATIBILITY SameMinorVersion)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/inflight)
install(TARGETS inflight)
install(TARGETS inflight_shared inflight_static EXPORT inflight
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT inflight NAMESPACE inflight:: FILE inflight-config.cmake DESTINATION ${package_folder})
install(FILES ${generated}/inflight-config-version.cmake DESTINATION ${package_folder})
install(DIRECTORY include/inflight TYPE INCLUDE)
install(FILES ${generated}/inflight.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${generated}/inflight.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/inflight.bash RENAME inflight
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${generated}/_inflight DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

# The Python package carries the library, and the header that cffi reads.
set(in_wheel DESTINATION inflight COMPONENT python EXCLUDE_FROM_ALL)
install(FILES $<TARGET_FILE:inflight_shared> RENAME libinflight.so ${in_wheel})
install(FILES include/inflight/inflight.h ${in_wheel})
install(DIRECTORY python/inflight/ ${in_wheel} PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The inflight maintainers" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION
  "Finds missing waits, hazards and races in inline asm, AMD assembly, PTX and SASS.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "llvm-22 | llvm, cpp")
file(WRITE ${generated}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${generated}/triggers)
include(CPack)
