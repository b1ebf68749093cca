# Each examples/<name>.cpp is the target <name>, and with --quick the test example.<name>.

add_custom_target(fuse_examples)

file(GLOB example_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/*.cpp")
foreach(source IN LISTS example_sources)
  cmake_path(GET source STEM name)
  fuse_add_program(${name} "examples/${name}" "${source}")
  add_dependencies(fuse_examples ${name})
  add_test(NAME example.${name} COMMAND ${name} --quick)
  set_tests_properties(example.${name} PROPERTIES LABELS example SKIP_REGULAR_EXPRESSION "skipped:")
endforeach()

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  # Its routine works on the host's arrays, and needs no CUDA.
  add_executable(from_fortran examples/from_fortran/model.f90 examples/from_fortran/diffusion.cpp)
  set_target_properties(from_fortran PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
  target_link_libraries(from_fortran PRIVATE fuse::fuse)
  add_dependencies(fuse_examples from_fortran)
  add_test(NAME example.from_fortran COMMAND from_fortran)
else()
  add_test(NAME example.from_fortran COMMAND "${CMAKE_COMMAND}" -E echo "skipped: no Fortran compiler was found")
endif()
set_tests_properties(example.from_fortran PROPERTIES LABELS example SKIP_REGULAR_EXPRESSION "skipped:")
