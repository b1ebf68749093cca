// The NetCDF reader, compiled once.
#include <fuse/io/reading/fields.ipp>
#include <fuse/io/reading/netcdf_variable.ipp>
