# What the project's own tests, examples and benchmarks share. None of it reaches users of fuse::fuse.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(FUSE_CCACHE ccache)
mark_as_advanced(FUSE_CCACHE)
foreach(language CXX CUDA)
  if(FUSE_CCACHE AND NOT DEFINED CMAKE_${language}_COMPILER_LAUNCHER)
    # In this mode ccache does not preprocess each new file before the compiler does.
    set(CMAKE_${language}_COMPILER_LAUNCHER env CCACHE_DEPEND=1 "${FUSE_CCACHE}")
  endif()
endforeach()

# A short build runs no kernel of nvcc's, so it stops at PTX.
if(FUSE_SHORT_BUILD AND FUSE_CUDA)
  set(fuse_whole_architectures ${CMAKE_CUDA_ARCHITECTURES})
  list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^([0-9]+)$" "\\1-virtual")
endif()

add_library(fuse_program_options INTERFACE)
target_include_directories(fuse_program_options INTERFACE "${PROJECT_SOURCE_DIR}/examples")

# For the tests that call a compiler themselves.
set(fuse_bare_flags -std=c++20 "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_SOURCE_DIR}/tests"
                    "-I${PROJECT_SOURCE_DIR}/examples")
if(NOT FUSE_BOOST_INCLUDE_DIR IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  list(APPEND fuse_bare_flags -isystem "${FUSE_BOOST_INCLUDE_DIR}")
endif()

# Every header that examples.cmake lists with fuse_kernel_headers, for the tests that run the examples' code.
set(fuse_example_kernel_headers
  atmosphere/two_stream_layer.hpp ocean/convection.hpp ocean/seawater.hpp soil/van_genuchten.hpp)
list(TRANSFORM fuse_example_kernel_headers PREPEND "${PROJECT_SOURCE_DIR}/examples/")

set(FUSE_HOST_ARCH native CACHE STRING "The value of -march; change it to run the programs on another CPU")
fuse_host_options(fuse_program_options -march=${FUSE_HOST_ARCH} -Wall -Wextra -Werror)
# To nvcc, calling a host function from device code can be a mere warning.
target_compile_options(fuse_program_options INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
if(NOT OpenMP_CXX_FOUND)
  fuse_host_options(fuse_program_options -Wno-unknown-pragmas)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
  fuse_host_options(fuse_program_options -Wno-restrict)  # A false alarm on "text" + std::string.
endif()

# Collecting garbage would take a tenth of the compiler's time, to save memory that these builds can spare.
if((FUSE_SHORT_BUILD OR FUSE_SANITIZE) AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  fuse_host_options(fuse_program_options -pipe --param=ggc-min-heapsize=1500000)
endif()

if(FUSE_SANITIZE)
  if(FUSE_CUDA OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    message(FATAL_ERROR "FUSE_SANITIZE needs g++ and FUSE_CUDA=OFF.")
  endif()
  # Without optimisation, instrumented stages compile in less than half the time.
  target_compile_options(fuse_program_options INTERFACE
    -O0 -g1 -UNDEBUG -D_GLIBCXX_ASSERTIONS -fno-omit-frame-pointer
    -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(fuse_program_options INTERFACE -fsanitize=address,undefined)
endif()

# The library's own sources get the same warnings, instruction set and sanitizers as the programs.
foreach(target fuse_compiled fuse_compiled_netcdf)
  if(TARGET ${target})
    target_link_libraries(${target} PRIVATE fuse_program_options)
    set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}")
  endif()
endforeach()

# Sets `result` to the comment lines that open a source file, each after a newline.
function(fuse_opening_comment result source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(READ "${source}" text LIMIT 4096)
  set(comment "")
  if(text MATCHES "^(//[^\n]*\n|\n)+")
    set(comment "${CMAKE_MATCH_0}")
  endif()
  set(${result} "\n${comment}" PARENT_SCOPE)
endfunction()

# With FUSE_CUDA, every source is compiled as CUDA unless it opens with the line "// Host only".
function(fuse_add_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  target_link_libraries(${target} PRIVATE fuse::fuse fuse_program_options)
  foreach(source IN LISTS ARGN)
    fuse_opening_comment(comment "${source}")
    if(FUSE_CUDA AND NOT comment MATCHES "\n// Host only\n")
      set_source_files_properties("${source}" PROPERTIES LANGUAGE CUDA)
    endif()
  endforeach()
endfunction()

# The same for sources that a short build gives to the host's compiler, with the optimisation `level`.
function(fuse_add_spared_sources target level)
  if(FUSE_SHORT_BUILD)
    set(FUSE_CUDA OFF)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS ${level})
  endif()
  fuse_add_sources(${target} ${ARGN})
endfunction()

# Adds an executable at `path` under the build folder, from the sources that follow.
function(fuse_add_program target path)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  add_executable(${target})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME "${name}" RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  fuse_add_sources(${target} ${ARGN})
endfunction()

# Links an imported library, through its static archive if one lies beside it: the program then also runs on
# machines that lack the library.
function(fuse_link_static target imported)
  get_target_property(location ${imported} LOCATION)
  string(REGEX REPLACE "\\.so[.0-9a-z]*$" ".a" archive "${location}")
  if(archive STREQUAL location OR NOT EXISTS "${archive}")
    target_link_libraries(${target} PRIVATE ${imported})
  else()
    target_link_libraries(${target} PRIVATE "${archive}")
    target_include_directories(${target} SYSTEM PRIVATE
      $<TARGET_PROPERTY:${imported},INTERFACE_INCLUDE_DIRECTORIES>)
  endif()
endfunction()

# Links those of the optional parts that follow, netcdf and mpi, which were found, and defines FUSE_WITH_<PART>.
function(fuse_link_parts target)
  foreach(part IN LISTS ARGN)
    if(TARGET fuse::${part})
      string(TOUPPER "${part}" name)
      target_link_libraries(${target} PRIVATE fuse::${part})
      # Open MPI's old C++ bindings would be one more library to load.
      target_compile_definitions(${target} PRIVATE FUSE_WITH_${name} OMPI_SKIP_MPICXX)
    endif()
  endforeach()
endfunction()

function(fuse_add_skipped_test name reason)
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped:" LABELS "${ARGN}")
endfunction()

# For a test that calls mpirun. It may have more ranks than the machine has cores, and run as a container's root.
function(fuse_mark_mpi_test name)
  set(environment OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
                  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
                  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1)
  set_tests_properties(${name} PROPERTIES LABELS mpi ENVIRONMENT "${environment}" TIMEOUT 600)
endfunction()
