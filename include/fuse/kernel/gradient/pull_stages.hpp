// The stages that take the sensitivity of a tree's value back to the slots that the tree reads.
//
// If the tree reads only near its own level, each level writes one *share* for each slot and offset. Another
// stage then gathers the shares of the neighbouring levels, so no two lanes ever write one value. A tree that
// reads at any level is taken by one lane, which adds straight to the sensitivities of the slots.
//
// All these stages write whole columns, with zeros where the tree has no value or the levels are not active.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/kernel/active_range.hpp>
#include <fuse/kernel/gradient/taps.hpp>

namespace fuse::detail {

/// Reads a sensitivity, which has slots for its real scalars alone.
template <class V, Place P, int Width>
struct ReadReals
    : Read<SmallMatrix<WidestReal<V>, real_count<V>, 1>, largest(P, Place::surface), 0, 0, false, Width> {
  using Value = V;
  static constexpr SurfaceSlots surface_slots{};

  template <class C>
  FUSE_HD static V at(C cursor, int k) {
    V value{};
    for_each_scalar(value, [&]<class T>(T& scalar, int /*index*/) FUSE_DETAIL_FORCE_INLINE {
      if constexpr (std::is_floating_point_v<T>) {
        scalar = Read<T, largest(P, Place::surface), 0, 0, false, Width>::at(cursor, k);
        ++cursor.slot;
      }
    });
    return value;
  }
};

using ReadRange = Read<CellRange, Place::surface>;

/// The tree that reads the sensitivity of a stage's result.
template <class Tree, int Width = Tree::width>
using SensitivityOf = ReadReals<typename Tree::Value, Tree::place, Width>;

/// The leaves of a stage that pulls through `Tree`: its own, those of the tree that gives its sensitivity,
/// and any active range.
template <class Tree, class Given, bool Ranged, class... Constants>
struct PullLeaves : Pointwise<Tree, Given, std::conditional_t<Ranged, ReadRange, Pointwise<>>, Constants...> {
  /// The ends of the active levels may lie anywhere.
  static constexpr SlotReach reach = [] {
    SlotReach joined = join_reach<Tree, Given>();
    if (Ranged) joined.ends = 0;
    return joined;
  }();

  template <class Frame>
  FUSE_HD static CellRange range([[maybe_unused]] const Frame& frame) {
    if constexpr (Ranged) {
      // A column that a mask leaves out may hold anything here.
      if (frame.runs()) return ReadRange::at(Cursor<Frame, false>{frame, 0, Tree::slots + Given::slots}, 0);
    }
    return {0, 0};
  }

  template <unsigned By, class C, class Sink>
  FUSE_HD static void pull(C cursor, int k, Sink& sink) {
    constexpr bool everywhere = !Ranged && Tree::undefined_bottom + Tree::undefined_top == 0;
    if (everywhere || C::interior || !has_levels<Tree::place> || cursor.template defines<Tree>(k))
      pull_through<Tree, By>(cursor, k, 0, Given::at(cursor.template child<1, Tree>(), k), sink);
  }
};

/// A sink that leaves the entries of tables out.
struct SinkOfSlots {
  static constexpr bool takes_entries = false;

  template <class T>
  FUSE_HD static void add_entry(int /*byte*/, int /*entry*/, T /*amount*/) {}
};

/// Collects the shares of one point in registers.
template <int Slots, int Lowest, int Highest>
struct Shares : SinkOfSlots {
  static constexpr int offsets = Highest - Lowest + 1;
  double doubles[Slots * offsets];
  float floats[Slots * offsets];

  template <class T>
  FUSE_HD T& of(int slot, int offset) {
    if constexpr (std::is_same_v<T, double>) {
      return doubles[slot * offsets + offset - Lowest];
    } else {
      return floats[slot * offsets + offset - Lowest];
    }
  }

  template <class T>
  FUSE_HD void add(int slot, int /*level*/, int offset, T amount) {
    of<T>(slot, offset) += amount;
  }
};

template <class Tree, unsigned By, class Given, bool Ranged>
struct PullStage : StageOver<PullLeaves<Tree, Given, Ranged>, taps_of<Tree, By>.shares_before(Tree::slots)> {
  using Leaves = PullLeaves<Tree, Given, Ranged>;
  static constexpr int cost = 2 * Tree::cost + PullStage::slots - PullStage::inputs;
  static constexpr StageForm form = StageForm::levels;
  static constexpr bool takes_batches = Leaves::width == 1 && !Ranged;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    run_over(frame, std::make_integer_sequence<int, Tree::slots>{});
  }

 private:
  using Sink = Shares<Tree::slots, taps_of<Tree, By>.farthest(-1), taps_of<Tree, By>.farthest(1)>;

  /// Describes the loop over all the levels.
  struct AllLevels : Pointwise<Leaves> {
    using Value = WidestReal<typename Tree::Value>;
    static constexpr Place place = Tree::place;
    static constexpr int undefined_bottom = 0;
    static constexpr int undefined_top = 0;
    static constexpr int margin_bottom = Ranged ? 0 : largest(Leaves::margin_bottom, Tree::undefined_bottom);
    static constexpr int margin_top = Ranged ? 0 : largest(Leaves::margin_top, Tree::undefined_top);
  };

