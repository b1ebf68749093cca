// Carries the effect of a disturbance through an elimination.
//
// A *disturbance* says by how much each equation may be off, and its *effect* how far that can move each
// unknown. For a matrix A and a disturbance d, the effect is at most |inverse of A| d, where bars take the
// magnitude of each entry. The steps that solve the system find it too, if they add magnitudes wherever the
// solution adds signed terms.
#pragma once

#include <cmath>

#include <fuse/kernel/linear/runs.hpp>
#include <fuse/values/small_matrix.hpp>

namespace fuse::detail {

template <class System>
struct Effects {
  using Real = typename System::Real;
  using Runs = RunsOf<System>;
  using Block = typename Runs::Block;
  using Inverse = SmallInverse<Real, System::size>;
  using Effect = typename System::Effect;

  /// The effect `factor * effect + more`, formed so that the two terms do not cancel. For scalars this is a
  /// true bound. For blocks, a product of magnitudes would grow from level to level where the true product
  /// does not. So blocks keep their signs, and give an estimate.
  template <class Factor>
  FUSE_HD static Effect carried(const Factor& factor, const Effect& effect, const Effect& more) {
    if constexpr (System::size == 1) {
      return magnitudes(factor) * effect + more;
    } else {
      return reinforced(factor * effect, more);
    }
  }

  /// The effect on a row's unknown in the upward sweep. It comes from the row's own disturbance, and through
  /// `link` from the `effect` on the unknown below. `inverse` is that of the row's pivot.
  FUSE_HD static Effect on_row(const Inverse& inverse, const Block& link, const Effect& effect,
                               const Effect& disturbance) {
    if constexpr (System::size == 1) {
      return magnitudes(inverse) * carried(link, effect, disturbance);
    } else {
      return carried(inverse, -(link * effect), magnitudes(inverse) * disturbance);
    }
  }

  /// The inverse of the pivot `diagonal - taken`. If only rounding errors are left of that difference, the
  /// true inverse may be of any size, and so may an effect. The effect then comes out as NaN.
  FUSE_HD static Inverse invert_pivot(const Block& diagonal, const Block& taken) {
    Inverse inverse(diagonal - taken);
    const Block ratios = magnitudes(inverse) * (magnitudes(diagonal) + magnitudes(taken));
    unrolled<System::size>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      inverse.factors[0] =
          fuse::where(8 * rounding<Real> * ratios(index, index) < 1, inverse.factors[0], NAN);
    });
    return inverse;
  }

  /// Keeps the disturbance of a separator's row: its `own`, and what reaches it through `link` from the
  /// `effect` on the unknown below.
  template <class C>
  FUSE_HD static void keep_for_separator(C cursor, int run, int runs, const Block& link, const Effect& effect,
                                         const Effect& own) {
    if constexpr (System::size == 1) {
      Runs::keep(cursor, OfRun::disturbed, run, runs, carried(link, effect, own));
    } else {
      const Effect passed = -(link * effect);
      Runs::keep(cursor, OfRun::disturbed, run, runs,
                 PassedAndOwn::from([&](int index) FUSE_DETAIL_FORCE_INLINE {
                   return (index < System::size ? passed : own)[index % System::size];
                 }));
    }
  }

  /// Like `on_row`, for the row of a separator, whose disturbance was kept.
  template <class C>
  FUSE_HD static Effect on_separator(C cursor, int run, int runs, const Inverse& inverse, const Block& link,
                                     const Effect& effect) {
    const auto passed = Runs::effect(cursor, OfRun::disturbed, run, runs);
    if constexpr (System::size == 1) {
      return on_row(inverse, link, effect, passed);
    } else {
      const auto both = Runs::template kept<PassedAndOwn>(cursor, OfRun::disturbed, run, runs);
      const auto own = Effect::from([&](int index) FUSE_DETAIL_FORCE_INLINE { return both(1, index); });
      return reinforced(carried(inverse, -(link * effect), inverse * passed), magnitudes(inverse) * own);
    }
  }

  /// Keeps the effect on a run's first unknown until the join. It goes in the place of `constant`, unless the
  /// solution needs that. Then it borrows a place in the solution's own slot, which is written later.
  template <class Goal, class C>
  FUSE_HD static void keep_first_effect(C cursor, int run, int runs, const Effect& effect) {
    if constexpr (Goal::solves) {
      write_value<System::width>(cursor, System::slots, cursor.first() + run, effect);
    } else {
      Runs::keep(cursor, OfRun::constant, run, runs, effect);
    }
  }

  template <class Goal, class C>
  FUSE_HD static Effect first_effect(C cursor, int run, int runs) {
    if constexpr (Goal::solves) {
      static_assert(System::size == 1);
      cursor.slot = System::slots;
      return System::Work::template Holding<Effect>::at(cursor, cursor.first() + run);
    } else {
      return Runs::effect(cursor, OfRun::constant, run, runs);
    }
  }

 private:
  /// For a system of blocks, a separator's disturbance is kept in two parts: what the runs pass on to it, and
  /// its own. The signs of the first matter, but with them it may happen to miss a small pivot.
  using PassedAndOwn = SmallMatrix<Real, 2, System::size>;

  /// Moves each entry of `effect` away from zero by the magnitude of that entry of `more`. An entry that is
  /// zero takes its sign from `more`.
  FUSE_HD static Effect reinforced(const Effect& effect, const Effect& more) {
    return Effect::from([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const Real lead = effect[index] == 0 ? more[index] : effect[index];
      return effect[index] + (lead < 0 ? -fuse::abs(more[index]) : fuse::abs(more[index]));
    });
  }
};

}  // namespace fuse::detail
