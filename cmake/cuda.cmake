# Decides whether the project's own programs are compiled with nvcc, and for which GPU.

find_program(FUSE_NVCC nvcc PATHS /usr/local/cuda/bin)
mark_as_advanced(FUSE_NVCC)
if((FUSE_NVCC OR CMAKE_CUDA_COMPILER OR DEFINED ENV{CUDACXX}) AND NOT FUSE_SANITIZE)
  set(cuda_by_default ON)
else()
  set(cuda_by_default OFF)
endif()
option(FUSE_CUDA "Compile the tests, examples and benchmarks as CUDA" ${cuda_by_default})
if(NOT FUSE_CUDA)
  message(STATUS "fuse: building for the CPU alone")
  return()
endif()

if(FUSE_NVCC AND NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER "${FUSE_NVCC}")
endif()

# The driver is asked directly, since CMake's own "native" needs version 3.24 and fails without a GPU.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  RESULT_VARIABLE query_status OUTPUT_VARIABLE capabilities ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" capabilities "${capabilities}")
  if(query_status EQUAL 0 AND capabilities)
    list(REMOVE_DUPLICATES capabilities)
    string(REPLACE "." "" CMAKE_CUDA_ARCHITECTURES "${capabilities}")
  else()
    set(CMAKE_CUDA_ARCHITECTURES 90)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CACHE STRING "The GPUs to compile for")
endif()

enable_language(CUDA)
fuse_check_compilers()
message(STATUS "fuse: building for the CPU and for CUDA architecture ${CMAKE_CUDA_ARCHITECTURES}")
