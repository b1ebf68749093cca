// Work done in a file that nvcc never compiles, for programs that link files from both compilers.
#pragma once

#include <fuse/field/field.hpp>

namespace fuse::testing {

/// Doubles a field with `materialize`.
void double_without_cuda(const Field<Grid<double>, Centers>& field);

double first_value_without_cuda(const Field<Grid<double>, Centers>& field);

}  // namespace fuse::testing
