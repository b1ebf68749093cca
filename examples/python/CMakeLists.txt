cmake_minimum_required(VERSION 3.22)
project(fuse_example LANGUAGES CXX)

option(WITH_CUDA "Compile the schemes with nvcc, so that they also take arrays on a GPU" OFF)
if(WITH_CUDA)
  set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "The GPUs to compile for")
  enable_language(CUDA)
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
# A package of your own would use find_package(fuse) or FetchContent here.
set(FUSE_NETCDF OFF)
set(FUSE_MPI OFF)
add_subdirectory(../.. fuse EXCLUDE_FROM_ALL)

foreach(module conduction soil)
  # Without NOMINSIZE, nanobind would optimise the kernels for size.
  nanobind_add_module(${module} NOMINSIZE NB_SUPPRESS_WARNINGS src/${module}.cpp)
  target_link_libraries(${module} PRIVATE fuse::fuse)
  if(WITH_CUDA)
    set_source_files_properties(src/${module}.cpp PROPERTIES LANGUAGE CUDA)
    set_target_properties(${module} PROPERTIES CUDA_VISIBILITY_PRESET hidden)
  endif()
  install(TARGETS ${module} LIBRARY DESTINATION fuse_example)
endforeach()
install(FILES "${FUSE_AUTOGRAD_FILE}" DESTINATION fuse_example)

target_include_directories(soil PRIVATE ..)
if(WITH_CUDA)
  fuse_kernel_headers(soil ../soil/van_genuchten.hpp)
endif()
