# Each tests/compile_fail/<name>.cpp is the test compile_fail.<name>; check_misuse.cmake says what it checks.

set(misuse_flags -std=c++20 -DFUSE_COMPILED_LIBRARY ${OpenMP_CXX_FLAGS})
foreach(folder include tests examples)
  list(APPEND misuse_flags "-I${PROJECT_SOURCE_DIR}/${folder}")
endforeach()
if(NOT FUSE_BOOST_INCLUDE_DIR IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  list(APPEND misuse_flags -isystem "${FUSE_BOOST_INCLUDE_DIR}")
endif()

file(GLOB misuse_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/compile_fail/*.cpp")
foreach(source IN LISTS misuse_sources)
  cmake_path(GET source STEM name)
  add_test(NAME compile_fail.${name}
           COMMAND "${CMAKE_COMMAND}" "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DFLAGS=${misuse_flags}"
                   "-DSOURCE=${source}" -P "${CMAKE_CURRENT_LIST_DIR}/check_misuse.cmake")
  set_tests_properties(compile_fail.${name} PROPERTIES LABELS compile-fail)
endforeach()
