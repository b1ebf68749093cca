# The header-only target fuse::fuse.

include("${CMAKE_CURRENT_LIST_DIR}/fuse_requirements.cmake")

add_library(fuse INTERFACE)
add_library(fuse::fuse ALIAS fuse)
fuse_add_requirements(fuse "${PROJECT_SOURCE_DIR}/include")
