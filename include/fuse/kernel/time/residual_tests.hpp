// The rules that test whether Newton's method has converged. Most serve the *nudges*, which move the unknowns
// slightly to see whether a root is near. time/residual_tests.hpp explains the tests.
#pragma once

#include <cstdint>

#include <fuse/kernel/time/error_norm.hpp>
#include <fuse/values/conversion.hpp>
#include <fuse/values/small_matrix.hpp>

namespace fuse::detail {

/// The progress of Newton's method in one column.
template <class T>
struct Progress {
  /// The size of the first guess's residual.
  T first_size;
  /// The error when it last halved. An error is the size of a correction over its tolerance.
  T best;
  /// How many iterations have passed since then.
  int idle;
  int iterations;
  /// How many nudges have been tried. The count makes each differ from those before it.
  int nudges;
  bool solved;
  /// Whether the column is solved, or cannot go on.
  bool over;
};

/// How far a nudge reaches: `times` a distance that is `share` of the point's tolerance. That distance is at
/// least `least`, the absolute tolerance, which needs no scale, and at most the whole tolerance.
template <class T>
struct Reach {
  T times;
  T share;
  T least;
};

/// Chooses the reach of a column's nudges. They reach several tolerances only if the whole column's
/// correction is within its tolerance, and otherwise just a few rounding errors.
///
/// A nudge is rough, and so changes a stiff residual far more than a smooth error does. Only an exact
/// Jacobian would show such an error in the correction. With any other, nudges get their full reach only once
/// the residual has `fallen` well below that of the first guess.
template <class T>
struct ChooseReach {
  static constexpr int cost = 4;
  FUSE_HD Reach<T> operator()(T error, bool fallen, T absolute) const {
    return {error <= 1 ? T(16) : T(0), fallen ? T(1) : T(0x1p-20), fuse::max(absolute, least_normal<T>)};
  }
};

/// Moves a point by an irregular amount, so that no stencil or coupling cancels the change for long. The
/// reach is the `wanted` one, but at least 32 rounding errors. A point whose own correction, `step`, is more
/// than is `allowed` stays where it is, since its own size must not excuse its residual.
struct Nudge {
  static constexpr int cost = 40;
  template <class V, class T>
  FUSE_HD V operator()(V value, const V& step, T allowed, Reach<T> wanted, int level, int member,
                       int count) const {
    const T tolerances = fuse::min(allowed, fuse::max(wanted.share * allowed, wanted.least)) * wanted.times;
    const bool moves = size_at_point(step) <= allowed;
    for_each_scalar(value, [&](T& x, int part) FUSE_DETAIL_FORCE_INLINE {
      const T reach = fuse::max(tolerances, 32 * rounding<T> * fuse::abs(x));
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

/// Sets to zero each scalar of a residual that a nudge has taken across zero, or changed by thousands of
/// times its size. A smaller change away from zero says little, since at a kink the other side may be far
/// less steep.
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

/// Counts a nudge, and declares the column solved if nothing is left `unexplained`.
struct CountNudge {
  static constexpr int cost = 2;
  template <class T>
  FUSE_HD Progress<T> operator()(Progress<T> progress, T unexplained) const {
    ++progress.nudges;
    progress.solved = progress.over = unexplained == 0;
    return progress;
  }
};

/// How far the residual's slope between two points is from what the Jacobian predicts. The points lie `share`
/// of a step apart, and the prediction is that a whole step removes the residual `before` it.
struct Departure {
  static constexpr int cost = 20;
  template <class V, class T>
  FUSE_HD V operator()(const V& from, const V& to, T share, const V& before) const {
    return (from - to) / share - before;
  }
};

}  // namespace fuse::detail
