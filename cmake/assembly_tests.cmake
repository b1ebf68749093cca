# Tests that read what a compiler made of a source in tests/assembly/. Their scripts say what they check.

set(assembly_folder "${PROJECT_SOURCE_DIR}/tests/assembly")
set(assembly_flags ${fuse_bare_flags} -O3 -DFUSE_COMPILED_LIBRARY)

add_test(NAME assembly.float_kernels
         COMMAND "${CMAKE_COMMAND}" "-DNVCC=${CMAKE_CUDA_COMPILER}" "-DFLAGS=${assembly_flags};-arch=sm_90"
                 "-DSOURCE=${assembly_folder}/float_kernels.cu"
                 "-DPTX=${PROJECT_BINARY_DIR}/float_kernels.ptx" -P "${CMAKE_CURRENT_LIST_DIR}/check_ptx.cmake")
set_tests_properties(assembly.float_kernels PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: ")

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12
   AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_test(NAME assembly.vector_solves
           COMMAND "${CMAKE_COMMAND}" "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DFLAGS=${assembly_flags}"
                   "-DSOURCE=${assembly_folder}/vector_solves.cpp" -P "${CMAKE_CURRENT_LIST_DIR}/check_vectors.cmake")
else()
  fuse_add_skipped_test(assembly.vector_solves "it needs g++ 12 or later on x86-64")
endif()
