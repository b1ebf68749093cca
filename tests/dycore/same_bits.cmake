# Runs the moist model over terrain in one go, and then in parts or on several ranks. The files must be the same.
#
#   PROGRAMS  the build folder     DEVICE  cpu or cuda     MPIRUN  empty for a test without ranks

cmake_minimum_required(VERSION 3.22)

file(REMOVE_RECURSE "${WORK}")
file(MAKE_DIRECTORY "${WORK}")
set(model "${PROGRAMS}/examples/baroclinic_wave" --elements 3 --levels 6 --dt 1440 --case held-suarez-moist
          --terrain relief.nc --device ${DEVICE})

# Sets `printed` and `status`.
function(try)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${WORK}" RESULT_VARIABLE status
                  OUTPUT_VARIABLE printed ERROR_VARIABLE printed)
  set(printed "${printed}" PARENT_SCOPE)
  set(status "${status}" PARENT_SCOPE)
endfunction()

macro(run)
  try(${ARGN})
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${ARGN} failed:\n${printed}")
  endif()
endmacro()

function(expect_refusal cause)
  try(${ARGN})
  if(status EQUAL 0 OR NOT printed MATCHES "${cause}")
    message(FATAL_ERROR "${ARGN} should fail with '${cause}':\n${printed}")
  endif()
endfunction()

# Takes the run to its end. Sets `summary` to its last day's line, and the statistics of its last winds.
function(finish name record)
  run(${ARGN} --days 0.25 --checkpoint ${name}.checkpoint --output ${name}.nc)
  string(REGEX MATCH " 0\\.250 [^\n]+" day "${printed}")
  run("${PROGRAMS}/examples/read_netcdf" ${name}.nc va --time ${record})
  string(REGEX MATCH "columns=10512 levels=6 .* missing=0" winds "${printed}")
  if(NOT day OR NOT winds)
    message(FATAL_ERROR "${name} lacks its last day, or its winds:\n${printed}")
  endif()
  set(summary "${day} ${winds}" PARENT_SCOPE)
endfunction()

function(expect_same name)
  finish(${name} ${ARGN})
  if(NOT summary STREQUAL expected)
    message(FATAL_ERROR "${name} gave\n${summary}\nin place of\n${expected}")
  endif()
  run("${CMAKE_COMMAND}" -E compare_files whole.checkpoint ${name}.checkpoint)
endfunction()

run("${PROGRAMS}/tests/dycore/write_relief" relief.nc)
try(${model} --days 0.1 --checkpoint parts.checkpoint --output parts.nc)
if(printed MATCHES "looking for a GPU|without CUDA")
  message("skipped: no GPU")
  return()
endif()
finish(whole 1 ${model})
set(expected "${summary}")

if(MPIRUN)
  foreach(ranks 1 2 3 4)
    expect_same(ranks_${ranks} 1 "${MPIRUN}" -n ${ranks} ${model})
  endforeach()
  run("${MPIRUN}" -n 2 ${model} --days 0.15 --restart parts.checkpoint --checkpoint parts.checkpoint)
  expect_same(parts 3 "${MPIRUN}" -n 3 ${model} --restart parts.checkpoint)
  expect_refusal("blew up by day" "${MPIRUN}" -n 3 ${model} --dt 20000 --days 30)
  expect_refusal("absent" "${MPIRUN}" -n 2 ${model} --restart absent)
else()
  expect_refusal("another grid" ${model} --levels 7 --restart parts.checkpoint)
  expect_refusal("--days must be more" ${model} --days 0.1 --restart parts.checkpoint)
  expect_refusal("different files" ${model} --output relief.nc)
  run(${model} --device cpu --days 0.15 --restart parts.checkpoint)
  expect_same(parts 2 ${model} --restart parts.checkpoint)
endif()
