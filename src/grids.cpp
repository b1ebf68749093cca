// Devices, grids and the storage of fields, compiled once. They share one source, since each source costs
// seconds of parsing.
#include <fuse/device/buffer_pool.ipp>
#include <fuse/device/cpu_runtime.ipp>
#include <fuse/device/device.ipp>
#include <fuse/device/failure_log.ipp>
#include <fuse/field/field_data.ipp>
#include <fuse/field/foreign_arrays.ipp>
#include <fuse/field/parts.ipp>
#include <fuse/field/shared_matrix.ipp>
#include <fuse/field/table.ipp>
#include <fuse/field/views.ipp>
#include <fuse/grid/columns.ipp>
#include <fuse/grid/grid.ipp>
#include <fuse/grid/grid_data.ipp>
#include <fuse/grid/levels.ipp>
#include <fuse/grid/mesh/connectivity.ipp>
#include <fuse/grid/mesh/cubed_sphere.ipp>
#include <fuse/grid/mesh/gauss_lobatto.ipp>
#include <fuse/grid/mesh/periodic_box.ipp>
#include <fuse/grid/shares/border.ipp>
#include <fuse/grid/shares/share.ipp>
#include <fuse/grid/storage/host_array.ipp>
#include <fuse/grid/stretched_levels.ipp>
