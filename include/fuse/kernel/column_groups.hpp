// Groups of columns that a kernel must have in its slots at the same time.
#pragma once

#include <cstdint>

#include <fuse/core/macros.hpp>

namespace fuse::detail {

struct Border;

/// The nodes of an element, or the copies of a few shared nodes. No column is in two groups.
struct ColumnGroups {
  int size = 1;
  /// The number of places in all the groups, which is a multiple of `size`. A place holds a column or is
  /// empty.
  std::int64_t places = 0;
  /// A list on the device, with the column at each place or -1. It is null for elements, whose columns are
  /// already in order.
  const int* order = nullptr;
  /// The nodes that other ranks have copies of, which these groups leave out. It is null if no ranks share
  /// any.
  Border* border = nullptr;

  [[nodiscard]] bool are_elements() const { return order == nullptr; }
  [[nodiscard]] FUSE_HD int column_at(unsigned place) const {
    return order == nullptr ? static_cast<int>(place) : order[place];
  }
  friend bool operator==(const ColumnGroups&, const ColumnGroups&) = default;
};

}  // namespace fuse::detail