  template <class Frame, int... Slot>
  FUSE_HD static void run_over(const Frame& frame, std::integer_sequence<int, Slot...> /*slots*/) {
    for_each_point<AllLevels>(frame, [&](auto cursor, int k) FUSE_DETAIL_FORCE_INLINE {
      Sink sink;
      (clear<Slot>(sink), ...);
      if constexpr (Ranged) {
        using Active = RangedFrame<Frame, PullStage::slots>;
        const Active active{frame, Leaves::range(frame)};
        Leaves::template pull<By>(Cursor<Active, false>{active, cursor.point}, k, sink);
      } else {
        Leaves::template pull<By>(cursor, k, sink);
      }
      (write<Slot>(cursor, k, sink), ...);
    });
  }

  template <int Slot>
  FUSE_HD static void clear(Sink& sink) {
    using Own = TapOf<Tree, By, Slot>;
    unrolled<Own::count>([&](int share) FUSE_DETAIL_FORCE_INLINE {
      sink.template of<typename Own::Real>(Slot, Own::lowest + share) = -typename Own::Real(0);
    });
  }

  template <int Slot, class C>
  FUSE_HD static void write(C cursor, int k, Sink& sink) {
    using Own = TapOf<Tree, By, Slot>;
    unrolled<Own::count>([&](int share) FUSE_DETAIL_FORCE_INLINE {
      write_value<Leaves::width>(cursor, PullStage::inputs + Own::first_share + share, k,
                                 sink.template of<typename Own::Real>(Slot, Own::lowest + share));
    });
  }
};

/// Gives a tree the levels of its own grid, in a stage that runs on a taller one.
template <class Frame, int Slots, bool Ranged>
struct OwnLevelsFrame : RangedFrame<Frame, Slots> {
  static constexpr bool ranged = Ranged;
  ColumnShape own;

  template <Place P>
  [[nodiscard]] FUSE_HD int end() const {
    return Ranged ? this->range.end_at(P) : own.rows<P>();
  }
};

/// The base of the stages in which one lane pulls through `Tree` at all its levels. Their first constant
/// after the tree's is the shape of the tree's grid.
template <class Tree, unsigned By, class Given, bool Ranged, int Outputs, class... Constants>
struct SerialPull : StageOver<PullLeaves<Tree, Given, Ranged, Constant<ColumnShape>, Constants...>, Outputs> {
  using Leaves = PullLeaves<Tree, Given, Ranged, Constant<ColumnShape>, Constants...>;
  static constexpr int cost = 4 * Tree::cost + 8;
  static constexpr bool serial = true;
  static constexpr int level_wait = cost / 4;

  template <class Frame, class Sink>
  FUSE_HD static void pull_all(const Frame& frame, int point, Sink& sink) {
    using Own = OwnLevelsFrame<Frame, SerialPull::slots, Ranged>;
    const Own own{{frame, Leaves::range(frame)},
                  frame.template constant<ColumnShape>(Tree::bytes + Given::bytes)};
    const int end = has_levels<Tree::place> ? own.template end<Tree::place>() : 1;
    FUSE_DETAIL_KEEP_LOOP
    for (int k = has_levels<Tree::place> ? own.first() : 0; k < end; ++k)
      Leaves::template pull<By>(Cursor<Own, false>{own, point}, k, sink);
  }
};

/// Its outputs are the sensitivities of the slots that count.
template <class Tree, unsigned By, class Given, bool Ranged>
struct FarPullStage : SerialPull<Tree, By, Given, Ranged, taps_of<Tree, By>.shares_before(Tree::slots)> {
  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    run_over(frame, std::make_integer_sequence<int, Tree::slots>{});
  }

 private:
  template <class Frame, int... Slot>
  struct Sink : SinkOfSlots {
    Cursor<Frame, false> cursor;

    template <class T>
    FUSE_HD void add(int slot, int level, int /*offset*/, T amount) const {
      const int output =
          FarPullStage::inputs + ((slot == Slot ? TapOf<Tree, By, Slot>::first_share : 0) + ...);
      cursor.frame.template slot_of<T, false>(output)[index_in_slot<FarPullStage::width>(cursor, level)] +=
          amount;
    }
  };

  template <class Frame, int... Slot>
  FUSE_HD static void run_over(const Frame& frame, std::integer_sequence<int, Slot...> /*slots*/) {
    (clear<TapOf<Tree, By, Slot>>(frame), ...);
    frame.barrier();
    frame.template serially<FarPullStage::width>([&](int point) FUSE_DETAIL_FORCE_INLINE {
      Sink<Frame, Slot...> sink{{}, {frame, point}};
      FarPullStage::pull_all(frame, point, sink);
    });
  }

  template <class Own, class Frame>
  FUSE_HD static void clear([[maybe_unused]] const Frame& frame) {
    if constexpr (Own::count > 0) {
      using Real = typename Own::Real;
      for_each_point<Read<Real, Own::place, 0, 0, false, FarPullStage::width>>(
          frame, [&](auto cursor, int k) FUSE_DETAIL_FORCE_INLINE {
            write_value<FarPullStage::width>(cursor, FarPullStage::inputs + Own::first_share, k, Real(0));
          });
    }
  }
};

}  // namespace fuse::detail
