// Solves a scalar tridiagonal system with all the lanes of a warp, in registers.
//
// Each lane takes a short run of rows, and reduces it to the row of its last unknown, as the partition method
// does. Cyclic reduction then takes out every second of those rows, five times over, and substitutes back.
// That is Gaussian elimination in another order, so it leaves as small a residual, and bounds its error in
// the same way (solve_errors.hpp). A column that the bound does not clear is left to the partition method.
#pragma once

#include <cmath>

#include <fuse/core/unrolled.hpp>
#include <fuse/kernel/launch_argument.hpp>
#include <fuse/kernel/linear/solve_errors.hpp>

namespace fuse::detail {

/// A frame whose lanes are one warp may add these to its `SolveTuning`:
///
///   rows_in_lane<Place>        so many rows for each lane cover the column
///   lane()                     the thread's lane
///   from_lane(x, distance)     the x of the lane that far above, or its own if there is no such lane
template <class Frame, Place P>
concept SolvesInWarp = Frame::SolveTuning::template rows_in_lane<P> > 0;

template <class System>
struct CyclicReduction {
  /// Returns whether the column is cleared. Only then does it write anything.
  template <SolvesInWarp<System::longest> Frame>
  FUSE_HD static bool solve(const Frame& frame) {
    using Warp = typename Frame::SolveTuning;
    constexpr int count = Warp::template rows_in_lane<System::longest>;
    const Cursor<Frame, false> cursor{frame};
    const int lane = Warp::lane();
    // In each of these, the lower unknown is the last one of the run below.
    Line lines[count], first{};
    unrolled<count>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const auto row = System::template row<false>(cursor, lane * count + index);
      Line line{row.below[0], row.here[0], row.above[0], row.right, Errors::row_sum(cursor, row)[0]};
      if (index > 0) line.take_out_lower(lines[index - 1]);
      if (index > 0 && index == count - 1) line.take_out_upper(from_lane<Warp>(first, 1));
      lines[index] = line = line.normalised();
      if (index == 0) {
        first = line;
      } else if (index < count - 1) {
        first.below -= first.above * line.below;
        first.substitute(first.above, line);
        first.above *= -line.above;
      }
    });
    solve_last_rows<Warp>(lines[count - 1], lane);
    const Line lower = from_lane<Warp>(lines[count - 1], -1);
    bool cleared = true;
    unrolled<count>([&](int step) FUSE_DETAIL_FORCE_INLINE {
      const int index = count - 1 - step;
      Line& line = lines[index];
      if (step > 0) {
        line.substitute(line.below, lower);
        line.substitute(line.above, lines[index + 1]);
      }
      cleared &= Errors::is_well_conditioned(line.effect);
      unrolled<System::sides>([&](int side)
                                  FUSE_DETAIL_FORCE_INLINE { cleared &= is_finite(line.right[side]); });
    });
    if (frame.for_any(!cleared)) return false;
    unrolled<count>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      System::template write<false>(cursor, lane * count + index, lines[index].right);
    });
    if (lane == 0) Errors::set(cursor, Soundness::cleared);
    return true;
  }

 private:
  using Real = typename System::Real;
  using Unknowns = typename System::Unknowns;
  using Errors = SolveErrors<System>;

  /// The equation below * lower + here * own + above * upper = right, and how far it may be off. Once it is
  /// solved, `right` and `effect` are those of its own unknown.
  struct Line {
    Real below, here, above;
    Unknowns right;
    Real effect;

    /// Takes `factor` times the right side of a normalised line off this one's.
    FUSE_HD void substitute(Real factor, const Line& other) {
      unrolled<System::sides>([&](int side) FUSE_DETAIL_FORCE_INLINE {
        right[side] = std::fma(-factor, other.right[side], right[side]);
      });
      effect += fuse::abs(factor) * other.effect;
    }

    /// Takes out the unknown of a normalised neighbour, which has the coefficient `factor` here. The
    /// neighbour's coefficient for this line's own unknown is `inward`, and for the next unknown beyond it
    /// `outward`.
    FUSE_HD void take_out(Real& factor, const Line& other, Real inward, Real outward) {
      here = std::fma(-factor, inward, here);
      substitute(factor, other);
      factor *= -outward;
    }
    FUSE_HD void take_out_lower(const Line& lower) { take_out(below, lower, lower.above, lower.below); }
    FUSE_HD void take_out_upper(const Line& upper) { take_out(above, upper, upper.below, upper.above); }

    [[nodiscard]] FUSE_HD Line normalised() const {
      const Real inverse = 1 / here;
      return {inverse * below, 1, inverse * above,
              Unknowns::from([&](int side) FUSE_DETAIL_FORCE_INLINE { return inverse * right[side]; }),
              fuse::abs(inverse) * effect};
    }
  };

  /// Past either end of the warp this gives the lane's own line, which then meets a coefficient of zero.
  template <class Warp>
  FUSE_HD static Line from_lane(const Line& line, int distance) {
    const auto take = [&](Real value) FUSE_DETAIL_FORCE_INLINE { return Warp::from_lane(value, distance); };
    return {take(line.below), 1, take(line.above),
            Unknowns::from([&](int side) FUSE_DETAIL_FORCE_INLINE { return take(line.right[side]); }),
            take(line.effect)};
  }

  /// A lane's line is taken out at the distance that is the lowest bit of `lane + 1`.
  template <class Warp>
  FUSE_HD static void solve_last_rows(Line& line, int lane) {
    const int leaves_at = (lane + 1) & -(lane + 1);
    FUSE_DETAIL_UNROLL
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const Line lower = from_lane<Warp>(line, -distance), upper = from_lane<Warp>(line, distance);
      if (leaves_at <= distance) continue;
      line.take_out_lower(lower);
      line.take_out_upper(upper);
      line = line.normalised();
    }
    FUSE_DETAIL_UNROLL
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
      const Line lower = from_lane<Warp>(line, -distance), upper = from_lane<Warp>(line, distance);
      if (leaves_at != distance) continue;
      line.substitute(line.below, lower);
      line.substitute(line.above, upper);
    }
  }
};

}  // namespace fuse::detail
