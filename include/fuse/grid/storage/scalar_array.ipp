// The definitions of scalar_array.hpp.
#pragma once

#include <fuse/core/containers.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/grid/storage/scalar_array.hpp>

namespace fuse::detail {

FUSE_DETAIL_ONCE std::vector<ViewPart> ScalarArray::parts() const {
  if (is_view) return view;
  return {{{buffer.data(), size_of(shape.type), column_bytes}, 0, static_cast<unsigned>(columns), 0, rows}};
}

}  // namespace fuse::detail
