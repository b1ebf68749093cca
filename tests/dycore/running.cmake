# Runs programs in the folder WORK, which it empties.

file(REMOVE_RECURSE "${WORK}")
file(MAKE_DIRECTORY "${WORK}")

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
  string(REGEX MATCHALL "baroclinic_wave: " messages "${printed}")
  list(LENGTH messages count)
  set(message_count ${count} PARENT_SCOPE)
  if(status EQUAL 0 OR NOT printed MATCHES "${cause}")
    message(FATAL_ERROR "${ARGN} should fail with '${cause}':\n${printed}")
  endif()
endfunction()
