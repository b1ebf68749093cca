# The program baroclinic_wave, and the tests that run it.

if(NOT TARGET baroclinic_wave)
  return()
endif()
target_link_libraries(baroclinic_wave PRIVATE fuse_dycore)
fuse_link_parts(baroclinic_wave netcdf mpi)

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
fuse_add_model_test(deep_and_moist "" --deep --case held-suarez-moist --elements 2 --days 0.03)
if(FUSE_SHORT_BUILD)
  fuse_add_model_test(deep_in_float "leaves out --deep and --terrain with --float" --deep --float)
  fuse_add_model_test(terrain_in_float "leaves out --deep and --terrain with --float" --terrain any.nc --float)
  fuse_add_model_test(sensitivity "leaves out --sensitivity" --sensitivity any.nc)
else()
  fuse_add_model_test(deep_in_float "" --deep --float --case held-suarez-moist)
  if(TARGET fuse::netcdf)
    foreach(stepper ars343 rosenbrock)
      fuse_add_model_test(sensitivity_${stepper} "" --stepper ${stepper} --overwrite
                          --sensitivity "${PROJECT_BINARY_DIR}/sensitivity_${stepper}.nc")
    endforeach()
  endif()
endif()
fuse_add_model_test(blow_up "blew up by day [0-9.]+, at [-0-9.]+ N, [-0-9.]+ E" --dt 20000 --days 30)
fuse_add_model_test(bad_step "--dt must be from" --dt 0)

add_test(NAME example.baroclinic_wave.nothing_lost
         COMMAND "${CMAKE_COMMAND}" "-DMODEL=$<TARGET_FILE:baroclinic_wave>" "-DNETCDF=$<TARGET_EXISTS:fuse::netcdf>"
                 "-DWORK=${PROJECT_BINARY_DIR}/runs/nothing_lost"
                 -P "${PROJECT_SOURCE_DIR}/tests/dycore/nothing_lost.cmake")
set_tests_properties(example.baroclinic_wave.nothing_lost PROPERTIES LABELS example)

if(TARGET fuse::netcdf)
  fuse_add_program(write_relief tests/dycore/write_relief "${PROJECT_SOURCE_DIR}/tests/dycore/write_relief.cpp")
  fuse_link_parts(write_relief netcdf)
  add_dependencies(fuse_examples write_relief)
endif()

function(fuse_add_same_bits_test name device mpirun)
  add_test(NAME ${name}/${device}
           COMMAND "${CMAKE_COMMAND}" "-DPROGRAMS=${PROJECT_BINARY_DIR}" -DDEVICE=${device} "-DMPIRUN=${mpirun}"
                   "-DWORK=${PROJECT_BINARY_DIR}/runs/${name}.${device}"
                   -P "${PROJECT_SOURCE_DIR}/tests/dycore/same_bits.cmake")
  set_tests_properties(${name}/${device} PROPERTIES LABELS example SKIP_REGULAR_EXPRESSION "skipped:")
endfunction()

foreach(device cpu cuda)
  if(TARGET fuse::netcdf)
    fuse_add_same_bits_test(example.baroclinic_wave.restart ${device} "")
  else()
    fuse_add_skipped_test(example.baroclinic_wave.restart/${device} "netCDF-C or UDUNITS-2 was not found" example)
  endif()
  if(TARGET fuse::netcdf AND TARGET fuse::mpi)
    fuse_add_same_bits_test(mpi.baroclinic_wave ${device} "${MPIEXEC_EXECUTABLE}")
    fuse_mark_mpi_test(mpi.baroclinic_wave/${device})
  else()
    fuse_add_skipped_test(mpi.baroclinic_wave/${device} "it needs MPI and netCDF-C" mpi)
  endif()
endforeach()
