# Builds the sources in all the folders of bench/ into one program, bench/fuse_bench.

# They take minutes to compile, so a short build leaves their check to the linter.
if(FUSE_SHORT_BUILD)
  return()
endif()

find_package(benchmark CONFIG QUIET)
if(NOT benchmark_FOUND)
  message(STATUS "fuse: Google Benchmark was not found, so the benchmarks are left out")
  return()
endif()

file(GLOB benchmark_sources CONFIGURE_DEPENDS
  "${PROJECT_SOURCE_DIR}/bench/*/*.cpp" "${PROJECT_SOURCE_DIR}/bench/*/*.cu")
if(NOT FUSE_CUDA)
  list(FILTER benchmark_sources EXCLUDE REGEX "\\.cu$")
endif()

if("${PROJECT_SOURCE_DIR}/bench/harness/main.cpp" IN_LIST benchmark_sources)
  fuse_add_program(fuse_bench bench/fuse_bench ${benchmark_sources})
  target_include_directories(fuse_bench PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(fuse_bench PRIVATE fuse_dycore fuse_single_column)
  fuse_kernel_headers(fuse_bench bench/sweeps/species.hpp examples/atmosphere/two_stream_layer.hpp
                      examples/soil/van_genuchten.hpp)
  fuse_link_parts(fuse_bench mpi)
  fuse_link_static(fuse_bench benchmark::benchmark)
  if(TARGET fuse_test_support)
    target_link_libraries(fuse_bench PRIVATE fuse_test_support)
  endif()

  find_package(Eigen3 CONFIG QUIET)
  if(TARGET Eigen3::Eigen AND Eigen3_VERSION VERSION_GREATER_EQUAL 3.4)
    # Only one source gets Eigen's options, so that installing Eigen rebuilds no other.
    get_target_property(eigen_options Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
    list(TRANSFORM eigen_options PREPEND -isystem)
    # This warning is a false alarm inside the compiler's own AVX-512 intrinsics.
    list(APPEND eigen_options $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
    set_property(SOURCE "${PROJECT_SOURCE_DIR}/bench/peers/tendency_eigen.cpp"
                 APPEND PROPERTY COMPILE_OPTIONS ${eigen_options})
  else()
    message(STATUS "fuse: Eigen 3.4 was not found, so its benchmarks will be skipped")
  endif()

  if(FUSE_CUDA)
    find_package(CUDAToolkit QUIET)
  endif()
  if(FUSE_CUDA AND TARGET CUDA::cusparse)
    target_link_libraries(fuse_bench PRIVATE CUDA::cusparse)
    set_property(SOURCE "${PROJECT_SOURCE_DIR}/bench/tridiagonal/cases.cpp"
                 APPEND PROPERTY COMPILE_DEFINITIONS FUSE_BENCH_CUSPARSE)
  elseif(FUSE_CUDA)
    message(STATUS "fuse: cuSPARSE was not found, so its benchmarks will be skipped")
  endif()
endif()
