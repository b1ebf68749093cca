// Tests whether what is left of a residual in Newton's method is too small to matter, or to be removed.
//
// A residual has physical units of its own, so no tolerance applies to it. Nor does a small correction prove
// much, since a Jacobian can be approximate, or hold only over a tiny distance. So these tests move the
// unknowns, and watch what the residual does. A *nudge* moves them by a few tolerances. If that takes an
// entry of the residual across zero, or changes it by far more than its size, a root is that near, and the
// entry is *explained*.
#pragma once

#include <type_traits>

#include <fuse/kernel/time/residual_tests.hpp>
#include <fuse/time/line_search.hpp>

namespace fuse::detail {

/// What a nudge leaves unexplained of the column's integral of a residual. The fluxes between levels cancel
/// in the integral. So do their rounding errors, which can hide a smooth residual at every single point.
template <class X>
auto unexplained_total(const X& residual, const X& nudged) {
  using G = typename X::Grid;
  if constexpr (Number<typename X::Value> && place_of<X> == Place::centers) {
    const auto total = [](const X& x) { return column_sum(thickness(x.grid(), centers) * x); };
    return over_column(largest_part(apply_at_points<Unexplained>(total(residual), total(nudged))));
  } else {
    return lift<G>(0.0);
  }
}

/// In the columns where it is `wanted`, nudges the unknowns a few times, and declares the equations solved if
/// that explains every entry of the residual. The unknowns are left nudged.
template <bool Derived, class S, class Residual, class Allowed, class Far, class Wanted, class Share,
          class Record>
auto test_by_nudges(const Iterate<S>& now, const Residual& residual, const Allowed& allowed, const Far& reach,
                    const Wanted& wanted, const Share& share, const Record& progress) {
  using G = typename Record::Grid;
  using T = typename G::Real;
  const S left = now.unexplained, nudged = scratch_like(now.after, " (nudged)");
  int members = 0;
  const auto point = map_leaves(
      now.along(share),
      [&]<class X>(const X& x, const auto& step, const auto& limit) {
        return apply_at_points<Nudge>(x, lift(step), limit, reach,
                                      level_index(x.grid(), LocationAt<place_of<X>>{}), lift<G>(members++),
                                      lift(member(progress, &Progress<T>::nudges)));
      },
      now.step, allowed);
  const auto rest = map_leaves(
      left,
      [](const auto& x, const auto& other) { return apply_at_points<Unexplained>(lift(x), lift(other)); },
      nudged);
  const auto largest = worst_member(
      left,
      [](const auto& x, const auto& before, const auto& after) {
        if constexpr (Derived) {
          return over_column(largest_part(x));
        } else {
          return over_column(largest_part(x)) + unexplained_total(before, after);
        }
      },
      now.after, nudged);
  constexpr int most_nudges = 8;
  return in_order(
      into(left) = now.after,
      repeat_until(member(progress, &Progress<T>::over) || !wanted, most_nudges,
                   in_order(into(now.unknowns) = point, into(nudged) = residual, into(left) = rest,
                            into(progress) = apply_at_points<CountNudge>(lift(progress), largest))));
}

/// Declares the equations solved if what the nudges left unexplained comes from rounding inside the function,
/// as when it adds a small unknown to a large constant.
///
/// Along the line of the step, such a residual is a staircase. It follows the Jacobian over some great
/// length. But it does so neither over a *sliver* of one step, nor over a *short way* at the far end of that
/// length. A true jump or kink lies in one place, and cannot spoil both. The short way is at least one step
/// long, so that stairs excuse no residual that is far higher than they are.
///
/// The Jacobian must be exact, since a bounded term that it leaves out would look like rounding.
template <class S, class Residual, class Weights, class Sizes, class Scales, class Share, class Record>
auto test_for_staircase(const Iterate<S>& now, const Residual& residual, const Weights& weights,
                        const Sizes& sizes, const Scales& scales, const Share& share,
                        const Record& progress) {
  using G = typename Record::Grid;
  using T = typename G::Real;
  constexpr bool single = std::is_same_v<T, float>;
  // The sliver is taken backward, since the iteration may have stopped just short of a jump.
  constexpr double sliver = single ? 0x1p-4 : 0x1p-10, short_way = single ? 0x1p-10 : 0x1p-16;
  // The stairs can be any number of steps long, so the lengths cover the whole range of numbers.
  constexpr double growth = single ? 0x1p4 : 0x1p12;
  constexpr int lengths = single ? 30 : 84;
  // Rounding the unknowns makes any slope over the sliver look this rough.
  constexpr double least_roughness = single ? 0x1p-5 : 0x1p-12;
  // These hold the residual at the end of the sliver, and at the two ends of the short way.
  const S near = scratch_like(now.after, " (near)"), far = scratch_like(now.after, " (far)"),
          beyond = scratch_like(now.after, " (beyond)");
  const auto probe = [&](const S& result) {
    return in_order(into(now.unknowns) = now.along(share), into(result) = residual);
  };
  // This is 0 in a column where each member is explained or is a staircase, and 1 in any other.
  const auto doubt = worst_member(
      weights,
      [&](const auto& weight, const auto& before, const auto& first, const auto& second, const auto& third,
          const auto& size, const auto& left, const auto& step, const auto& scale) {
        const auto departure = [&](const auto& from, const auto& to, double times, double plus) {
          const auto slope =
              apply_at_points<Departure>(lift(from), lift(to), times * share + plus, lift(before));
          return member_residual(slope, slope, weight);
        };
        const auto correction = member_error(step, scale);
        // So far out, the unknowns are larger, and so is their own rounding.
        const auto rough = min(departure(before, first, 0, -sliver),
                               departure(second, third, short_way / (1 + short_way), 0) -
                                   8 * rounding<T> / short_way * correction);
        const auto smooth = departure(before, third, 1, 0);
        // In a stiff equation, a residual of rounding errors can hide a large correction.
        const auto trusted = size > rounding_level<T> || correction <= 0x1p-10;
        const auto stairs = 16 * smooth < min(rough, size) && rough > least_roughness * size && trusted;
        return where(over_column(largest_part(left)) == 0 || stairs, 0.0, 1.0);
      },
      now.before, near, far, beyond, sizes, now.unexplained, now.step, scales);
  return in_order(
      into(share) = -sliver, probe(near), into(far) = near, into(beyond) = near, into(share) = 1 / short_way,
      repeat_until(member(progress, &Progress<T>::over), lengths,
                   in_order(repeat(2, in_order(into(far) = beyond, into(share) = (1 + short_way) * share,
                                               probe(beyond))),
                            into(progress) = apply_at_points<CountNudge>(lift(progress), doubt),
                            into(share) = growth * share)));
}

}  // namespace fuse::detail
