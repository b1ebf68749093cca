// Runs a stage on the active levels of a column alone.
#pragma once

#include <fuse/kernel/stage.hpp>

namespace fuse::detail {

/// The active cells of a column, from `begin` up to but without `end`.
struct CellRange {
  int begin;
  int end;

  /// The end of the active points at `place`. A column without an active cell has no active face either.
  [[nodiscard]] FUSE_HD int end_at(Place place) const {
    return place == Place::faces && end > begin ? end + 1 : end;
  }
};

/// The rows of a value at `place` that lie in a range of cells.
FUSE_HD CellRange rows_in(CellRange cells, Place place) {
  if (place == Place::surface) return {0, cells.end > cells.begin ? 1 : 0};
  return {cells.begin, cells.end_at(place)};
}

/// Hides from a stage the two slots of the range, which lie between its `Inputs` and its outputs.
template <class Frame, int Inputs>
struct RangedFrame {
  static constexpr bool ranged = true;
  static constexpr bool points_in_turn = Frame::points_in_turn;
  template <class Operands>
  static constexpr int sweep_batch = Frame::template sweep_batch<Operands>;
  using SolveTuning = typename Frame::SolveTuning;

  const Frame& whole;
  CellRange range;

  template <class T, bool Profile>
  [[nodiscard]] FUSE_HD T read(int slot, int index) const {
    return whole.template read<T, Profile>(slot < Inputs ? slot : slot + 2, index);
  }
  template <class T, bool Profile>
  [[nodiscard]] FUSE_HD auto slot_of(int slot) const {
    return whole.template slot_of<T, Profile>(slot < Inputs ? slot : slot + 2);
  }
  template <class T>
  [[nodiscard]] FUSE_HD decltype(auto) constant(int byte) const {
    return whole.template constant<T>(byte);
  }

  [[nodiscard]] FUSE_HD int first() const { return range.begin; }
  template <Place P>
  [[nodiscard]] FUSE_HD int end() const {
    return range.end_at(P);
  }
  [[nodiscard]] FUSE_HD const ColumnShape& shape() const { return whole.shape(); }

  template <class Tree, class Body>
  FUSE_HD void for_levels(int begin, int end, const Body& body) const {
    whole.template for_levels<Tree>(begin, end, body);
  }
  template <class Tree, class Term, class Take>
  FUSE_HD void sum_points(int begin, int end, const Term& term, const Take& take) const {
    whole.template sum_points<Tree>(begin, end, term, take);
  }
  template <class... Arguments>
  FUSE_HD void reduce_levels(Arguments... arguments) const {
    whole.reduce_levels(arguments...);
  }
  template <int Width, class Body>
  FUSE_HD void serially(const Body& body) const {
    whole.template serially<Width>(body);
  }
  [[nodiscard]] FUSE_HD bool runs() const { return whole.runs(); }
  FUSE_HD void barrier() const { whole.barrier(); }
  [[nodiscard]] FUSE_HD bool for_any(bool condition) const { return whole.for_any(condition); }
};

/// Runs `Stage` on the active levels. Its outputs are undefined at the other levels.
template <class Stage>
struct OnActiveLevels : Stage {
  static constexpr int inputs = Stage::inputs + 2;
  static constexpr int slots = Stage::slots + 2;
  /// The lanes of a batch go through the same levels together.
  static constexpr bool takes_batches = false;
  static constexpr SlotSet overwritable = 0;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    Stage::run(ranged(frame));
  }

  template <class Frame>
  FUSE_HD static auto first_state(const Frame& frame) {
    return Stage::first_state(ranged(frame));
  }

  template <class Frame, class... Arguments>
  FUSE_HD static void run_level(const Frame& frame, Arguments&&... arguments) {
    Stage::run_level(ranged(frame), arguments...);
  }

 private:
  template <class Frame>
  FUSE_HD static RangedFrame<Frame, Stage::inputs> ranged(const Frame& frame) {
    const CellRange range{frame.template read<int, false>(Stage::inputs, 0),
                          frame.template read<int, false>(Stage::inputs + 1, 0)};
    // A column that a mask leaves out may hold anything here.
    return {frame, frame.runs() ? range : CellRange{0, 0}};
  }
};

}  // namespace fuse::detail
