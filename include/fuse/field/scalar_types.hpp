// Lists the types of the scalars that a value is stored as, so that code without templates can make its
// arrays.
#pragma once

#include <fuse/core/list.hpp>
#include <fuse/values/scalars.hpp>

namespace fuse::detail {

template <Storable Value>
const List<ScalarType>& scalar_types() {
  static const List<ScalarType> types = [] {
    List<ScalarType> found(scalar_count<Value>);
    const Value value{};
    for_each_scalar(value, [&](auto scalar, int index) { found[index] = scalar_type<decltype(scalar)>; });
    return found;
  }();
  return types;
}

}  // namespace fuse::detail
