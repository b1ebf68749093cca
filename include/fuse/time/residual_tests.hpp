// Whether what is left of a residual is too small to matter, or to be removed.
//
// A residual has a unit of its own, and a Jacobian can be approximate or hold only over a tiny distance. So
// these tests move the unknowns, and watch what the residual does.
#pragma once

#include <cstdint>

#include <fuse/time/line_search.hpp>

namespace fuse::detail {

template <class T>
struct Progress {
  /// The size of the first guess's residual.
  T first_size;
  /// The error when it last halved, and the iterations since.
  T best;
  int idle;
  int iterations;
  /// How many nudges have been tried, so that each is another.
  int nudges;
  bool solved;
  /// Whether it is solved, or cannot go on.
  bool over;
};

/// A nudge reaches some `times` a `share` of the tolerance, or of its part `least` that needs no scale.
template <class T>
struct Reach {
  T times;
  T share;
  T least;
};

/// Tolerances count only if the whole column's correction is within them. A nudge is rough, and so changes a
/// stiff residual far more than a smooth error does, which only an exact Jacobian would show in the
/// correction. With any other, they count in full only once the residual has `fallen`.
template <class T>
struct ChooseReach {
  static constexpr int cost = 4;
  FUSE_HD Reach<T> operator()(T error, bool fallen, T absolute) const {
    return {error <= 1 ? T(16) : T(0), fallen ? T(1) : T(0x1p-20), fuse::max(absolute, least_normal<T>)};
  }
};

/// Moves a point by an irregular amount, so that no stencil or coupling cancels the change for long. The
/// reach is the `wanted` one, but at least some roundings.
/// A point whose own correction is too large stays, since its own size must not excuse its residual.
struct Nudge {
  static constexpr int cost = 40;
  template <class V, class T>
  FUSE_HD V operator()(V value, const V& step, T allowed, Reach<T> wanted, int level, int member,
                       int count) const {
    const T tolerances = fuse::min(allowed, fuse::max(wanted.share * allowed, wanted.least)) * wanted.times;
    const bool moves = size_at_point(step) <= allowed;
    for_each_scalar(value, [&](T& x, int part) FUSE_DETAIL_FORCE_INLINE {
      const T reach = fuse::max(tolerances, 32 * rounding_unit<T> * fuse::abs(x));
      // Nudges come in opposite pairs. Every other pair stays on its side of zero, where the function may
      // end.
      const T inward = count % 4 == 1 ? fuse::min(reach, fuse::abs(x) / 2) : reach;
      const T outward = count % 2 == 0 ? reach : -inward;
      const T move = scattered<T>(level, 8 * member + part, count / 2) * (x < 0 ? -outward : outward);
      x += fuse::where(moves, move, T(0));
    });
    return value;
  }

 private:
  /// A number from 0 to 1 that looks random.
  template <class T>
  FUSE_HD static T scattered(std::uint32_t level, std::uint32_t variable, std::uint32_t count) {
    std::uint32_t bits = (level + 1) * 0x9E3779B1U + variable * 0x7FEB352DU + count * 0x846CA68BU;
    bits = (bits ^ bits >> 15) * 0x2C1B3C6DU;
    bits = (bits ^ bits >> 13) * 0x297A2D39U;
    return static_cast<T>(static_cast<int>(bits >> 16)) / 65536;
  }
};

/// Clears each scalar of a residual that a nudge has taken across zero, or changed by thousands of times its
/// size. A smaller change the wrong way says little, since at a kink the other side may be far less steep.
struct Unexplained {
  static constexpr int cost = 10;
  template <class V>
  FUSE_HD V operator()(V left, const V& nudged) const {
    using T = ScalarOf<V>;
    T others[scalar_count<V>];
    for_each_scalar(nudged, [&](T x, int part) FUSE_DETAIL_FORCE_INLINE { others[part] = x; });
    for_each_scalar(left, [&](T& x, int part) FUSE_DETAIL_FORCE_INLINE {
      const bool crossed = (x < 0 ? others[part] : -others[part]) >= 0;
      const bool explained =
          crossed | (fuse::abs(others[part] - x) >= 4096 * fuse::abs(x)) | (fuse::abs(x) < least_normal<T>);
      x = fuse::where(explained, T(0), x);
    });
    return left;
  }
};

struct CountNudge {
  static constexpr int cost = 2;
  template <class T>
  FUSE_HD Progress<T> operator()(Progress<T> progress, T unexplained) const {
    ++progress.nudges;
    progress.solved = progress.over = unexplained == 0;
    return progress;
  }
};

/// What a nudge leaves unexplained of the integral of a residual. The fluxes between levels cancel in it, and
/// with them the rounding that can hide a smooth residual at every single point.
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

/// In the columns where it is `wanted`, calls the equations solved if nudging the unknowns changes the
/// residual of each by more than is left of it. The unknowns are left nudged.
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

/// How far the slope of the residual between two points, which are `share` of the step apart, is from what
/// the Jacobian says: that a whole step removes the residual `before` it.
struct Departure {
  static constexpr int cost = 20;
  template <class V, class T>
  FUSE_HD V operator()(const V& from, const V& to, T share, const V& before) const {
    return (from - to) / share - before;
  }
};

/// Calls the equations solved if what the nudges left unexplained comes from rounding inside the function, as
/// when it adds a small unknown to a large constant. The residual is then a staircase: it follows the
/// Jacobian over some great length, but neither over a sliver of a step, nor over a short way at the far end.
/// A jump or a kink is in one place, and cannot spoil both. The short way is a step or more, so that stairs
/// excuse no residual that is far higher than they are. The Jacobian must be exact, since a bounded term that
/// it leaves out would look like rounding.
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
  const S near = scratch_like(now.after, " (near)"), far = scratch_like(now.after, " (far)"),
          beyond = scratch_like(now.after, " (beyond)");
  const auto probe = [&](const S& result) {
    return in_order(into(now.unknowns) = now.along(share), into(result) = residual);
  };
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
                                   8 * rounding_unit<T> / short_way * correction);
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
