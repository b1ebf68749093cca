# Each tests/<folder>/<name>_test.cpp is a GoogleTest executable, and each of its tests is the CTest test
# <folder>.<name>.<suite>.<test>. An opening line "// CTest label: <label>" labels them all, and one that reads
# "// Needs Google Benchmark" links that library or else defines FUSE_TEST_WITHOUT_BENCHMARK. Without its library,
# a test that "// Needs NetCDF" or "// Needs MPI" is skipped.

find_package(GTest CONFIG QUIET)
if(NOT GTest_FOUND)
  message(STATUS "fuse: GoogleTest was not found, so its tests are left out")
  return()
endif()
include(GoogleTest)
if(NOT FUSE_SANITIZE)
  find_package(benchmark CONFIG QUIET)
endif()

set(FUSE_TEST_FOLDERS "" CACHE STRING "The folders of tests/ to build; all of them if empty")

# nvcc takes twice as long as the host's compiler, so a machine that cannot run the result does without most of it.
execute_process(COMMAND nvidia-smi -L RESULT_VARIABLE gpu_status OUTPUT_QUIET ERROR_QUIET)
string(COMPARE EQUAL "${gpu_status}" 0 has_gpu)
option(FUSE_CUDA_ALL_TESTS "Compile all tests as CUDA, and not only those with a label" ${has_gpu})

file(GLOB support_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/support/*.cpp")
list(FILTER support_sources EXCLUDE REGEX "_test\\.cpp$")
add_library(fuse_test_support STATIC)
fuse_add_sources(fuse_test_support ${support_sources})
fuse_link_static(fuse_test_support GTest::gtest)
target_include_directories(fuse_test_support PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_compile_definitions(fuse_test_support PUBLIC
  FUSE_DEFAULT_REFERENCE_DIR="${PROJECT_SOURCE_DIR}/tests/reference")

# The tests that a short build does not optimise share these headers, compiled once.
if(FUSE_SHORT_BUILD)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(fuse_test_precompiled OBJECT "${PROJECT_BINARY_DIR}/empty.cpp")
  target_link_libraries(fuse_test_precompiled PRIVATE fuse::fuse fuse_program_options fuse_test_support)
  fuse_link_static(fuse_test_precompiled GTest::gtest_main)
  fuse_link_static(fuse_test_precompiled GTest::gtest)
  target_compile_options(fuse_test_precompiled PRIVATE -O0)
  target_precompile_headers(fuse_test_precompiled PRIVATE <gtest/gtest.h> <fuse/fuse.hpp>)
endif()

add_custom_target(fuse_tests)
include("${CMAKE_CURRENT_LIST_DIR}/emulated_gpu.cmake")

# gtest_discover_tests cannot pass on a list of labels or single out a test, so a script does after discovery.
# A test named Huge may fill the whole GPU, and runs alone.
function(fuse_label_tests target source)
  fuse_opening_comment(comment "${source}")
  string(REGEX MATCHALL "\n// CTest label: [A-Za-z0-9_-]+" labels "${comment}")
  list(TRANSFORM labels REPLACE "^.*: " "")
  set(script "${PROJECT_BINARY_DIR}/${target}_labels.cmake")
  file(WRITE "${script}" "foreach(test IN LISTS ${target}_TESTS)\n"
                         "  set_tests_properties(\${test} PROPERTIES LABELS \"${labels}\")\n"
                         "  if(test MATCHES Huge)\n"
                         "    set_tests_properties(\${test} PROPERTIES RUN_SERIAL ON)\n"
                         "  endif()\n"
                         "endforeach()\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${script}")
endfunction()

# Such a program has a main of its own, and all ranks run its tests together.
function(fuse_add_mpi_tests target prefix)
  foreach(ranks 1 2 3 4)
    foreach(device cpu cuda)
      add_test(NAME ${prefix}.ranks_${ranks}/${device}
               COMMAND "${MPIEXEC_EXECUTABLE}" -n ${ranks} $<TARGET_FILE:${target}> --gtest_filter=*/${device})
      fuse_mark_mpi_test(${prefix}.ranks_${ranks}/${device})
    endforeach()
    set_tests_properties(${prefix}.ranks_${ranks}/cuda PROPERTIES SKIP_REGULAR_EXPRESSION "no GPU")
  endforeach()
  # With a CUDA-aware MPI, only this test sends its messages through the host.
  set(name ${prefix}.through_host/cuda)
  add_test(NAME ${name} COMMAND "${MPIEXEC_EXECUTABLE}" -n 2 "${CMAKE_COMMAND}" -E env FUSE_MPI_THROUGH_HOST=1
                                $<TARGET_FILE:${target}> --gtest_filter=*/cuda)
  fuse_mark_mpi_test(${name})
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "no GPU")
endfunction()

