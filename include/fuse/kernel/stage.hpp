// Stages: the code of one step of a kernel, which reads slots and writes others.
//
// A stage is a type with no data, with what `StageOver` lists and `run(frame)`. A frame is a back end's view
// of one stage in one column. It has:
//
//   read<T, Profile>(slot, index), slot_of<T, Profile>(slot), constant<T>(byte)
//   listed_slot<T, Profile>(slot)         `slot_of` for a number that is known only at run time
//   first(), end<Place>()                 the active levels
//   shape()                               the whole column, and the current chunk of an extra axis
//   for_levels<Tree>(begin, end, body)    body(interior, k, point) for each k and point, in any order
//   sum_points<Tree>(begin, end, term, take)   take(k, the sum of term(interior, k, point) over the chunk)
//   reduce_levels(begin, end, start, term, combine, take)   take(all term(k) combined, in any order)
//   serially<Width>(body)                 body(point) once for each point of the chunk
//   runs()                                false in a column that only keeps others company
//   barrier()                             what was written before it can be read after it
//   for_any(condition)                    whether it holds for any lane that shares this one's barriers
//   of_peer<T>(distance, slot)            the slot of another column in the group
//   group_barrier()                       a barrier for all the columns of the group
//   ranged                                whether `first()` and `end()` differ from column to column
//   points_in_turn, sweep_batch, SolveTuning   how the device runs sweeps and solves best
//
// With columns across the lanes of a CPU, a frame holds a batch of up to `most_lanes` columns. Its
// `for_levels` and `serially` then call their body once for each lane, which they pass as the point. So does
// `each_lane(upward, body)`, which also tells the frame which way the levels are being taken. Such a frame
// has no active levels, extra axis or peers, and only a stage that `takes_batches` is run in it.
#pragma once

#include <cstdint>
#include <type_traits>

#include <fuse/kernel/features.hpp>
#include <fuse/kernel/tree.hpp>

namespace fuse::detail {

struct ColumnShape {
  int centers;
  int faces;
  /// Within a loop over an extra axis: where the current chunk starts, and the length of the axis.
  int first_point;
  int points;

  template <Place P>
  [[nodiscard]] FUSE_HD int rows() const {
    return P == Place::centers ? centers : (P == Place::faces ? faces : 1);
  }
};

/// In what pieces a generated kernel can run a stage.
enum class StageForm : std::uint8_t {
  /// Only as a whole.
  column,
  /// One level at a time, in any order. The stage writes a level only in its loops' turn for that level, and
  /// so `run` also takes a frame whose loops visit a single one.
  levels,
  /// One level after another in that direction, through `first_state` and `run_level`.
  levels_upward,
  levels_downward,
};

/// The properties of a stage that reads the leaves of a tree. Its output slots follow its input slots.
template <class Leaves, int Outputs>
struct StageOver {
  static constexpr int inputs = Leaves::slots;
  static constexpr int slots = inputs + Outputs;
  static constexpr int bytes = Leaves::bytes;
  static constexpr SurfaceSlots surface_slots = Leaves::surface_slots;
  static constexpr int width = Leaves::width;
  static constexpr StageForm form = StageForm::column;
  /// These three matter only in a stage of another form. `swept` is where a sweep takes its turns.
  static constexpr Place swept = Place::faces;
  static constexpr SlotReach reach = Leaves::reach;
  static constexpr bool calls_user = Leaves::calls_user;
  /// For a sweep that runs as a whole: the inputs whose slots can also serve its outputs.
  static constexpr SlotSet overwritable = 0;
  /// The instructions for each level, and whether the stage is a sweep, which must take the levels in order.
  static constexpr int cost = Leaves::cost + Outputs;
  static constexpr bool serial = false;
  /// For a sweep, roughly how long each level waits for the one before it, in units of about ten cycles of a
  /// GPU.
  static constexpr int level_wait = 0;
  /// How many lanes a sweep can keep busy.
  static constexpr int serial_lanes = 1;
  /// Whether a sweep keeps a whole warp busy, if its frame has one (linear/cyclic_reduction.hpp).
  static constexpr bool takes_warp = false;
  /// Whether `run` takes a frame with a batch of columns. A back end runs any other stage in one column of a
  /// batch after another.
  static constexpr bool takes_batches = false;
  /// Whether the number of its slots is known only at run time (listed_stage.hpp).
  static constexpr bool listed = false;
  /// How many more slots of reals it needs after its outputs: in any frame, and in a batch. They are not part
  /// of the plan.
  static constexpr int work_slots = 0;
  static constexpr int batch_work_slots = 0;
  /// How many of the first work slots start as zeros, and keep their values from one column to the next.
  static constexpr int kept_slots = 0;
};

template <int Width, class C, class V>
FUSE_HD void write_value(C cursor, int first_slot, int k, const V& value) {
  for_each_scalar(value, [&](auto scalar, int index) FUSE_DETAIL_FORCE_INLINE {
    cursor.frame.template slot_of<Stored<decltype(scalar)>, false>(
        first_slot + index)[index_in_slot<Width>(cursor, k)] = scalar;
  });
}

/// Adds the upper half of the terms to the lower, until one is left.
template <int Count, class Value>
FUSE_HD Value sum_of_halves(Value* terms) {
  if constexpr (Count == 1) {
    return terms[0];
  } else {
    FUSE_DETAIL_UNROLL
    for (int index = 0; index < Count / 2; ++index) terms[index] = terms[index] + terms[index + Count / 2];
    return sum_of_halves<Count / 2>(terms);
  }
}

/// Calls `body(cursor, k)` wherever `Tree` has a value.
template <class Tree, class Frame, class Body>
FUSE_HD void for_each_point(const Frame& frame, const Body& body) {
  if constexpr (has_levels<Tree::place>) {
    frame.template for_levels<Tree>(
        frame.first() + Tree::undefined_bottom, frame.template end<Tree::place>() - Tree::undefined_top,
        [&](auto interior, int k, int point)
            FUSE_DETAIL_FORCE_INLINE { body(Cursor<Frame, decltype(interior)::value>{frame, point}, k); });
  } else {
    frame.template serially<Tree::width>(
        [&](int point) FUSE_DETAIL_FORCE_INLINE { body(Cursor<Frame, false>{frame, point}, 0); });
  }
}

/// The stage that evaluates a tree wherever it is defined.
template <class Tree>
struct MapStage : StageOver<Tree, scalar_count<typename Tree::Value>> {
  static constexpr StageForm form = StageForm::levels;
  static constexpr bool takes_batches = Tree::width == 1;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    for_each_point<Tree>(frame, [&](auto cursor, int k) FUSE_DETAIL_FORCE_INLINE {
      write_value<Tree::width>(cursor, Tree::slots, k, Tree::at(cursor, k));
    });
  }
};

}  // namespace fuse::detail
