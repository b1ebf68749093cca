cmake_minimum_required(VERSION 3.22)

file(STRINGS include/fuse/version.hpp fuse_version REGEX "^#define FUSE_VERSION_")
list(TRANSFORM fuse_version REPLACE "^.* " "")
list(JOIN fuse_version . fuse_version)
project(fuse VERSION ${fuse_version} DESCRIPTION "Fused column kernels for CPUs and GPUs" LANGUAGES CXX)

include(cmake/library.cmake)

# A project that adds this folder gets the library alone, and enables CUDA itself if it wants it.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
include(cmake/package.cmake)

option(FUSE_PROGRAMS "Build the tests, examples and benchmarks" ON)
if(NOT FUSE_PROGRAMS)
  return()
endif()
option(FUSE_SANITIZE "Build only the tests, with ASan and UBSan" OFF)

include(cmake/cuda.cmake)
include(cmake/programs.cmake)
include(cmake/dycore.cmake)
enable_testing()
include(cmake/tests.cmake)
include(cmake/docs_tests.cmake)
if(NOT FUSE_SANITIZE)
  include(cmake/compile_fail_tests.cmake)
  include(cmake/ptx_tests.cmake)
  include(cmake/package_tests.cmake)
  include(cmake/examples.cmake)
  include(cmake/model_tests.cmake)
  include(cmake/benchmarks.cmake)
endif()
