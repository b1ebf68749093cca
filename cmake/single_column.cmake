# The single-column model's example and its benchmark share one compiled copy of its physics.

set(fuse_single_column_headers clouds.hpp conversions.hpp moist_air.hpp plumes.hpp similarity.hpp)
list(TRANSFORM fuse_single_column_headers PREPEND "${PROJECT_SOURCE_DIR}/examples/single_column/")

add_library(fuse_single_column STATIC EXCLUDE_FROM_ALL)
fuse_add_spared_sources(fuse_single_column -O0 "${PROJECT_SOURCE_DIR}/examples/single_column/compiled.cpp")
fuse_kernel_headers(fuse_single_column ${fuse_single_column_headers})
