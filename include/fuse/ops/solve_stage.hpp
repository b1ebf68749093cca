// Solves a block-tridiagonal system by the partition method.
//
// The column is cut into runs of a fixed number of block rows, whose last rows separate them. First each run
// eliminates its other rows, which leaves a short system in the separators alone. One thread solves that.
// Then each run solves for its other rows, with the separators known. Runs take a lane each on a GPU, and an
// element of a vector on a CPU. The cuts depend on the number of rows alone.
#pragma once

#include <fuse/ops/banded_system.hpp>

namespace fuse::detail {

/// Its outputs are the variables, a work array, and whether all pivots were sound.
template <class System>
struct SolveStage : StageOver<System, System::variables + System::size * System::size + 1> {
  using Real = typename System::Real;
  using Block = SmallMatrix<Real, System::size>;
  using Unknowns = typename System::Unknowns;
  using Row = typename System::Row;
  static constexpr int width = System::width;
  /// Two passes over an eighth of the rows, and the separators.
  static constexpr int cost = (2 * System::cost + 100 * System::size * System::size) / 8;
  static constexpr bool serial = true;
  static constexpr int serial_lanes = 8;
  using Work = Read<Block, System::longest, 0, 0, false, width>;
  using Soundness = Read<bool, Place::surface, 0, 0, false, width>;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    constexpr int rows_in_run = length<Frame> * System::levels;
    const int runs = (frame.template end<System::longest>() - frame.first() + rows_in_run - 1) / rows_in_run;
    frame.template for_levels<Runs>(0, runs, [&](auto clear, int run, int point) FUSE_DETAIL_FORCE_INLINE {
      eliminate<decltype(clear)::value>(Cursor<Frame, false>{frame, point}, run, runs);
    });
    frame.barrier();
    frame.template for_levels<Joins>(0, runs,
                                     [&](auto /*clear*/, int run, int point) FUSE_DETAIL_FORCE_INLINE {
                                       join(Cursor<Frame, false>{frame, point}, run, runs);
                                     });
    frame.barrier();
    frame.template serially<width>(
        [&](int point) { solve_separators(Cursor<Frame, false>{frame, point}, runs); });
    frame.barrier();
    frame.template for_levels<Runs>(0, runs, [&](auto clear, int run, int point) FUSE_DETAIL_FORCE_INLINE {
      substitute<decltype(clear)::value>(Cursor<Frame, false>{frame, point}, run, runs);
    });
  }

 private:
  /// A CPU's vectors load a stride of 8 well, and a GPU's banks need an odd one.
  template <class Frame>
  static constexpr int length = Frame::points_in_turn ? 8 : 9;

  /// For the loop over runs, of which the last may reach past the column. Only scalars are worth a vector
  /// loop.
  struct Runs : Pointwise<> {
    using Value = double;
    static constexpr int width = System::width;
    static constexpr int margin_top = System::size == 1 ? 1 : (1 << 24);
  };

  /// A join changes its row in place, so no run may be taken twice.
  struct Joins : Runs {
    static constexpr int margin_top = 1 << 24;
  };

  static constexpr int work_slot = System::slots + System::variables;

  /// What is kept of each run: its separator's row, and its first unknown as first = constant + by_below *
  /// the separator below + by_own * its own. The solution then takes the places of `above` and `right`.
  enum Kept : int { below, here, above, right, constant, by_below, by_own, taken_off };

  template <int Columns, class C>
  FUSE_HD static void keep(C cursor, Kept what, int run, int runs,
                           const SmallMatrix<Real, System::size, Columns>& value) {
    write_value<width>(cursor, work_slot, what * runs + run, value);
  }

  template <class V = Block, class C>
  FUSE_HD static V kept(C cursor, Kept what, int run, int runs) {
    cursor.slot = work_slot;
    return Work::template Holding<V>::at(cursor, what * runs + run);
  }

  FUSE_HD static Block spoilt(const Block& block, bool sound) {
    return Block::from([&](int index) FUSE_DETAIL_FORCE_INLINE { return sound ? block[index] : Real(NAN); });
  }

  /// Without row exchanges, a small pivot shows as growth in the next. Past this, half the digits are lost.
  FUSE_HD static bool grows_moderately([[maybe_unused]] const Row& row, [[maybe_unused]] const Block& taken) {
    if constexpr (System::size == 1) {
      constexpr Real limit = sizeof(Real) == 4 ? 4e3 : 1e8;
      return fuse::abs(taken[0]) <=
             limit * (fuse::abs(row.below[0]) + fuse::abs(row.here[0]) + fuse::abs(row.above[0]));
    } else {
      return true;
    }
  }

