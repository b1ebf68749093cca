# The test ptx.float_kernels; check_ptx.cmake says what it checks.

set(ptx_flags -std=c++20 -O3 -arch=sm_90 -DFUSE_COMPILED_LIBRARY
              "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_SOURCE_DIR}/examples")
if(NOT FUSE_BOOST_INCLUDE_DIR IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  list(APPEND ptx_flags -isystem "${FUSE_BOOST_INCLUDE_DIR}")
endif()
add_test(NAME ptx.float_kernels
         COMMAND "${CMAKE_COMMAND}" "-DNVCC=${CMAKE_CUDA_COMPILER}" "-DFLAGS=${ptx_flags}"
                 "-DSOURCE=${PROJECT_SOURCE_DIR}/tests/ptx/float_kernels.cu"
                 "-DPTX=${PROJECT_BINARY_DIR}/float_kernels.ptx" -P "${CMAKE_CURRENT_LIST_DIR}/check_ptx.cmake")
set_tests_properties(ptx.float_kernels PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: ")
