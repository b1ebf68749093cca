# Gives tests/docs the manual's code, which extract_blocks.cmake copies out, and the optional parts that were found.

if(NOT TARGET docs_manual_test)
  return()
endif()

set(extract_script "${CMAKE_CURRENT_LIST_DIR}/extract_blocks.cmake")
set(manual_folder "${PROJECT_BINARY_DIR}/manual")
file(GLOB manual_pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual_pages} "${extract_script}")
# A block without a test fails the test docs.every_block, and does not keep anyone from building.
set(extract_command "${CMAKE_COMMAND}" "-DOUTPUT=${manual_folder}" -P "${extract_script}")
execute_process(COMMAND ${extract_command})
add_test(NAME docs.every_block COMMAND ${extract_command})

target_include_directories(docs_manual_test PRIVATE "${manual_folder}")
fuse_link_parts(docs_manual_test netcdf)
if(NOT FUSE_SANITIZE)  # MPI leaks.
  fuse_link_parts(docs_manual_test mpi)
endif()

# Each page's code needs only the header that the page names.
function(fuse_add_header_test page header)
  set(flags ${fuse_bare_flags})
  list(REMOVE_ITEM flags "-I${PROJECT_SOURCE_DIR}/tests" "-I${PROJECT_SOURCE_DIR}/examples")
  # With a bare include path, the reader's definitions follow all the names of fuse.hpp.
  if(NOT page STREQUAL reading)
    list(APPEND flags -DFUSE_COMPILED_LIBRARY)
  endif()
  foreach(part IN LISTS ARGN)
    if(NOT TARGET fuse::${part})
      return()
    endif()
    list(APPEND flags "-I$<JOIN:$<TARGET_PROPERTY:fuse::${part},INTERFACE_INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")
  endforeach()
  add_test(NAME docs.header.${page}
           COMMAND "${CMAKE_COMMAND}" "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DFLAGS=${flags}" -DHEADER=${header}
                   "-DBLOCKS=${manual_folder}/blocks/${page}" -P "${CMAKE_CURRENT_LIST_DIR}/check_header.cmake")
endfunction()
fuse_add_header_test(horizontal fuse/horizontal.hpp)
fuse_add_header_test(expressions fuse/reduce.hpp)
fuse_add_header_test(reading fuse/io/read.hpp netcdf)
fuse_add_header_test(writing fuse/io/write.hpp netcdf)
fuse_add_header_test(mpi fuse/mpi/distribute.hpp mpi)
