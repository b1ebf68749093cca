// One thread's view of its column on the GPU.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <type_traits>

#include <fuse/backends/stage_table.hpp>

namespace fuse::detail {

/// The threads of a block are (lane, column).
struct CudaColumn {
  std::byte* profiles;
  std::byte* scratch;
  unsigned index;
  int lane;
  int lanes;
  /// The lane, or a level past every column's end if this column takes no part in the current step.
  int start;
  ColumnRows rows;

  static constexpr int idle = 1 << 24;

  __device__ __forceinline__ void barrier() const {
    if (lanes > 32) {
      __syncthreads();
    } else {
      __syncwarp();
    }
  }
};

/// Its functions are host-device only because the stages that call them are.
template <int Slots>
struct CudaFrame {
  const CudaColumn& column;
  /// The step's slots, then its constants.
  const std::byte* arguments;

  template <class T, bool Profile>
  [[nodiscard]] FUSE_HD T* slot_of(int slot) const {
    return reinterpret_cast<T*>((Profile ? column.profiles : column.scratch) + reinterpret_cast<const int*>(arguments)[slot]);
  }

  template <class T, bool Profile>
  [[nodiscard]] FUSE_HD T read(int slot, int k) const {
    return slot_of<T, Profile>(slot)[k];
  }

  template <class T>
  FUSE_HD void write(int slot, int k, T value) const {
    slot_of<T, false>(slot)[k] = value;
  }

  template <class T>
  [[nodiscard]] FUSE_HD const T& constant(int byte) const {
    return *reinterpret_cast<const T*>(arguments + (Slots + 1) / 2 * 8 + byte);
  }

  template <Place P>
  [[nodiscard]] FUSE_HD int rows() const {
    return column.rows.at<P>();
  }

  template <class Body>
  FUSE_HD void serially(const Body& body) const {
    if (column.start == 0) body();
  }

  template <int MarginBottom, int MarginTop, class Body>
  FUSE_HD void for_levels(int begin, int end, const Body& body) const {
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int k = begin + column.start; k < end; k += column.lanes) body(std::false_type{}, k);
  }
};

}  // namespace fuse::detail
