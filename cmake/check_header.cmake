# Fails unless HEADER alone declares each public name that the code in the folder BLOCKS uses.
cmake_minimum_required(VERSION 3.22)

file(READ "${CMAKE_CURRENT_LIST_DIR}/../docs/names.md" index)
string(REGEX REPLACE "^.*## Names" "" index "${index}")
string(REGEX MATCHALL "\\| `[^`]*`" index "${index}")
string(REGEX MATCHALL "[A-Za-z_][A-Za-z0-9_]*" public "${index}")

set(source "#include <${HEADER}>\n")
file(GLOB blocks "${BLOCKS}/*.inc")
foreach(block IN LISTS blocks)
  file(READ "${block}" code)
  # Comments, strings and members may spell a public name by chance.
  string(REGEX REPLACE "//[^\n]*|\"[^\"]*\"|\\.[A-Za-z0-9_]+" " " code "${code}")
  string(REGEX MATCHALL "[A-Za-z_][A-Za-z0-9_]*" words "${code}")
  foreach(word IN LISTS words)
    if(word IN_LIST public AND NOT word MATCHES "^FUSE_")
      string(APPEND source "using fuse::${word};\n")
    endif()
  endforeach()
endforeach()
if(NOT source MATCHES "using")
  message(FATAL_ERROR "The code in ${BLOCKS} uses no public name.")
endif()

file(WRITE "${BLOCKS}/names.cpp" "${source}")
execute_process(COMMAND "${COMPILER}" ${FLAGS} -fsyntax-only "${BLOCKS}/names.cpp" COMMAND_ERROR_IS_FATAL ANY)
