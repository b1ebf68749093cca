// The two frames of a generated kernel. One runs a stage at a single level, and the other in the whole
// column. kernel/stage.hpp lists what a frame provides.
#pragma once

#include <cstddef>
#include <type_traits>

#include <fuse/kernel/generated/team.cuh>
#include <fuse/kernel/stage.hpp>

namespace fuse::detail {

/// `Mixed` says that some places are read-only arrays or windows. Most frames have neither, and NVRTC takes a
/// quarter less time if their reads need not ask.
template <class Threads, int Slots, bool Mixed>
struct GeneratedFrame {
  static constexpr bool ranged = false;
  static constexpr bool points_in_turn = false;
  static constexpr int group_size = Threads::group;

  /// How many levels of operands a sweep reads at once. Larger operands need more registers.
  template <class Operands>
  static constexpr int sweep_batch = sizeof(Operands) <= 16 ? 7 : (sizeof(Operands) <= 40 ? 3 : 1);

  /// See kernel/linear/runs.hpp. An odd length keeps the lanes' runs in different banks of shared memory.
  struct SolveTuning {
    static constexpr int run_length = 9;
    static constexpr bool marks_runs = false;
  };

  const Threads& team;
  ColumnShape column;
  const std::byte* constants;
  ValuePlace places[Slots];

  template <class T, bool Profile>
  [[nodiscard]] __device__ __forceinline__ PitchedValues<T> slot_of(int slot) const {
    return {places[slot].start, Profile ? std::int64_t{sizeof(T)} : places[slot].pitch};
  }

  template <class T, bool Profile>
  [[nodiscard]] __device__ __forceinline__ PitchedValues<T> listed_slot(int slot) const {
    return slot_of<T, Profile>(slot);
  }

  /// A float parameter also holds a double, so the type that is asked for gives the pitch of a profile.
  template <class T, bool Profile>
  [[nodiscard]] __device__ __forceinline__ T read(int slot, int index) const {
    const T& value = slot_of<T, Profile>(slot)[index];
    if constexpr (Mixed) {
      if (places[slot].holder == Holder::read_only) return __ldg(&value);
    }
    return value;
  }

  template <class T>
  [[nodiscard]] __device__ __forceinline__ T* of_peer(int distance, int slot) const {
    return reinterpret_cast<T*>(places[slot].start + distance * Threads::stride);
  }

  template <class T>
  [[nodiscard]] __device__ __forceinline__ const T& constant(int byte) const {
    return argument_at<T>(constants, byte);
  }

  __device__ __forceinline__ static int first() { return 0; }
  template <Place P>
  [[nodiscard]] __device__ __forceinline__ int end() const {
    return column.rows<P>();
  }
  [[nodiscard]] __device__ __forceinline__ const ColumnShape& shape() const { return column; }

  /// Whether a point of the current chunk lies within the extra axis. The axis' length is a constant, so no
  /// test is left if all chunks are full.
  template <int Width>
  [[nodiscard]] __device__ __forceinline__ bool has_point(int point) const {
    return column.points % Width == 0 || column.first_point + point < column.points;
  }
};

/// Runs a stage at the level `k`, in a column that no mask leaves out. The generator places the barriers.
///
/// If it `Repeats`, a lane beyond the stage's levels computes the nearest of them again. No branch then keeps
/// the compiler from merging one stage with the next.
template <class Threads, int Slots, bool Mixed, int Width, bool Repeats>
struct LevelFrame : GeneratedFrame<Threads, Slots, Mixed> {
  using Base = GeneratedFrame<Threads, Slots, Mixed>;
  mutable int k;

  [[nodiscard]] __device__ __forceinline__ int point() const {
    return static_cast<int>(static_cast<unsigned>(this->team.lane) % Width);
  }

  /// A register holds only one level, and a read of any other stops the kernel or gives a missing value. If a
  /// tree's reach is right, the compiler can tell that there is no such read.
  template <class T, bool Profile>
  [[nodiscard]] __device__ __forceinline__ T read(int slot, int index) const {
    const ValuePlace& place = this->places[slot];
    const int distance = index - (k * Width + point());
    const T value = Base::template read<T, Profile>(slot, index), missing = missing_value<T>();
    if constexpr (Mixed && !Threads::unrolled) {
      if (place.holder == Holder::window) {
        const T* own = reinterpret_cast<const T*>(place.start);
        const T below = own[-1], above = own[1];
        return distance == 0 ? value : (distance == -Width ? below : (distance == Width ? above : missing));
      }
    }
    // Neither test is left in the kernel. A trap takes NVRTC longer, so the long kernels of groups do
    // without, but it lets a warp's stages share more of their loads and branches.
    if constexpr (Threads::unrolled && Threads::lanes == warp_size && Threads::group == 1) {
      if (place.holder == Holder::level_register && distance != 0) __trap();
      return value;
    } else {
      return (place.holder == Holder::level_register) & (distance != 0) ? missing : value;
    }
  }

  __device__ __forceinline__ static bool runs() { return true; }
  __device__ __forceinline__ static void group_barrier() {}

  template <int, class Body>
  __device__ __forceinline__ void serially(const Body& body) const {
    body(point());
  }

  template <class Tree, class Body>
  __device__ __forceinline__ void for_levels(int begin, int end, const Body& body) const {
    // No level is negative, and a clamp at zero would invite the fault in compiler/assembler_fault.hpp.
    if constexpr (Repeats) k = begin > 0 && k < begin ? begin : (k < end ? k : end - 1);
    if (Repeats ? begin < end : k >= begin && k < end) body(std::false_type{}, k, point());
  }

