// The trees and rules that check a grid's pressures, and find the thickness of its layers from them.
#pragma once

#include <cmath>

#include <fuse/core/macros.hpp>
#include <fuse/kernel/geometry/derived_grids.hpp>
#include <fuse/kernel/geometry/log_ratio.hpp>
#include <fuse/kernel/vertical/window.hpp>

namespace fuse::detail {

/// Checks the pressures at the faces, which `Child` reads. Each must be finite, at least zero, and no higher
/// than the one under it. A value that fails becomes NaN.
template <class Child>
struct SoundPressure : Pointwise<Child> {
  using Real = typename Child::Value;
  using Value = Checked<Real>;
  static constexpr SlotReach reach = reach_around<Child>(-1, 0);
  static constexpr int margin_bottom = 1;
  static constexpr int cost = Child::cost + 5;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const Real value = Child::at(cursor, k);
    const Real under = Child::at(cursor, C::interior || k > cursor.first() ? k - 1 : k);
    const bool sound = (value >= 0) & (value <= under) & is_finite(value);
    return {fuse::where(sound, value, Real(NAN)), sound};
  }
};

/// The value at a cell's lower face minus that at its upper face.
struct FallAcross {
  static constexpr int cost = 1;
  template <class T>
  FUSE_HD T operator()(const Neighbours<T, 0, 1>& x) const {
    return x[0] - x[1];
  }
};

/// The depth of a cell in scale heights. A cell that reaches zero pressure would be infinitely deep, so it
/// gets the depth that puts its centre where the pressure is half that at its lower face.
struct ScaleHeightsAcross {
  static constexpr int cost = 40;
  template <class T>
  FUSE_HD T operator()(const Neighbours<T, 0, 1>& p) const {
    const bool open = p[1] == 0;
    const T depth = log_ratio(fuse::where(open, T(4), p[0]), fuse::where(open, T(1), p[1]));
    return fuse::where(p[0] == p[1], T(0), depth);
  }
};

/// The thickness of a cell from its depth in scale heights. A cell without mass may have any scale height.
/// A depth that is NaN comes from a bad pressure, which has been reported already.
struct HydrostaticThickness {
  static constexpr int cost = 6;
  template <class T>
  FUSE_HD Checked<T> operator()(T depth, T scale_height) const {
    const T thickness = fuse::where(depth == 0, T(0), depth * scale_height);
    const bool exempt = !(depth > 0);
    const bool sound = exempt | ((scale_height > 0) & is_finite(thickness));
    return {fuse::where(sound, thickness, T(NAN)), sound};
  }
};

}  // namespace fuse::detail
