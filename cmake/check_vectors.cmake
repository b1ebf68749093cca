# Checks that g++ turns the divisions of a source into vector code, both in float and in double:
#
#   cmake -DCOMPILER=<g++> -DFLAGS=<list> -DSOURCE=<file> -P check_vectors.cmake
cmake_minimum_required(VERSION 3.22)

execute_process(COMMAND "${COMPILER}" ${FLAGS} -march=x86-64-v3 -fopenmp -fno-math-errno -fno-trapping-math
                        -S "${SOURCE}" -o -
                OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
foreach(instruction vdivps vdivpd)
  if(NOT text MATCHES "${instruction}[^\n]*ymm")
    message(FATAL_ERROR "The code of ${SOURCE} has no ${instruction} on a whole vector.")
  endif()
endforeach()
