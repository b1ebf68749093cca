# The dynamical core takes minutes to compile, so its example, tests and benchmark share one copy.

file(GLOB dycore_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/dycore/compiled/*.cpp")
add_library(fuse_dycore STATIC EXCLUDE_FROM_ALL)
fuse_add_sources(fuse_dycore ${dycore_sources})
