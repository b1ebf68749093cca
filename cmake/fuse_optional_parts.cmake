# The targets fuse::netcdf and fuse::mpi, each defined if its library is found. The core needs neither.

function(fuse_add_part part)
  add_library(fuse::${part} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(fuse::${part} INTERFACE fuse::fuse ${ARGN})
endfunction()

function(fuse_find_netcdf)
  # Not every installation of netCDF-C has a CMake package.
  find_path(FUSE_NETCDF_INCLUDE_DIR netcdf.h HINTS ${netCDF_ROOT} ENV NETCDF_ROOT PATH_SUFFIXES include)
  find_library(FUSE_NETCDF_LIBRARY netcdf HINTS ${netCDF_ROOT} ENV NETCDF_ROOT PATH_SUFFIXES lib lib64)
  if(FUSE_NETCDF_INCLUDE_DIR AND FUSE_NETCDF_LIBRARY AND NOT TARGET fuse::netcdf)
    fuse_add_part(netcdf "${FUSE_NETCDF_LIBRARY}")
    target_include_directories(fuse::netcdf INTERFACE "${FUSE_NETCDF_INCLUDE_DIR}")
  endif()
endfunction()

# A macro, so that the caller also learns of mpirun.
macro(fuse_find_mpi)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND AND NOT TARGET fuse::mpi)
    fuse_add_part(mpi MPI::MPI_CXX)
  endif()
endmacro()
