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
