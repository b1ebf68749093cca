// The definitions of levels.hpp.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/grid/levels.hpp>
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

FUSE_DETAIL_ONCE void check_level_range(int count, double bottom, double top) {
  check_level_count(count);
  if (!std::isfinite(top - bottom) || top <= bottom) {
    throw Error("levels need a finite top above a finite bottom, but got bottom " + number_text(bottom) +
                " and top " + number_text(top));
  }
}

}  // namespace detail

FUSE_DETAIL_ONCE Levels::Levels(std::vector<double> faces) : faces_(std::move(faces)) {
  const auto describe_face = [&](std::size_t k) {
    return "face " + std::to_string(k) + " is at " + detail::number_text(faces_[k]);
  };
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

FUSE_DETAIL_ONCE Levels uniform_levels(int count, double bottom, double top) {
  detail::check_level_range(count, bottom, top);
  return Levels(
      detail::spread_faces(count, bottom, top, [&](int k) { return static_cast<double>(k) / count; }));
}

}  // namespace fuse
