# Checks that a misuse of the library gets a short, helpful compiler error:
#
#   cmake -DCOMPILER=<c++> -DFLAGS=<list> -DSOURCE=<file> -P check_misuse.cmake
#
# The source must compile as it is and fail with -DMISUSE. The first error must hold the text of each
# "// Expect: <text>" line. A line "// Flags: <flags>" adds to both compilations.
cmake_minimum_required(VERSION 3.22)

set(line_limit 30)
set(ENV{LC_ALL} C)  # English messages with plain quotes.

file(READ "${SOURCE}" text)
string(PREPEND text "\n")
if(NOT text MATCHES "\n// Expect: [^\n]")
  message(FATAL_ERROR "${SOURCE} needs a line \"// Expect: <text>\".")
endif()
if(text MATCHES "\n// Flags: ([^\n]+)")
  separate_arguments(own_flags UNIX_COMMAND "${CMAKE_MATCH_1}")
endif()

macro(compile)
  execute_process(COMMAND "${COMPILER}" ${FLAGS} ${own_flags} ${ARGN} -fsyntax-only "${SOURCE}"
                  RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
endmacro()

function(fail reason)
  message(NOTICE "${output}")
  message(FATAL_ERROR "${reason}")
endfunction()

# A short build leaves this to the linter, which compiles every source as it is.
if(NOT SHORT)
  compile()
  if(NOT status EQUAL 0)
    fail("The source must compile without -DMISUSE.")
  endif()
endif()

compile(-DMISUSE)
if(status EQUAL 0)
  fail("The misuse compiled.")
endif()

string(REGEX MATCH "error: [^\n]*" first_error "${output}")
# The texts never pass through a list, which would split them at semicolons.
while(text MATCHES "\n// Expect: ([^\n]+)(.*)")
  set(expected "${CMAKE_MATCH_1}")
  set(text "${CMAKE_MATCH_2}")
  string(FIND "${first_error}" "${expected}" position)
  if(position EQUAL -1)
    fail("The first error does not say \"${expected}\".")
  endif()
endwhile()

string(REGEX REPLACE "[^\n]" "" newlines "${output}")
string(LENGTH "${newlines}" line_count)
if(line_count GREATER_EQUAL line_limit)
  fail("The compiler printed ${line_count} lines, and must print fewer than ${line_limit}.")
endif()
message(NOTICE "${output}")
