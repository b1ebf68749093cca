// Host only
#include "support/without_cuda.hpp"

#include <fuse/fuse.hpp>

namespace fuse::testing {

void double_without_cuda(const Field<Grid<double>, Centers>& field) { materialize(field, field + field); }

double first_value_without_cuda(const Field<Grid<double>, Centers>& field) { return field.to_host().front(); }

}  // namespace fuse::testing
