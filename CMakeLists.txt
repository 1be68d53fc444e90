cmake_minimum_required(VERSION 3.20)
project(inflight VERSION 0.2.0 LANGUAGES C
  DESCRIPTION "Checks, runs and explains GPU assembly with no GPU")

option(INFLIGHT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(INFLIGHT_FUZZ "Build tests/fuzz with libFuzzer and the sanitizers; needs clang" OFF)
option(INFLIGHT_WERROR "Treat warnings as errors" OFF)

if(INFLIGHT_FUZZ)
  set(INFLIGHT_SANITIZE ON)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# The type Develop is for editing: quick to compile and link, and fast enough for the tests.
set(CMAKE_C_FLAGS_DEVELOP "-Og -g1")
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
# The command and both libraries share one set of objects.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)
add_compile_definitions(_GNU_SOURCE)
if(INFLIGHT_WERROR)
  add_compile_options(-Werror)
endif()
if(INFLIGHT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(INFLIGHT_SANITIZE)
endif()
# UBSan's messages take 9 MB of data, which each of the tests' thousands of processes would relocate
# and scan for leaks. It traps instead, and ASan prints the place. The fuzzers keep the messages.
if(INFLIGHT_SANITIZE AND NOT INFLIGHT_FUZZ)
  add_compile_options(-fsanitize-undefined-trap-on-error)
  add_link_options(-no-pie)
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.70)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libelf libdw libzstd liblz4 zlib jansson)
pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET msgpack-c msgpack)

set(generated ${CMAKE_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB amdgpu_tables CONFIGURE_DEPENDS tables/amdgpu/*.txt)
add_custom_command(
  OUTPUT ${generated}/amdgpu_ids.h ${generated}/amdgpu_tables.c
  COMMAND Python3::Interpreter -B ${CMAKE_SOURCE_DIR}/tools/amdgpu_tables/compile.py ${generated}
  DEPENDS ${amdgpu_tables} tools/amdgpu_tables/compile.py tools/amdgpu_tables/tables.py
  COMMENT "Compiling the AMDGPU tables")
add_custom_command(
  OUTPUT ${generated}/amdgpu_meanings.c
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${CMAKE_SOURCE_DIR}/tools
    ${Python3_EXECUTABLE} -B ${CMAKE_SOURCE_DIR}/tools/amdgpu_tables/meanings.py ${generated}
  DEPENDS ${amdgpu_tables} tools/amdgpu_tables/meanings.py tools/amdgpu_tables/tables.py
    tools/formulas.py
  COMMENT "Compiling the meanings of AMDGPU instructions")
add_custom_command(
  OUTPUT ${generated}/ptx_table.c
  COMMAND Python3::Interpreter -B ${CMAKE_SOURCE_DIR}/tools/ptx_table.py ${generated}
  DEPENDS tables/ptx/instructions.txt tools/ptx_table.py
  COMMENT "Compiling the PTX table")
add_custom_command(
  OUTPUT ${generated}/ptx_forms.c
  COMMAND Python3::Interpreter -B ${CMAKE_SOURCE_DIR}/tools/ptx_forms.py ${generated}
  DEPENDS tables/ptx/forms.txt tables/ptx/requirements.txt tools/ptx_forms.py
  COMMENT "Compiling the forms of PTX instructions")
add_custom_command(
  OUTPUT ${generated}/ptx_meanings.c
  COMMAND Python3::Interpreter -B ${CMAKE_SOURCE_DIR}/tools/ptx_meanings.py ${generated}
  DEPENDS tables/ptx/meanings.txt tools/ptx_meanings.py tools/formulas.py
  COMMENT "Compiling the meanings of PTX instructions")

file(GLOB embedded CONFIGURE_DEPENDS tables/annotate/*.txt tables/cpp/*.txt tables/sass/*.txt tables/timing/*.txt src/report/*.html)
add_custom_command(
  OUTPUT ${generated}/embedded.c
  COMMAND Python3::Interpreter -B ${CMAKE_SOURCE_DIR}/tools/embed.py ${generated}/embedded.c ${embedded}
  DEPENDS ${embedded} tools/embed.py
  COMMENT "Embedding the tables that are read as text")

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB command_sources CONFIGURE_DEPENDS apps/inflight/*.c)
set(simd_source ${CMAKE_SOURCE_DIR}/src/emu/lanes/simd.c)
list(REMOVE_ITEM library_sources ${simd_source})

# The emulator's loops are built for each level of vector instructions; one is chosen at start-up.
function(add_simd_backend name)
  add_library(simd_${name} OBJECT ${simd_source})
  target_include_directories(simd_${name} PRIVATE src)
  target_compile_definitions(simd_${name} PRIVATE SIMD_BACKEND=${name})
  target_compile_options(simd_${name} PRIVATE -fno-math-errno -fno-trapping-math ${ARGN}
    $<$<AND:$<CONFIG:Develop>,$<NOT:$<BOOL:${INFLIGHT_SANITIZE}>>>:-O2>)
  set(library_sources ${library_sources} $<TARGET_OBJECTS:simd_${name}> PARENT_SCOPE)
endfunction()
add_simd_backend(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_simd_backend(avx2 -march=x86-64-v3)
  add_simd_backend(avx512 -march=x86-64-v4 -mprefer-vector-width=512)
endif()

# What all of our C is compiled and linked with. libstdc++ supplies the demangler.
add_library(inflight_needs INTERFACE)
target_include_directories(inflight_needs INTERFACE include src ${generated})
target_link_libraries(inflight_needs INTERFACE
  PkgConfig::GLIB PkgConfig::LIBRARIES PkgConfig::MSGPACK m stdc++ ${CMAKE_DL_LIBS})

add_library(inflight_parts STATIC
  ${library_sources} ${generated}/amdgpu_tables.c ${generated}/amdgpu_meanings.c
  ${generated}/ptx_table.c ${generated}/ptx_forms.c ${generated}/ptx_meanings.c ${generated}/embedded.c)
target_compile_definitions(inflight_parts PRIVATE IFL_VERSION="${PROJECT_VERSION}")
target_link_libraries(inflight_parts PUBLIC inflight_needs)

# The parts are joined into one object of machine code. In a release this is the only link that
# optimises the whole program: the command, both libraries and the tests all take its result.
set(joined ${generated}/joined.o)
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT INFLIGHT_SANITIZE)
  set_target_properties(inflight_parts PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    set(joining_options -flto=auto -flinker-output=nolto-rel)
  else()
    set(joining_options ${CMAKE_C_COMPILE_OPTIONS_IPO} -O3)
  endif()
endif()
add_custom_command(
  OUTPUT ${joined}
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -fPIC ${joining_options} -o ${joined}
    -Wl,--whole-archive $<TARGET_FILE:inflight_parts> -Wl,--no-whole-archive
  DEPENDS inflight_parts
  COMMENT "Joining the library's parts"
  VERBATIM)
add_library(inflight_library STATIC ${joined})
set_target_properties(inflight_library PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(inflight_library PUBLIC inflight_needs)

add_executable(inflight ${command_sources})
target_link_libraries(inflight PRIVATE inflight_library)

if(NOT INFLIGHT_SANITIZE)
  include(cmake/install.cmake)
endif()

enable_testing()
add_subdirectory(tests)
