// The CPU's frame for the steps of kernel/control/steps.hpp. One thread does all the work of a column.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <fuse/core/macros.hpp>

namespace fuse::detail {

/// A slot is named by its place among those of the step. The functions are host-device only because the steps
/// that call them are.
struct CpuControlFrame {
  std::byte* const* slots;
  std::int64_t index;

  [[nodiscard]] FUSE_HD std::byte* slot(int name) const { return slots[name]; }
  [[nodiscard]] FUSE_HD std::int64_t column() const { return index; }
  FUSE_HD static bool runs() { return true; }
  FUSE_HD static bool leads() { return true; }
  FUSE_HD static int first_lane() { return 0; }
  FUSE_HD static int lanes() { return 1; }
  FUSE_HD static bool for_any(bool condition) { return condition; }

  FUSE_HD void copy(int to, int from, int begin, int end) const {
    if (begin < end && slots[to] != slots[from])
      std::memcpy(slots[to] + begin, slots[from] + begin, end - begin);
  }
  FUSE_HD void fill(int to, int bits, int begin, int end) const {
    if (begin < end) std::memset(slots[to] + begin, bits, end - begin);
  }
};

}  // namespace fuse::detail
