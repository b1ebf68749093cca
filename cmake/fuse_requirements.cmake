# What a user of fuse needs. Both the source tree and an installed copy define their target with this.

# Gives flags to the host compiler, whether it runs by itself or behind nvcc.
function(fuse_host_options target)
  foreach(flag IN LISTS ARGN)
    target_compile_options(${target} INTERFACE $<$<COMPILE_LANGUAGE:CXX>:${flag}>
                                               $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${flag}>)
  endforeach()
endfunction()

function(fuse_add_requirements target include_dir)
  target_include_directories(${target} INTERFACE "${include_dir}")

  target_compile_features(${target} INTERFACE cxx_std_20)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)  # The first version to know that nvcc has C++20.
    target_compile_options(${target} INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
  else()
    target_compile_features(${target} INTERFACE cuda_std_20)
  endif()

  # Without these, a square root or a guarded division keeps a loop from vectorising.
  fuse_host_options(${target} -fno-math-errno -fno-trapping-math)

  # Hana is all headers, so a bare copy of Boost's include folder is enough.
  find_path(FUSE_BOOST_INCLUDE_DIR boost/hana.hpp
    HINTS ${Boost_ROOT} ENV BOOST_ROOT ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES}
    PATH_SUFFIXES include
    DOC "The folder that holds boost/hana.hpp")
  if(NOT FUSE_BOOST_INCLUDE_DIR)
    message(FATAL_ERROR "fuse needs Boost.Hana: install libboost-dev, or set FUSE_BOOST_INCLUDE_DIR.")
  endif()
  target_include_directories(${target} SYSTEM INTERFACE "${FUSE_BOOST_INCLUDE_DIR}")

  find_package(Threads REQUIRED)
  target_link_libraries(${target} INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(${target} INTERFACE OpenMP::OpenMP_CXX)
    target_compile_options(${target} INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${OpenMP_CXX_FLAGS}>)
  else()
    fuse_host_options(${target} -fopenmp-simd)  # One thread, but still vector loops.
  endif()
endfunction()
