// The heights that divide a column into cells.
#pragma once

#include <concepts>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>

namespace fuse {

namespace detail {

void check_level_range(int count, double bottom, double top);

/// Returns `count + 1` heights, of which face k lies `fraction(k)` of the way up. The two end faces are
/// exactly `bottom` and `top`, and `fraction` is not called for them.
template <std::invocable<int> Fraction>
std::vector<double> spread_faces(int count, double bottom, double top, Fraction fraction) try {
  std::vector<double> faces(count + 1, bottom);
  for (int k = 1; k < count; ++k) faces[k] = bottom + (top - bottom) * fraction(k);
  faces.back() = top;
  return faces;
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace detail

/// The cells of a column over flat ground. Face k is the lower face of cell k.
class Levels {
 public:
  /// Takes 2 to 65536 finite, strictly increasing heights.
  explicit Levels(std::vector<double> faces);

  /// The number of cells, one fewer than the number of faces.
  [[nodiscard]] int count() const { return static_cast<int>(faces_.size()) - 1; }
  [[nodiscard]] const std::vector<double>& faces() const { return faces_; }
  [[nodiscard]] double bottom() const { return faces_.front(); }
  [[nodiscard]] double top() const { return faces_.back(); }

 private:
  std::vector<double> faces_;
};

/// Makes `count` cells of equal thickness.
Levels uniform_levels(int count, double bottom, double top);

}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/grid/levels.ipp>
#endif
