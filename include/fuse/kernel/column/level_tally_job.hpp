// Finds the number that a column gives to one tally of a reduction at each level.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/strided.hpp>
#include <fuse/values/level_tally.hpp>

namespace fuse::detail {

/// A point whose weight is 0 is left out. A mean has two tallies for each
/// level: that of the weighted values, and then that of the weights.
template <class Real>
struct LevelTallyJob {
  LevelTotal kind;
  Strided values;
  Strided weights;
  unsigned columns;
  int levels;

  [[nodiscard]] FUSE_HD int tallies() const { return kind == LevelTotal::mean ? 2 * levels : levels; }
  [[nodiscard]] FUSE_HD bool adds() const { return kind == LevelTotal::sum || kind == LevelTotal::mean; }

  [[nodiscard]] FUSE_HD NumberParts number(unsigned column, int tally) const {
    const int k = kind == LevelTotal::mean ? tally / 2 : tally;
    const Real weight = *reinterpret_cast<const Real*>(weights.column_start(column) + k * weights.level);
    if (weight == 0) return {};
    if (kind == LevelTotal::mean && tally % 2 == 1) return take_apart(weight);
    const Real value = *reinterpret_cast<const Real*>(values.column_start(column) + k * values.level);
    if (kind == LevelTotal::mean) return weighted(take_apart(value), take_apart(weight));
    return take_apart(kind == LevelTotal::min ? -value : value);
  }
};

}  // namespace fuse::detail