  /// The lanes of a chunk pair their terms as `sum_of_halves` does, and all get the sum. Each keeps a sum
  /// without levels in a register of its own.
  template <class Tree, class Term, class Take>
  __device__ __forceinline__ void sum_points(int begin, int end, const Term& term, const Take& take) const {
    using Value = typename Tree::Value;
    // A shuffle is much faster if the whole warp takes part, so lanes beyond the levels do where they can.
    const bool inside = k >= begin && k < end;
    if (!Threads::warp_keeps_together && !inside) return;
    Value sum{};
    if (inside) {
      const Value own = term(std::false_type{}, k, point());
      if (this->template has_point<Width>(point())) sum = own;
    }
    const unsigned chunk =
        Threads::warp_keeps_together ? ~0U : ((1U << Width) - 1) << (threadIdx.x % warp_size / Width * Width);
    FUSE_DETAIL_UNROLL
    for (int half = Width / 2; half > 0; half /= 2) {
      Value other = sum;
      for_each_scalar(other, [&](auto& scalar, int /*index*/) {
        scalar = static_cast<std::remove_reference_t<decltype(scalar)>>(__shfl_xor_sync(chunk, scalar, half));
      });
      sum = sum + other;
    }
    if (inside && (!has_levels<Tree::place> || point() == 0)) take(k, sum);
  }
};

/// Runs a stage in the whole column. All the threads of the team come here, since the stage may have
/// barriers.
template <class Threads, int Slots, bool Mixed, int Centers, int Faces>
struct ColumnFrame : GeneratedFrame<Threads, Slots, Mixed> {
  static constexpr int lanes = Threads::lanes;

  /// See also kernel/linear/cyclic_reduction.hpp.
  struct SolveTuning : GeneratedFrame<Threads, Slots, Mixed>::SolveTuning {
    template <Place P>
    static constexpr int rows_in_lane =
        lanes == warp_size && !Threads::sideways && Faces <= most_rows_in_lane * warp_size
            ? ((P == Place::faces ? Faces : Centers) - 1) / warp_size + 1
            : 0;

    __device__ __forceinline__ static int lane() { return static_cast<int>(threadIdx.x % warp_size); }
    template <class T>
    __device__ __forceinline__ static T from_lane(T value, int distance) {
      return distance < 0 ? __shfl_up_sync(~0U, value, -distance) : __shfl_down_sync(~0U, value, distance);
    }
  };

  bool active;

  [[nodiscard]] __device__ __forceinline__ bool runs() const { return active; }
  __device__ __forceinline__ static void barrier() { Threads::barrier(); }
  __device__ __forceinline__ static void group_barrier() { Threads::group_barrier(); }
  __device__ __forceinline__ static bool for_any(bool condition) { return Threads::for_any(condition); }

  template <int Width, class Body>
  __device__ __forceinline__ void serially(const Body& body) const {
    if (active && this->team.lane < Width) body(Width == 1 ? 0 : this->team.lane);
  }

  template <class Tree, class Body>
  __device__ __forceinline__ void for_levels(int begin, int end, const Body& body) const {
    constexpr unsigned width = Tree::width;
    const unsigned lane = this->team.lane;
    FUSE_DETAIL_KEEP_LOOP
    for (int k = begin + static_cast<int>(lane / width); active && k < end; k += lanes / width)
      body(std::false_type{}, k, static_cast<int>(lane % width));
  }

  /// Each lane sums the points of a level. It pairs them as `sum_of_halves` does, but starts at a point of
  /// its own, so that neighbouring lanes read different banks.
  template <class Tree, class Term, class Take>
  __device__ __forceinline__ void sum_points(int begin, int end, const Term& term, const Take& take) const {
    using Value = typename Tree::Value;
    FUSE_DETAIL_KEEP_LOOP
    for (int k = begin + this->team.lane; active && k < end; k += lanes) {
      Value terms[Tree::width];
      FUSE_DETAIL_UNROLL
      for (int index = 0; index < Tree::width; ++index) {
        const int point = index ^ (k / 2 & (Tree::width - 1));
        const Value own = term(std::false_type{}, k, point);
        terms[index] = this->template has_point<Tree::width>(point) ? own : Value{};
      }
      take(k, sum_of_halves<Tree::width>(terms));
    }
  }

  /// The column's first warp shares the work, unless its lanes lie in different warps.
  template <class T, class Term, class Combine, class Take>
  __device__ __forceinline__ void reduce_levels(int begin, int end, T result, const Term& term,
                                                const Combine& combine, const Take& take) const {
    constexpr int sharing = Threads::sideways ? 1 : (lanes < warp_size ? lanes : warp_size);
    const int lane = this->team.lane;
    FUSE_DETAIL_KEEP_LOOP
    for (int k = begin + lane; active && lane < sharing && k < end; k += sharing)
      result = combine(result, term(k));
    for (int half = sharing / 2; half > 0; half /= 2)
      result = combine(result, static_cast<T>(__shfl_xor_sync(~0U, result, half)));
    if (active && lane == 0) take(result);
  }
};

/// The frame of `makes_another_pass`. Every lane holds the loop's variables in registers, and counts for
/// itself.
template <class Threads>
struct LoopFrame {
  const Threads& team;
  ValuePlace places[6];

  [[nodiscard]] __device__ __forceinline__ std::byte* slot(int name) const { return places[name].start; }
  [[nodiscard]] __device__ __forceinline__ bool leads() const { return team.exists(); }
  __device__ __forceinline__ static bool for_any(bool condition) {
    return Threads::for_any_column(condition);
  }
};

}  // namespace fuse::detail
