// The rule that solves a diagonal matrix, and the verdict that such a rule gives. Wider bands are solved by
// solve_stage.hpp.
#pragma once

#include <cmath>

#include <fuse/core/macros.hpp>
#include <fuse/values/math.hpp>

namespace fuse::detail {

/// A value with a verdict. A stage that stores one that is not `sound` reports a failure.
template <class T>
struct Judged {
  T value;
  bool sound;
};

/// Inverts the one entry in a row of a diagonal matrix.
struct Invert {
  static constexpr int cost = 14;
  template <class Row>
  FUSE_HD Judged<typename Row::Part> operator()(const Row& row) const {
    const auto inverse = 1 / row[0];
    const bool sound = is_finite(row[0]) & is_finite(inverse);
    return {sound ? inverse : typename Row::Part(NAN), sound};
  }
};

}  // namespace fuse::detail
