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

/// Moves a point by an irregular amount, so that no stencil or coupling cancels the change for long. The
/// reach is some tolerances if the whole column's correction is within them, and otherwise some roundings.
/// A point whose own correction is too large stays, since its own size must not excuse its residual.
struct Nudge {
  static constexpr int cost = 40;
  template <class V, class T>
  FUSE_HD V operator()(V value, const V& step, T allowed, T error, int level, int member, int count) const {
    const T tolerances = error <= 1 ? 16 * allowed : T(0);
    const bool moves = size_at_point(step) <= allowed;
    for_each_scalar(value, [&](T& x, int part) FUSE_DETAIL_FORCE_INLINE {
      const T reach = fuse::max(tolerances, 32 * rounding_unit<T> * fuse::abs(x));
      // Every other nudge goes toward zero but not across it, in case the function ends on the other side.
      const T outward = count % 2 == 0 ? reach : -fuse::min(reach, fuse::abs(x) / 2);
      const T move = scattered<T>(level, 8 * member + part, count) * (x < 0 ? -outward : outward);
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

/// Clears each scalar of a residual that a nudge has changed by twice its size or more.
struct Unexplained {
  static constexpr int cost = 10;
  template <class V>
  FUSE_HD V operator()(V left, const V& nudged) const {
    using T = ScalarOf<V>;
    T others[scalar_count<V>];
    for_each_scalar(nudged, [&](T x, int part) FUSE_DETAIL_FORCE_INLINE { others[part] = x; });
    for_each_scalar(left, [&](T& x, int part) FUSE_DETAIL_FORCE_INLINE {
      const bool explained =
          (fuse::abs(others[part] - x) >= 2 * fuse::abs(x)) | (fuse::abs(x) < least_normal<T>);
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

/// In the columns where it is `wanted`, calls the equations solved if nudging the unknowns changes the
/// residual of each by more than is left of it. The unknowns are left nudged.
template <class S, class Residual, class Allowed, class Error, class Wanted, class Share, class Record>
auto test_by_nudges(const Iterate<S>& now, const Residual& residual, const Allowed& allowed,
                    const Error& error, const Wanted& wanted, const Share& share, const Record& progress) {
  using G = typename Record::Grid;
  using T = typename G::Real;
  const S left = now.unexplained, nudged = scratch_like(now.after, " (nudged)");
  int members = 0;
  const auto point = map_leaves(
      now.along(share),
      [&]<class X>(const X& x, const auto& step, const auto& limit) {
        return apply_at_points<Nudge>(x, lift(step), limit, error,
                                      level_index(x.grid(), LocationAt<place_of<X>>{}), lift<G>(members++),
                                      lift(member(progress, &Progress<T>::nudges)));
      },
      now.step, allowed);
  const auto rest = map_leaves(
      left,
      [](const auto& x, const auto& other) { return apply_at_points<Unexplained>(lift(x), lift(other)); },
      nudged);
  const auto largest = worst_member(left, [](const auto& x) { return over_column(largest_part(x)); });
  constexpr int most_nudges = 6;
  return in_order(
      into(left) = now.after,
      repeat_until(member(progress, &Progress<T>::over) || !wanted, most_nudges,
                   in_order(into(now.unknowns) = point, into(nudged) = residual, into(left) = rest,
                            into(progress) = apply_at_points<CountNudge>(lift(progress), largest))));
}

/// How far the slope of the residual, over `share` of the step, is from what the Jacobian says.
struct Departure {
  static constexpr int cost = 20;
  template <class V, class T>
  FUSE_HD V operator()(const V& moved, const V& before, T share) const {
    return (before - moved) / share - before;
  }
};

/// Calls the equations solved if what the nudges left unexplained comes from rounding inside the function, as
/// when it adds a small unknown to a large constant. The residual is then a staircase: it follows the
/// Jacobian over some great length, but not over a sliver of a step. At a true jump it follows it over the
/// sliver too, which is taken backward, away from the jump. The Jacobian must be exact, since a bounded term
/// that it leaves out would look like rounding.
template <class S, class Residual, class Weights, class Sizes, class Scales, class Share, class Record>
auto test_for_staircase(const Iterate<S>& now, const Residual& residual, const Weights& weights,
                        const Sizes& sizes, const Scales& scales, const Share& share,
                        const Record& progress) {
  using G = typename Record::Grid;
  using T = typename G::Real;
  constexpr bool single = std::is_same_v<T, float>;
  // The stairs can be any number of steps long, so the lengths cover the whole range of numbers.
  constexpr double sliver = single ? 0x1p-4 : 0x1p-10, growth = single ? 0x1p6 : 0x1p16;
  constexpr int lengths = single ? 21 : 63;
  // Rounding the unknowns makes any slope over the sliver look this rough.
  constexpr double least_roughness = single ? 0x1p-5 : 0x1p-12;
  const S near = scratch_like(now.after, " (near)"), far = scratch_like(now.after, " (far)");
  const auto departure = [&](const S& result) {
    const auto slope = [&](const auto& moved, const auto& before) {
      return apply_at_points<Departure>(lift(moved), lift(before), lift(share));
    };
    return in_order(into(now.unknowns) = now.along(share), into(result) = residual,
                    into(result) = map_leaves(result, slope, now.before));
  };
  const auto doubt = worst_member(
      weights,
      [&](const auto& weight, const auto& short_way, const auto& long_way, const auto& size, const auto& left,
          const auto& step, const auto& scale) {
        const auto rough = member_residual(short_way, short_way, weight);
        const auto smooth = member_residual(long_way, long_way, weight);
        // In a stiff equation, a residual of rounding errors can hide a large correction.
        const auto trusted = size > rounding_level<T> || member_error(step, scale) <= 0x1p-10;
        const auto stairs = 16 * smooth < min(rough, size) && rough > least_roughness * size && trusted;
        return where(over_column(largest_part(left)) == 0 || stairs, 0.0, 1.0);
      },
      near, far, sizes, now.unexplained, now.step, scales);
  return in_order(
      into(share) = -sliver, departure(near), into(share) = 1,
      repeat_until(member(progress, &Progress<T>::over), lengths,
                   in_order(into(share) = growth * share, departure(far),
                            into(progress) = apply_at_points<CountNudge>(lift(progress), doubt))));
}

}  // namespace fuse::detail
