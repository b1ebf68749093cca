// The heights that divide a column into cells.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/grid/number_text.hpp>

namespace fuse {

namespace detail {

inline constexpr int max_level_count = 65535;

inline void check_level_count(std::int64_t count) {
  if (count < 1 || count > max_level_count) {
    throw Error("a column needs 1 to " + std::to_string(max_level_count) + " cells, but got " +
                std::to_string(count));
  }
}

inline void check_level_range(int count, double bottom, double top) {
  check_level_count(count);
  if (!std::isfinite(top - bottom) || top <= bottom) {
    throw Error("levels need a finite top above a finite bottom, but got bottom " + number_text(bottom) +
                " and top " + number_text(top));
  }
}

/// Face k lies `fraction(k)` of the way up. The end faces are exact, and `fraction` is not asked for them.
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
  explicit Levels(std::vector<double> faces) : faces_(std::move(faces)) {
    if (faces_.size() < 2) {
      throw Error("levels need at least 2 faces, but got " + std::to_string(faces_.size()));
    }
    detail::check_level_count(static_cast<std::int64_t>(faces_.size()) - 1);
    for (std::size_t k = 0; k < faces_.size(); ++k) {
      if (!std::isfinite(faces_[k])) throw Error("face heights must be finite, but " + describe_face(k));
      if (k > 0 && faces_[k] <= faces_[k - 1]) {
        throw Error("face heights must increase, but " + describe_face(k - 1) + " and " + describe_face(k));
      }
    }
  }

  /// The number of cells, one fewer than the number of faces.
  [[nodiscard]] int count() const { return static_cast<int>(faces_.size()) - 1; }
  [[nodiscard]] const std::vector<double>& faces() const { return faces_; }
  [[nodiscard]] double bottom() const { return faces_.front(); }
  [[nodiscard]] double top() const { return faces_.back(); }

 private:
  [[nodiscard]] std::string describe_face(std::size_t k) const {
    return "face " + std::to_string(k) + " is at " + detail::number_text(faces_[k]);
  }

  std::vector<double> faces_;
};

/// `count` cells of equal thickness.
inline Levels uniform_levels(int count, double bottom, double top) {
  detail::check_level_range(count, bottom, top);
  return Levels(
      detail::spread_faces(count, bottom, top, [&](int k) { return static_cast<double>(k) / count; }));
}

}  // namespace fuse
