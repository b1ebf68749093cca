# The targets that users link.

include("${CMAKE_CURRENT_LIST_DIR}/fuse_requirements.cmake")

fuse_add_targets("${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")

include("${CMAKE_CURRENT_LIST_DIR}/fuse_optional_parts.cmake")
option(FUSE_NETCDF "Define fuse::netcdf if netCDF-C is found" ON)
option(FUSE_MPI "Define fuse::mpi if MPI is found" ON)
if(FUSE_NETCDF)
  fuse_find_netcdf()
endif()
if(FUSE_MPI)
  fuse_find_mpi()
endif()
