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

target_link_libraries(baroclinic_wave PRIVATE fuse_dycore)

# Runs the model with the flags that follow. It must succeed or, given a `message`, print that.
function(fuse_add_model_test name message)
  add_test(NAME example.baroclinic_wave.${name} COMMAND baroclinic_wave --quick ${ARGN})
  set_tests_properties(example.baroclinic_wave.${name} PROPERTIES LABELS example)
  if(message)
    set_tests_properties(example.baroclinic_wave.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${message}")
  endif()
endfunction()
fuse_add_model_test(rosenbrock "" --stepper rosenbrock)
fuse_add_model_test(held_suarez "" --case held-suarez)
fuse_add_model_test(moist "" --case held-suarez-moist)
fuse_add_model_test(moist_in_float "" --case held-suarez-moist --float)
fuse_add_model_test(blow_up "blew up by day [0-9.]+, at [-0-9.]+ N, [-0-9.]+ E" --dt 20000 --days 30)
fuse_add_model_test(bad_step "--dt must be from" --dt 0)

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
