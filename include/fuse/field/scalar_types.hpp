// Lists the types of the scalars that a value is stored as, so that code without templates can make its
// arrays.
#pragma once

#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/values/scalars.hpp>

namespace fuse::detail {

template <Storable Value>
const std::vector<ScalarType>& scalar_types() try {
  // The list is never destroyed, since the destructor of a static object may still need it.
  static const std::vector<ScalarType>& types = *new std::vector<ScalarType>([] {
    std::vector<ScalarType> found(scalar_count<Value>);
    const Value value{};
    for_each_scalar(value, [&](auto scalar, int index) { found[index] = scalar_type<decltype(scalar)>; });
    return found;
  }());
  return types;
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse::detail
