# The dynamical core takes minutes to compile, so its example, tests and benchmark share one copy.

file(GLOB dycore_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/dycore/compiled/*.cpp")
add_library(fuse_dycore STATIC EXCLUDE_FROM_ALL)
if(FUSE_SHORT_BUILD)
  list(FILTER dycore_sources EXCLUDE REGEX "(_float_(deep|terrain)|storm_sensitivity)\\.cpp$")
  target_compile_definitions(fuse_dycore INTERFACE DYCORE_SHORT_BUILD)
endif()
fuse_add_spared_sources(fuse_dycore -O1 ${dycore_sources})
