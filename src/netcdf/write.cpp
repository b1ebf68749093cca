// What writes NetCDF output, compiled once.
#include <fuse/io/output/output.ipp>
#include <fuse/io/output/variable.ipp>