# Runs a program's tests again under each mapping, whatever the planner would choose.
function(fuse_add_mapping_tests target prefix)
  foreach(mapping levels columns)
    add_test(NAME ${prefix}.${mapping}_across_lanes COMMAND ${target} --gtest_filter=-*/cuda*)
    set_tests_properties(${prefix}.${mapping}_across_lanes PROPERTIES ENVIRONMENT FUSE_MAPPING=${mapping} LABELS mappings)
    if(FUSE_CUDA)
      set(name ${prefix}.${mapping}_across_lanes/cuda)
      add_test(NAME ${name} COMMAND ${target} --gtest_filter=*/cuda*:-*Huge*)
      set_tests_properties(${name} PROPERTIES ENVIRONMENT FUSE_MAPPING=${mapping} LABELS mappings
                                              SKIP_REGULAR_EXPRESSION "no GPU")
    endif()
  endforeach()
endfunction()

function(fuse_add_test source)
  string(REGEX MATCH "([^/]+)/([^/]+)_test\\.cpp$" match "${source}")
  set(folder "${CMAKE_MATCH_1}")
  set(name "${CMAKE_MATCH_2}")
  set(target "${folder}_${name}_test")
  if(FUSE_TEST_FOLDERS AND NOT folder IN_LIST FUSE_TEST_FOLDERS)
    return()
  endif()
  fuse_opening_comment(comment "${source}")
  if(FUSE_SANITIZE AND comment MATCHES "\n// Needs the dynamical core\n")
    fuse_add_skipped_test(${folder}.${name} "it would take hours under ASan")
    return()
  elseif(FUSE_SANITIZE AND name STREQUAL compiler_cache)
    fuse_add_skipped_test(${folder}.${name} "it is slow to compile under ASan")
    return()
  elseif(FUSE_SHORT_BUILD AND comment MATCHES "\n// Not in a short build\n")
    fuse_add_skipped_test(${folder}.${name} "a short build leaves it out")
    return()
  elseif(comment MATCHES "\n// Needs NetCDF\n" AND NOT TARGET fuse::netcdf)
    fuse_add_skipped_test(${folder}.${name} "netCDF-C or UDUNITS-2 was not found")
    return()
  elseif(comment MATCHES "\n// Needs MPI\n" AND NOT TARGET fuse::mpi)
    fuse_add_skipped_test(${folder}.${name} "MPI was not found" mpi)
    return()
  endif()
  if(NOT FUSE_CUDA_ALL_TESTS AND (NOT comment MATCHES "\n// CTest label: " OR comment MATCHES "\n// Slow to compile\n"))
    set(FUSE_CUDA OFF)
  endif()
  set(spared OFF)
  if(FUSE_SHORT_BUILD AND NOT folder MATCHES "^(engine|horizontal)$")
    set(spared ON)
    set(FUSE_CUDA OFF)
  endif()
  fuse_add_program(${target} "tests/${folder}/${name}_test" "${source}")
  # These are long catalogues of formulas, and other tests cover the vector loops.
  if(comment MATCHES "\n// Host only\n" AND NOT FUSE_SANITIZE)
    target_compile_options(${target} PRIVATE -O0)
  elseif(spared)
    # Only the long integrations run for more time than optimising them takes.
    if(folder MATCHES "^(dycore|ensemble)$")
      target_compile_options(${target} PRIVATE -O1)
    else()
      target_compile_options(${target} PRIVATE -O0)
    endif()
  endif()
  if(spared AND NOT folder MATCHES "^(dycore|ensemble|grid|io|mpi|support)$" AND NOT comment MATCHES "\n// Needs ")
    target_precompile_headers(${target} REUSE_FROM fuse_test_precompiled)
  endif()
  target_link_libraries(${target} PRIVATE fuse_test_support fuse_emulated_gpu)
  fuse_link_static(${target} GTest::gtest_main)
  fuse_link_static(${target} GTest::gtest)
  if(comment MATCHES "\n// Needs Google Benchmark\n")
    if(benchmark_FOUND)
      fuse_link_static(${target} benchmark::benchmark)
    else()
      target_compile_definitions(${target} PRIVATE FUSE_TEST_WITHOUT_BENCHMARK)
    endif()
  endif()
  if(comment MATCHES "\n// Slow to compile\n")
    target_compile_options(${target} PRIVATE -O0)  # With nvcc, that is for the host alone.
  endif()
  if(comment MATCHES "\n// Needs the dynamical core\n")
    target_link_libraries(${target} PRIVATE fuse_dycore)
  endif()
  if(comment MATCHES "\n// Needs NetCDF\n")
    fuse_link_parts(${target} netcdf)
  endif()
  add_dependencies(fuse_tests ${target})
  if(comment MATCHES "\n// Needs MPI\n")
    fuse_link_parts(${target} mpi)
    fuse_add_mpi_tests(${target} "${folder}.${name}")
    return()
  endif()
  # "Pretty" names would put a printed parameter where /cpu or /cuda should end the name.
  gtest_discover_tests(${target} TEST_PREFIX "${folder}.${name}." NO_PRETTY_TYPES NO_PRETTY_VALUES
                       DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  fuse_label_tests(${target} "${source}")
  if(name MATCHES "^compiler_")  # These plan no kernels.
    return()
  endif()
  if(folder MATCHES "^(engine|language|operators|implicit|physics|tendency|gradient)$" OR name MATCHES "^(views|axis_views|concat|scratch|failures)$")
    fuse_add_mapping_tests(${target} "${folder}.${name}")
  endif()
endfunction()

file(GLOB test_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/*/*_test.cpp")
list(FILTER test_sources EXCLUDE REGEX "/compile_fail/[^/]+$")
foreach(source IN LISTS test_sources)
  fuse_add_test("${source}")
endforeach()

# A program, a static library and a header with an awkward name, for the tests of fuse_kernel_headers.
if(TARGET engine_compiler_headers_test)
  set(listed "${PROJECT_SOURCE_DIR}/tests/engine/compiler")
  set(awkward "${PROJECT_BINARY_DIR}/listed/it's \"odd\" > 100% é.hpp")
  configure_file("${listed}/awkward.hpp" "${awkward}" COPYONLY)
  add_library(fuse_test_listing STATIC)
  target_link_libraries(fuse_test_listing PRIVATE fuse::fuse)
  target_compile_definitions(fuse_test_listing PUBLIC SHARED_FACTOR=3 PRIVATE PRIVATE_FACTOR=5)
  fuse_kernel_headers(fuse_test_listing "${listed}/records.hpp" "${listed}/private_factor.hpp" "${awkward}")
  target_link_libraries(engine_compiler_headers_test PRIVATE fuse_test_listing)
  target_compile_definitions(engine_compiler_headers_test PRIVATE OWN_FACTOR=7)
  fuse_kernel_headers(engine_compiler_headers_test "${listed}/functions.hpp" "${listed}/standard_facts.hpp")
endif()

# One rank of three fails, at each of the moments that tests/mpi/failing_rank.cpp knows.
if(TARGET mpi_distributed_test)
  fuse_add_program(failing_rank tests/mpi/failing_rank "${PROJECT_SOURCE_DIR}/tests/mpi/failing_rank.cpp")
  target_compile_options(failing_rank PRIVATE -O0)
  fuse_link_parts(failing_rank mpi)
  add_dependencies(fuse_tests failing_rank)
  foreach(way exchange reduce gather kernel kept uncaught)
    add_test(NAME mpi.failing_rank.${way} COMMAND "${MPIEXEC_EXECUTABLE}" -n 3 $<TARGET_FILE:failing_rank> ${way})
    fuse_mark_mpi_test(mpi.failing_rank.${way})
    set_tests_properties(mpi.failing_rank.${way} PROPERTIES TIMEOUT 60 FAIL_REGULAR_EXPRESSION "went through"
                         PASS_REGULAR_EXPRESSION "the ice broke.*(rank 1 stopped|on signal 6)")
  endforeach()
endif()
