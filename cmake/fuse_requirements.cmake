# What a user of fuse needs. Both the source tree and an installed copy define their target with this.

include("${CMAKE_CURRENT_LIST_DIR}/fuse_kernel_headers.cmake")

# Gives flags to the host compiler, whether it runs by itself or behind nvcc.
function(fuse_host_options target)
  foreach(flag IN LISTS ARGN)
    target_compile_options(${target} INTERFACE $<$<COMPILE_LANGUAGE:CXX>:${flag}>
                                               $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${flag}>)
  endforeach()
endfunction()

# fuse's core/macros.hpp has the same limits, for a language that is enabled later and for builds without CMake.
function(fuse_check_compilers)
  set(oldest_GNU 11)
  set(oldest_Clang 14)
  set(oldest_NVIDIA 12.0.140)  # 12.0.76 drops members from designated initialisers.
  foreach(language CXX CUDA)
    set(name "${CMAKE_${language}_COMPILER_ID}")
    set(version "${CMAKE_${language}_COMPILER_VERSION}")
    if(DEFINED oldest_${name} AND version VERSION_LESS oldest_${name})
      message(FATAL_ERROR "fuse needs version ${oldest_${name}} or later of ${CMAKE_${language}_COMPILER}, "
                          "which is ${version}.")
    endif()
  endforeach()
  foreach(architecture IN LISTS CMAKE_CUDA_ARCHITECTURES)
    if(architecture MATCHES "^[0-9]+" AND CMAKE_MATCH_0 LESS 70)
      message(FATAL_ERROR "fuse needs compute capability 7.0 or more, but CMAKE_CUDA_ARCHITECTURES has "
                          "${architecture}. Name your GPU, as in -DCMAKE_CUDA_ARCHITECTURES=80.")
    endif()
  endforeach()
endfunction()

# Compiles the parts of fuse that have no templates, from the sources in one folder. This happens in the user's own
# build, so that they have the user's compiler and flags.
function(fuse_add_compiled_library target source_dir)
  file(GLOB sources CONFIGURE_DEPENDS "${source_dir}/*.cpp")
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${target} PUBLIC ${ARGN})
  target_compile_definitions(${target} PUBLIC FUSE_COMPILED_LIBRARY)
  # A debug build should not slow the planner down, and a shared library must be able to link it.
  target_compile_options(${target} PRIVATE -O3 -fno-semantic-interposition)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_SCAN_FOR_MODULES OFF)
endfunction()

# Defines fuse::fuse and fuse::header_only. They are imported targets, so a project can export its own targets
# that link them.
function(fuse_add_targets include_dir source_dir)
  add_library(fuse_headers INTERFACE)
  fuse_add_requirements(fuse_headers "${include_dir}")
  fuse_add_embedded_library("${include_dir}")
  target_link_libraries(fuse_headers INTERFACE fuse_embedded)
  add_library(fuse::header_only INTERFACE IMPORTED GLOBAL)
  target_link_libraries(fuse::header_only INTERFACE fuse_headers)
  fuse_add_compiled_library(fuse_compiled "${source_dir}" fuse_headers)
  set_target_properties(fuse_compiled PROPERTIES FUSE_SOURCE_DIR "${source_dir}")
  add_library(fuse::fuse INTERFACE IMPORTED GLOBAL)
  target_link_libraries(fuse::fuse INTERFACE fuse_compiled)
  set(FUSE_AUTOGRAD_FILE "${include_dir}/fuse/python/autograd.py" CACHE INTERNAL "The helper for PyTorch")
endfunction()

function(fuse_add_requirements target include_dir)
  fuse_check_compilers()
  target_include_directories(${target} INTERFACE "${include_dir}")

  target_compile_features(${target} INTERFACE cxx_std_20)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)  # The first version to know that nvcc has C++20.
    target_compile_options(${target} INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
  else()
    target_compile_features(${target} INTERFACE cuda_std_20)
  endif()

  # Without a build type CMake does not optimise, and kernels on the CPU are then hundreds of times slower.
  foreach(language CXX CUDA)
    if(NOT CMAKE_${language}_FLAGS MATCHES "(^|[ =,])-O")
      target_compile_options(${target} INTERFACE $<$<AND:$<CONFIG:>,$<COMPILE_LANGUAGE:${language}>>:-O3>)
    endif()
  endforeach()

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
