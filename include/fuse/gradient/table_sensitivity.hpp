// The sensitivities of the entries of a table.
#pragma once

#include <memory>
#include <vector>

#include <fuse/field/table.hpp>

namespace fuse {

/// A shared handle to an exact sum for each entry, which `adjoint` adds to.
class TableSensitivity {
 public:
  [[nodiscard]] int size() const { return inside_.entries; }

  /// Returns the sums in the order that `make_table` takes. It waits for the device. On distributed columns
  /// it is collective, and all ranks get the sums for the whole.
  [[nodiscard]] std::vector<double> to_host() const;

  /// Sets the sums to zero.
  void clear() const;

 private:
  friend detail::Access;
  TableSensitivity(const detail::GridPointer& grid, int entries);

  struct {
    std::shared_ptr<const detail::TableData> data;
    int entries;
  } inside_;
};

}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/gradient/table_sensitivity.ipp>
#endif
