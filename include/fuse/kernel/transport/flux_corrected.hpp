// The rules of flux-corrected transport, which limit an antidiffusive flux.
//
// Both rules compare two amounts. One is a flux times the volume of its face, `face`. The other is a change
// of value times the capacity of its cell, `cell`, which is the cell's volume or its mass of air. `x` is the
// old field and `y` is the low-order update, both divided by the time step.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/vertical/window.hpp>
#include <fuse/values/dual_math.hpp>
#include <fuse/values/nan_rules.hpp>

namespace fuse::detail {

/// Keeps as much of the flux as takes neither cell beside the face past its outer neighbour.
struct BorisBook {
  static constexpr int cost = 40;

  template <class T>
  FUSE_HD T operator()(T flux, const Neighbours<T, -2, 1>& y, T face,
                       const Neighbours<T, -1, 0>& cell) const {
    const T s = fuse::sign(flux);
    const T room =
        min_or_nan(cell[0] * times_weight(s, y[1] - y[0]), cell[-1] * times_weight(s, y[-1] - y[-2]));
    // A flux down the gradient has room only where it runs from a peak into a trough. Each of those cells may
    // use the same room through its other face too, so this face gets half.
    const T own_room = fuse::max(s * (y[0] - y[-1]) < 0 ? room / 2 : room, 0);
    const bool fits = fuse::abs(flux) * face <= own_room && own_room > 0;
    return fits ? flux : s * own_room / (face == 0 ? 1 : face);
  }
};

/// Keeps the share of the flux `A` that leaves both cells beside the face within the extremes of their
/// neighbours.
struct Zalesak {
  static constexpr int cost = 110;

  template <class T>
  FUSE_HD T operator()(const Neighbours<T, -1, 1>& A, const Neighbours<T, -2, 1>& x,
                       const Neighbours<T, -2, 1>& y, const Neighbours<T, -1, 1>& face,
                       const Neighbours<T, -1, 0>& cell) const {
    const T s = fuse::sign(A[0]);
    const T across = s * (y[0] - y[-1]);
    const T beside = min_or_nan(s * (y[1] - y[0]), s * (y[-1] - y[-2]));
    // The flux is dropped if it runs down the gradient both at this face and at a neighbouring one.
    const T flux = max_or_nan(across, beside) < 0 ? 0 : A[0];

    // A rising flux drains the cell below and fills the one above.
    const bool rising = flux >= 0;
    const T room_below = cell[-1] * (extreme(!rising, x[-2], x[-1], x[0], y[-2], y[-1], y[0]) - y[-1]);
    const T room_above = cell[0] * (extreme(rising, x[-1], x[0], x[1], y[-1], y[0], y[1]) - y[0]);
    const T below = allowed(!rising, face[-1] * A[-1], face[0] * flux, room_below);
    const T above = allowed(rising, face[0] * flux, face[1] * A[1], room_above);
    return times_weight(flux, min_or_nan(below, above));
  }

 private:
  template <class T, class... Rest>
  FUSE_HD static T extreme(bool highest, T first, Rest... rest) {
    const RealOf<T> direction = highest ? 1 : -1;
    T farthest = direction * first;
    ((farthest = max_or_nan(farthest, direction * rest)), ...);
    return direction * farthest;
  }

  /// The share of what flows into a cell (or out of it) that changes its content by no more than `room`.
  template <class T>
  FUSE_HD static T allowed(bool gaining, T lower_amount, T upper_amount, T room) {
    const T direction = gaining ? 1 : -1;
    const T total = fuse::max(direction * lower_amount, 0) + fuse::max(-direction * upper_amount, 0);
    const T share = fuse::min(direction * room / (total == 0 ? 1 : total), 1);
    return total == 0 ? 0 : share;
  }
};

}  // namespace fuse::detail
