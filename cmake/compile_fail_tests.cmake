# Each tests/compile_fail/<name>.cpp is the test compile_fail.<name>; check_misuse.cmake says what it checks.

set(misuse_flags ${fuse_bare_flags} -DFUSE_COMPILED_LIBRARY ${OpenMP_CXX_FLAGS})

file(GLOB misuse_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/compile_fail/*.cpp")
foreach(source IN LISTS misuse_sources)
  cmake_path(GET source STEM name)
  add_test(NAME compile_fail.${name}
           COMMAND "${CMAKE_COMMAND}" "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DFLAGS=${misuse_flags}"
                   "-DSOURCE=${source}" -DSHORT=${FUSE_SHORT_BUILD} -P "${CMAKE_CURRENT_LIST_DIR}/check_misuse.cmake")
  set_tests_properties(compile_fail.${name} PROPERTIES LABELS compile-fail)
endforeach()
