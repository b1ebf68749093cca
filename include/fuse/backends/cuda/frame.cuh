// One thread's view of its column on the GPU.
#pragma once

#include <cuda_runtime.h>

#include <bit>
#include <cstddef>
#include <type_traits>

#include <fuse/backends/check.hpp>
#include <fuse/backends/stage_table.hpp>
#include <fuse/expr/tree.hpp>

namespace fuse::detail {

/// The threads of a block are (lane, column).
struct CudaColumn {
  std::byte* profiles;
  std::byte* scratch;
  unsigned index;
  /// `idle` in a column past the end of the grid.
  int lane;
  int lanes;
  /// The lane, or `idle` if a mask leaves this column out of the current step.
  int start;
  ColumnRows rows;

  /// Past the end of every loop that starts from a lane.
  static constexpr int idle = 1 << 24;

  __device__ __forceinline__ void barrier() const {
    if (lanes > 32) {
      __syncthreads();
    } else {
      __syncwarp();
    }
  }
};

/// The compiler cannot tell that a stage's stores leave its inputs alone, and would read at every level what
/// is the same at all of them. So the frame reads slot offsets, surface values and numbers first, as far as
/// they are few. Its functions are host-device only because the stages that call them are.
template <class Stage>
struct CudaFrame {
  using Word = unsigned long long;
  static constexpr int most_kept = 12;
  static constexpr int slot_units = (Stage::slots + 3) / 4;
  static constexpr SlotSet kept_slots =
      std::popcount(Stage::surface_slots) <= most_kept ? Stage::surface_slots : 0;
  static constexpr int kept_units = Stage::bytes <= most_kept * 8 ? (Stage::bytes + 15) / 16 : 0;

  __device__ __forceinline__ CudaFrame(const CudaColumn& of_column, const std::byte* arguments)
      : column(of_column), constants(arguments + 16 * slot_units) {
#pragma unroll
    for (int unit = 0; unit < slot_units; ++unit) {
      const int4 four = reinterpret_cast<const int4*>(arguments)[unit];
      offsets[4 * unit] = four.x;
      offsets[4 * unit + 1] = four.y;
      offsets[4 * unit + 2] = four.z;
      offsets[4 * unit + 3] = four.w;
    }
#pragma unroll
    for (int slot = 0; slot < Stage::slots; ++slot) {
      if (is_kept(slot)) surface_values[slot] = *slot_of<AnyWord64, false>(slot);
    }
#pragma unroll
    for (int unit = 0; unit != kept_units; ++unit) {
      const ulonglong2 two = reinterpret_cast<const ulonglong2*>(constants)[unit];
      numbers[2 * unit] = two.x;
      numbers[2 * unit + 1] = two.y;
    }
  }

  const CudaColumn& column;
  const std::byte* constants;
  int offsets[4 * slot_units];
  Word surface_values[Stage::slots];
  Word numbers[2 * kept_units + 1];

  FUSE_HD static bool is_kept(int slot) { return slot < 64 && (kept_slots >> slot & 1) != 0; }

  template <class T>
  FUSE_HD static T start_of(Word word) {
    if constexpr (sizeof(T) == sizeof(Word)) {
      return __builtin_bit_cast(T, word);
    } else {
      return __builtin_bit_cast(T, static_cast<unsigned>(word));
    }
  }

  template <class T, bool Profile>
  [[nodiscard]] FUSE_HD T* slot_of(int slot) const {
    return reinterpret_cast<T*>((Profile ? column.profiles : column.scratch) + offsets[slot]);
  }

  template <class T, bool Profile>
  [[nodiscard]] FUSE_HD T read(int slot, int k) const {
    return is_kept(slot) ? start_of<T>(surface_values[slot]) : slot_of<T, Profile>(slot)[k];
  }

  template <class T>
  FUSE_HD void write(int slot, int k, T value) const {
    slot_of<T, false>(slot)[k] = value;
  }

  template <class T>
  [[nodiscard]] FUSE_HD decltype(auto) constant(int byte) const {
    if constexpr (kept_units > 0 && std::is_floating_point_v<T>) {
      return start_of<T>(numbers[byte / 8]);
    } else {
      return *reinterpret_cast<const T*>(constants + byte);
    }
  }

  template <Place P>
  [[nodiscard]] FUSE_HD int rows() const {
    return column.rows.at<P>();
  }

  template <class Body>
  FUSE_HD void serially(const Body& body) const {
    if (column.start == 0) body();
  }

  template <class Tree, class Body>
  FUSE_HD void for_levels(int begin, int end, const Body& body) const {
    FUSE_DETAIL_KEEP_LOOP
    for (int k = begin + column.start; k < end; k += column.lanes) body(std::false_type{}, k);
  }
};

}  // namespace fuse::detail
