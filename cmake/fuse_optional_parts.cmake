# The targets fuse::netcdf and fuse::mpi, each defined if its libraries are found. The core needs neither.

function(fuse_add_part part)
  add_library(fuse::${part} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(fuse::${part} INTERFACE fuse::fuse ${ARGN})
endfunction()

function(fuse_find_netcdf)
  # Not every installation of netCDF-C has a CMake package.
  find_path(FUSE_NETCDF_INCLUDE_DIR netcdf.h HINTS ${netCDF_ROOT} ENV NETCDF_ROOT PATH_SUFFIXES include)
  find_library(FUSE_NETCDF_LIBRARY netcdf HINTS ${netCDF_ROOT} ENV NETCDF_ROOT PATH_SUFFIXES lib lib64)
  find_path(FUSE_UDUNITS_INCLUDE_DIR udunits2.h HINTS ${UDUNITS2_ROOT} ENV UDUNITS2_ROOT
            PATH_SUFFIXES include udunits2 include/udunits2)
  find_library(FUSE_UDUNITS_LIBRARY udunits2 HINTS ${UDUNITS2_ROOT} ENV UDUNITS2_ROOT PATH_SUFFIXES lib lib64)
  if(NOT FUSE_NETCDF_INCLUDE_DIR OR NOT FUSE_NETCDF_LIBRARY OR TARGET fuse::netcdf)
    return()
  elseif(FUSE_UDUNITS_INCLUDE_DIR AND FUSE_UDUNITS_LIBRARY)
    get_target_property(source_dir fuse_compiled FUSE_SOURCE_DIR)
    fuse_add_compiled_library(fuse_compiled_netcdf "${source_dir}/netcdf"
                              fuse_compiled "${FUSE_NETCDF_LIBRARY}" "${FUSE_UDUNITS_LIBRARY}")
    target_include_directories(fuse_compiled_netcdf SYSTEM PUBLIC
                               "${FUSE_NETCDF_INCLUDE_DIR}" "${FUSE_UDUNITS_INCLUDE_DIR}")
    fuse_add_part(netcdf fuse_compiled_netcdf)
  else()
    message(STATUS "fuse::netcdf is left out: it needs UDUNITS-2 (libudunits2-dev, or set UDUNITS2_ROOT)")
  endif()
endfunction()

# A macro, so that the caller also learns of mpirun.
macro(fuse_find_mpi)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND AND NOT TARGET fuse::mpi)
    fuse_add_part(mpi MPI::MPI_CXX)
  endif()
endmacro()
