// Links only if the optional targets bring their libraries.
#pragma once

#include <fuse/io/read.hpp>
#include <fuse/mpi/distribute.hpp>

__attribute__((used)) inline fuse::Columns own_columns_of(const std::string& path) {
  return fuse::distribute(fuse::NetcdfVariable(path, "").columns(), MPI_COMM_WORLD);
}