  template <bool Clear, class C>
  FUSE_HD static void eliminate(C cursor, int run, int runs) {
    constexpr int count = length<std::remove_cvref_t<decltype(cursor.frame)>>;
    bool sound = true;
    // The latest unknown is offset - spike * the separator below - gain * the next unknown.
    Row row = System::template row<Clear>(cursor, run * count);
    Block inverse = invert_pivot(row.here, Block{}, sound);
    Block gain = inverse * row.above, spike = inverse * row.below;
    Unknowns offset = inverse * row.right;
    Block first_by_next = -gain, first_by_below = -spike;
    Unknowns first = offset;
    const auto next = [&](int index) FUSE_DETAIL_FORCE_INLINE {
      row = System::template row<Clear>(cursor, run * count + 1 + index);
      const Block taken = row.below * gain;
      sound &= grows_moderately(row, taken);
      inverse = invert_pivot(row.here, taken, sound);
      gain = inverse * row.above;
      spike = -(inverse * (row.below * spike));
      offset = inverse * (row.right - row.below * offset);
      first = first + first_by_next * offset;
      first_by_below = first_by_below - first_by_next * spike;
      first_by_next = -(first_by_next * gain);
    };
    for_rows<count - 2>(next);
    row = System::template row<Clear>(cursor, run * count + count - 1);
    sound &= grows_moderately(row, row.below * gain);
    keep(cursor, below, run, runs, -(row.below * spike));
    keep(cursor, here, run, runs, spoilt(row.here, sound));
    keep(cursor, taken_off, run, runs, row.below * gain);
    keep(cursor, above, run, runs, row.above);
    keep(cursor, right, run, runs, row.right - row.below * offset);
    keep(cursor, constant, run, runs, first);
    keep(cursor, by_below, run, runs, first_by_below);
    keep(cursor, by_own, run, runs, first_by_next);
  }

  /// Takes the next run's first unknown out of a separator's row. What goes from its diagonal is kept apart,
  /// since a pivot is judged by the terms that formed it.
  template <class C>
  FUSE_HD static void join(C cursor, int run, int runs) {
    const Block link = kept(cursor, above, run, runs), diagonal = kept(cursor, here, run, runs);
    const bool top = run + 1 == runs;
    const Block taken = top ? Block{} : -(link * kept(cursor, by_below, run + 1, runs));
    keep(cursor, taken_off, run, runs,
         spoilt(kept(cursor, taken_off, run, runs) + taken,
                grows_moderately({kept(cursor, below, run, runs), diagonal, link, {}}, taken)));
    if (top) return;
    keep(cursor, above, run, runs, link * kept(cursor, by_own, run + 1, runs));
    keep(cursor, right, run, runs,
         kept<Unknowns>(cursor, right, run, runs) - link * kept<Unknowns>(cursor, constant, run + 1, runs));
  }

  template <class C>
  FUSE_HD static void solve_separators(C cursor, int runs) {
    bool sound = true;
    Block gain{};
    Unknowns x{};
    FUSE_DETAIL_KEEP_LOOP
    for (int run = 0; run < runs; ++run) {
      const Row row{kept(cursor, below, run, runs), kept(cursor, here, run, runs),
                    kept(cursor, above, run, runs), kept<Unknowns>(cursor, right, run, runs)};
      const Block taken = row.below * gain + kept(cursor, taken_off, run, runs);
      sound &= grows_moderately(row, row.below * gain);
      const Block inverse = invert_pivot(row.here, taken, sound);
      gain = inverse * row.above;
      x = inverse * (row.right - row.below * x);
      keep(cursor, above, run, runs, gain);
      keep(cursor, right, run, runs, x);
    }
    // A failed column gets NaN throughout, and no numbers that look right.
    x = Unknowns::from([&](int /*index*/) { return sound ? Real(0) : Real(NAN); });
    FUSE_DETAIL_KEEP_LOOP
    for (int run = runs; run-- > 0;) {
      x = kept<Unknowns>(cursor, right, run, runs) - kept(cursor, above, run, runs) * x;
      keep(cursor, right, run, runs, x);
    }
    write_value<width>(cursor, SolveStage::slots - 1, 0, sound);
  }

  template <bool Clear, class C>
  FUSE_HD static void substitute(C cursor, int run, int runs) {
    constexpr int count = length<std::remove_cvref_t<decltype(cursor.frame)>>;
    Block gains[count];
    Unknowns offsets[count];
    // Below the first run this reads another kept value, which may be anything.
    const auto separator = kept<Unknowns>(cursor, right, run - 1, runs);
    gains[0] = {};
    offsets[0] = Unknowns::from(
        [&](int index) FUSE_DETAIL_FORCE_INLINE { return fuse::where(run > 0, separator[index], 0); });
    for_rows<count - 1>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const Row row = System::template row<Clear>(cursor, run * count + index);
      bool checked_already = true;
      const Block inverse = invert_pivot(row.here, row.below * gains[index], checked_already);
      gains[index + 1] = inverse * row.above;
      offsets[index + 1] = inverse * (row.right - row.below * offsets[index]);
    });
    auto x = kept<Unknowns>(cursor, right, run, runs);
    System::template write<Clear>(cursor, System::slots, run * count + count - 1, x);
    for_rows<count - 1>([&](int step) FUSE_DETAIL_FORCE_INLINE {
      const int index = count - 1 - step;
      x = offsets[index] - gains[index] * x;
      System::template write<Clear>(cursor, System::slots, run * count + index - 1, x);
    });
  }

  /// Written out for scalars; for blocks the code would be long, and the registers too few.
  template <int Count, class Body>
  FUSE_HD static void for_rows(const Body& body) {
    if constexpr (System::size == 1) {
      unrolled<Count>(body);
    } else {
      FUSE_DETAIL_KEEP_LOOP
      for (int index = 0; index < Count; ++index) body(index);
    }
  }
};

}  // namespace fuse::detail
