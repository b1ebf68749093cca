# Builds and runs the project in outside/, which gets fuse by ROUTE.

cmake_minimum_required(VERSION 3.22)

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

if(NOT COMPILER)
  message("skipped: the compiler was not found")
  return()
endif()

file(REMOVE_RECURSE "${WORK}")
if(ROUTE STREQUAL install)
  run("${CMAKE_COMMAND}" --install "${BINARY}" --prefix "${WORK}/first")
  # An installed copy can be moved.
  file(RENAME "${WORK}/first" "${WORK}/moved")
  set(where "-DCMAKE_PREFIX_PATH=${WORK}/moved")
elseif(ROUTE STREQUAL archive)
  cmake_path(REPLACE_FILENAME CMAKE_COMMAND cpack OUTPUT_VARIABLE cpack)
  run("${cpack}" --config "${BINARY}/CPackConfig.cmake" -B "${WORK}/packed")
  file(GLOB archive "${WORK}/packed/*.tar.gz")
  file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${WORK}/unpacked")
  file(GLOB prefix "${WORK}/unpacked/*")
  set(where "-DCMAKE_PREFIX_PATH=${prefix}")
elseif(ROUTE STREQUAL subdirectory)
  set(where "-DFUSE_FOLDER=${SOURCE}")
else()
  # A repository of its own holds what is in the working tree, committed or not.
  find_program(git git)
  if(NOT git)
    message("skipped: git was not found")
    return()
  endif()
  file(COPY "${SOURCE}/CMakeLists.txt" "${SOURCE}/cmake" "${SOURCE}/include" DESTINATION "${WORK}/repository")
  set(git "${git}" -C "${WORK}/repository" -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false)
  run(${git} init --quiet --initial-branch=main)
  run(${git} add .)
  run(${git} commit --quiet --no-verify --message fuse)
  set(where "-DFUSE_URL=file://${WORK}/repository")
endif()

run("${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}/outside" -B "${WORK}/build" "${where}" "-DEXAMPLES=${SOURCE}/examples"
    "-DCMAKE_CXX_COMPILER=${COMPILER}" "-DFUSE_BOOST_INCLUDE_DIR=${BOOST}" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    "-DPARTS=${PARTS}")
file(READ "${WORK}/build/compile_commands.json" commands)
string(JSON count LENGTH "${commands}")
if(NOT count EQUAL 1 OR commands MATCHES " -W")
  message(FATAL_ERROR "fuse brought targets or warning flags of its own:\n${commands}")
endif()
run("${CMAKE_COMMAND}" --build "${WORK}/build")
run("${WORK}/build/tendency" --quick)
