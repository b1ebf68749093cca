// Columns that a kernel must have at hand together.
#pragma once

#include <cstdint>

#include <fuse/core/macros.hpp>

namespace fuse::detail {

struct Border;

/// The nodes of an element, or the copies of a few shared nodes. No column is in two groups.
struct ColumnGroups {
  int size = 1;
  /// A multiple of `size`.
  std::int64_t places = 0;
  /// On the device: the column at each place, or -1. Null for elements, whose columns are in order.
  const int* order = nullptr;
  /// The nodes that other ranks have copies of, which are left out here. Null if there are none anywhere.
  Border* border = nullptr;

  [[nodiscard]] bool are_elements() const { return order == nullptr; }
  [[nodiscard]] FUSE_HD int column_at(unsigned place) const {
    return order == nullptr ? static_cast<int>(place) : order[place];
  }
  friend bool operator==(const ColumnGroups&, const ColumnGroups&) = default;
};

}  // namespace fuse::detail
