# The tests take their expected values from LLVM 22; with an older one, most are left out.
file(GLOB llvm_folders /usr/lib/llvm-*)
list(SORT llvm_folders COMPARE NATURAL ORDER DESCENDING)
list(PREPEND llvm_folders /usr/lib/llvm-22)
unset(lit CACHE)
find_program(lit NAMES lit lit.py NAMES_PER_DIR PATHS ${llvm_folders}
  PATH_SUFFIXES bin build/utils/lit NO_DEFAULT_PATH)

add_custom_target(test_programs)
function(add_test_program name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE inflight_library)
  add_dependencies(test_programs ${name})
endfunction()

add_test_program(print_words decoder/print_words.c)
add_test_program(print_features decoder/print_features.c)
file(GLOB units CONFIGURE_DEPENDS unit/*.c)
foreach(source ${units})
  cmake_path(GET source STEM name)
  add_test_program(${name} ${source})
  add_test(NAME unit/${name} COMMAND ${name} --seed R02S00000001000000020000000300000004)
  set_tests_properties(unit/${name} PROPERTIES ENVIRONMENT ASAN_OPTIONS=handle_sigill=1)
endforeach()

if(INFLIGHT_FUZZ)
  add_test_program(fuzz fuzz/libfuzzer.c)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_test_program(fuzz fuzz/replay.c)
endif()
file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/targets/*.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
target_sources(fuzz PRIVATE fuzz/code_object.c fuzz/jobs.c fuzz/sandbox.c ${fuzz_targets}
  ${command_sources})
target_include_directories(fuzz PRIVATE ../apps/inflight)
foreach(name g_file_get_contents g_find_program_in_path
    g_spawn_async_with_pipes_and_fds waitpid)
  target_link_options(fuzz PRIVATE LINKER:--wrap=${name})
endforeach()

file(GLOB reference_sources CONFIGURE_DEPENDS reference/*.c)
add_test_program(reference_races "${reference_sources};${command_sources}")
target_include_directories(reference_races PRIVATE ../apps/inflight)
target_compile_options(reference_races PRIVATE -O3)
target_link_options(reference_races PRIVATE LINKER:--wrap=ifl_stream_launch)

# For `bench/ordering.py record`, and so not among the test programs.
add_executable(run_many EXCLUDE_FROM_ALL ../bench/run_many.c ${command_sources})
target_link_libraries(run_many PRIVATE inflight_library)
target_include_directories(run_many PRIVATE ../apps/inflight)

if(NOT lit)
  return()
endif()
string(REGEX MATCH "/usr/lib/llvm-([0-9]+)" llvm ${lit})
set(llvm_version ${CMAKE_MATCH_1})

file(GLOB lit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.test check/*.s run/*.s)
if(INFLIGHT_SANITIZE)
  # These install the build, and a build with the sanitizers installs nothing.
  list(FILTER lit_tests EXCLUDE REGEX "^(install|docs)/")
endif()
# tools/setup.sh makes this environment. lit starts three times as fast once its bytecode is kept.
set(tools ${CMAKE_SOURCE_DIR}/build/tools)
foreach(name ${lit_tests})
  add_test(NAME ${name}
    COMMAND ${tools}/bin/python -X pycache_prefix=${tools}/bytecode ${lit} -v ${CMAKE_CURRENT_SOURCE_DIR}/${name}
            -Dbuild=${CMAKE_BINARY_DIR} -Dllvm=${llvm})
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "UNSUPPORTED: ")
endforeach()

# `make test` leaves these to the build with the sanitizers. They look for crashes, or spend their
# time in compilers, so the optimised build would show nothing more.
set_tests_properties(
  command/damaged.test fuzz/replay.test inline/hostile.test ptx/damage.test timing/damage.test
  arguments/declared.test dry/cuda.test fix/builds.test inline/model-clang.test
  inline/amdgpu-clang.test inline/model-nvcc.test inline/rejections.test
  inputs/compiled.test inputs/cuda.test inputs/flags.test inputs/names.test
  inputs/nvidia.test ptx/cuda.test source/macros.test source/outside.test source/toolchain.test
  timing/toolkit.test ptx/speculation.test
  PROPERTIES LABELS once)
# The longest start first, so that no core idles at the end.
set_tests_properties(
  check/compiled.test command/damaged.test fix/agreement.test fix/stripped.test inline/hostile.test
  ptx/damage.test ptx/h100.test run/algorithms.test run/random.test
  PROPERTIES COST 100)

if(llvm_version LESS 22)
  message(WARNING "LLVM ${llvm_version} is older than 22, so the tests that need 22 are skipped")
  return()
endif()
file(STRINGS ${CMAKE_SOURCE_DIR}/tables/amdgpu/formats.txt isas REGEX "^isas ")
string(REGEX MATCHALL "[0-9][0-9a]+" isas ${isas})
foreach(isa ${isas})
  add_test(NAME decoder/gfx${isa}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/decoder/against_llvm.py
            $<TARGET_FILE:print_words> ${llvm}/bin/llvm-mc ${isa})
  set_tests_properties(decoder/gfx${isa} PROPERTIES LABELS slow)
endforeach()
