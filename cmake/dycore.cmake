# The dynamical core takes minutes to compile, so its example, tests and benchmark share one copy.

file(GLOB dycore_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/dycore/compiled/*.cpp")
add_library(fuse_dycore STATIC EXCLUDE_FROM_ALL)
if(FUSE_SHORT_BUILD)
  list(FILTER dycore_sources EXCLUDE REGEX "(_float_(deep|terrain)|storm_sensitivity)\\.cpp$")
  target_compile_definitions(fuse_dycore INTERFACE DYCORE_SHORT_BUILD)
endif()
set(dry_double "${PROJECT_SOURCE_DIR}/examples/dycore/compiled/dynamics_double.cpp")
list(REMOVE_ITEM dycore_sources "${dry_double}")
fuse_add_sources(fuse_dycore "${dry_double}")
fuse_add_spared_sources(fuse_dycore -O1 ${dycore_sources})
