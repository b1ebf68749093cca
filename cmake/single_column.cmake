# The single-column model's example and its benchmark share one compiled copy of its physics.

set(fuse_single_column_headers clouds.hpp conversions.hpp moist_air.hpp plumes.hpp similarity.hpp)
list(TRANSFORM fuse_single_column_headers PREPEND "${PROJECT_SOURCE_DIR}/examples/single_column/")

add_library(fuse_single_column STATIC EXCLUDE_FROM_ALL)
set(source "${PROJECT_SOURCE_DIR}/examples/single_column/compiled.cpp")
if(FUSE_SHORT_BUILD)
  fuse_add_sources(fuse_single_column)
  target_sources(fuse_single_column PRIVATE "${source}")
  target_compile_options(fuse_single_column PRIVATE -O0)
else()
  fuse_add_sources(fuse_single_column "${source}")
endif()
fuse_kernel_headers(fuse_single_column ${fuse_single_column_headers})
