# Builds and runs the project in outside/, which gets fuse by ROUTE in the manual's own words.

cmake_minimum_required(VERSION 3.22)

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

if(NOT COMPILER)
  message("skipped: the compiler was not found")
  return()
endif()

file(REMOVE_RECURSE "${WORK}")
file(READ "${SOURCE}/docs/embedding.md" manual)

# Writes the commands in the manual's row that starts with `route`, for the outside project to include.
function(copy_route route)
  string(REGEX MATCH "\n\\| ${route}[^|]*\\|([^|]*)" row "${manual}")
  string(REGEX MATCHALL "[A-Za-z_]+\\([^)]*\\)" commands "${CMAKE_MATCH_1}")
  list(JOIN commands "\n" commands)
  string(REPLACE "<url>" "\"file://${WORK}/repository\"" commands "${commands}")
  file(WRITE "${WORK}/project/route.cmake" "${commands}\n")
endfunction()

if(ROUTE STREQUAL nvcc)
  string(REGEX MATCH "\nnvcc [^\n]*" command "${manual}")
  file(READ "${SOURCE}/README.md" readme)
  string(REGEX MATCH "\n#include <fuse/fuse.hpp>[^`]*" program "${readme}")
  file(WRITE "${WORK}/model.cpp" "${program}")
  cmake_path(GET COMPILER PARENT_PATH tools)
  run("${CMAKE_COMMAND}" -E env "FUSE=${SOURCE}" "PATH=${tools}:$ENV{PATH}"
      "CPATH=${BOOST}" sh -c "${command} && ./model" WORKING_DIRECTORY "${WORK}")
  return()
endif()

file(COPY "${CMAKE_CURRENT_LIST_DIR}/outside/" DESTINATION "${WORK}/project")
if(ROUTE STREQUAL install)
  run("${CMAKE_COMMAND}" --install "${BINARY}" --prefix "${WORK}/first")
  # An installed copy can be moved.
  file(RENAME "${WORK}/first" "${WORK}/moved")
  set(where "-DCMAKE_PREFIX_PATH=${WORK}/moved")
  copy_route("`cmake -B")
elseif(ROUTE STREQUAL archive)
  cmake_path(REPLACE_FILENAME CMAKE_COMMAND cpack OUTPUT_VARIABLE cpack)
  run("${cpack}" --config "${BINARY}/CPackConfig.cmake" -B "${WORK}/packed")
  file(GLOB archive "${WORK}/packed/*.tar.gz")
  file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${WORK}/unpacked")
  file(GLOB prefix "${WORK}/unpacked/*")
  set(where "-DCMAKE_PREFIX_PATH=${prefix}")
  copy_route("`cmake -B")
elseif(ROUTE STREQUAL subdirectory)
  file(CREATE_LINK "${SOURCE}" "${WORK}/project/fuse" SYMBOLIC)
  copy_route("A copy")
else()
  # A repository of its own holds what is in the working tree, committed or not.
  find_program(git git)
  if(NOT git)
    message("skipped: git was not found")
    return()
  endif()
  file(COPY "${SOURCE}/CMakeLists.txt" "${SOURCE}/cmake" "${SOURCE}/include" "${SOURCE}/src"
       DESTINATION "${WORK}/repository")
  set(git "${git}" -C "${WORK}/repository" -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false)
  run(${git} init --quiet --initial-branch=main)
  run(${git} add .)
  run(${git} commit --quiet --no-verify --message fuse)
  copy_route("A git URL")
endif()

# Configures the project with further options, and checks whether its own source is then optimised. The
# sources of fuse must be optimised always.
function(configure optimised)
  run("${CMAKE_COMMAND}" -S "${WORK}/project" -B "${WORK}/build" ${where} "-DEXAMPLES=${SOURCE}/examples"
      "-DCMAKE_CXX_COMPILER=${COMPILER}" "-DFUSE_BOOST_INCLUDE_DIR=${BOOST}" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
      "-DLIBRARY=${LIBRARY}" "-DPARTS=${PARTS}" ${ARGN})
  file(READ "${WORK}/build/compile_commands.json" commands)
  string(JSON count LENGTH "${commands}")
  math(EXPR last "${count} - 1")
  foreach(index RANGE ${last})
    string(JSON command GET "${commands}" ${index} command)
    if(command MATCHES " -W" OR NOT command MATCHES "/(tendency|fuse_compiled|fuse_compiled_netcdf|fuse_embedded)\\.dir/")
      message(FATAL_ERROR "fuse brought programs or warning flags of its own:\n${command}")
    endif()
    string(REGEX MATCHALL " -O[0-3]" levels "${command}")
    list(POP_BACK levels level)
    if(command MATCHES "/fuse_embedded\\.dir/")  # It holds no code.
      continue()
    elseif(command MATCHES "/tendency\\.dir/" AND NOT optimised)
      set(wanted "^( -O0)?$")
    else()
      set(wanted "-O[23]")
    endif()
    if(NOT "${level}" MATCHES "${wanted}")
      message(FATAL_ERROR "With '${ARGN}', the optimisation should match ${wanted}:\n${command}")
    endif()
  endforeach()
endfunction()

configure(OFF -DCMAKE_BUILD_TYPE=Debug)
configure(ON -DCMAKE_BUILD_TYPE= -DCMAKE_CXX_FLAGS=)
if(SHORT)
  # A launcher spares the sources of fuse the optimiser too.
  file(WRITE "${WORK}/unoptimised" "#!/bin/sh\nexec \"$@\" -O0\n")
  file(CHMOD "${WORK}/unoptimised" PERMISSIONS OWNER_READ OWNER_EXECUTE)
  configure(OFF -DCMAKE_BUILD_TYPE= -DCMAKE_CXX_FLAGS=-O0 "-DCMAKE_CXX_COMPILER_LAUNCHER=${WORK}/unoptimised")
endif()
run("${CMAKE_COMMAND}" --build "${WORK}/build")
run("${WORK}/build/tendency")
# Tools that follow links would go round in a circle.
file(REMOVE "${WORK}/project/fuse")
