// A lookup table as a point function sees it.
#pragma once

#include <concepts>
#include <type_traits>

#include <fuse/core/macros.hpp>
#include <fuse/values/math.hpp>
#include <fuse/values/scalars.hpp>

namespace fuse {

/// Reads the entries of a `Table`, and is valid only within a kernel. The last index runs fastest in memory.
template <class V, int Rank>
struct TableView {
  const V* values;
  int extents[Rank];

  [[nodiscard]] FUSE_HD int extent(int dimension) const { return extents[dimension]; }

  /// An int picks an entry, and a real number interpolates linearly between two. An index outside 0 to
  /// `extent - 1` gives NaN, or 0 in a table of ints.
  template <detail::Number... Index>
    requires(sizeof...(Index) == Rank)
  [[nodiscard]] FUSE_HD V operator()(Index... indices) const {
    int dimension = 0;
    bool inside = true;
    ((inside &= (indices >= 0) & (indices <= Index(extents[dimension++] - 1))), ...);
    const V value = along<0>(0, (inside ? indices : Index(0))...);
    return inside ? value : detail::missing_value<V>();
  }

 private:
  template <int Dimension>
  [[nodiscard]] FUSE_HD V along(int offset) const {
    return values[offset];
  }

  /// Resolves the indices from `Dimension` on. `outer` is the flat index that the earlier dimensions gave.
  template <int Dimension, class Index, class... Rest>
  [[nodiscard]] FUSE_HD V along(int outer, Index index, Rest... rest) const {
    const int start = outer * extents[Dimension];
    const int last = extents[Dimension] - 1;
    // Beyond 2^24 entries, a float can round up past the last.
    const int lower = fuse::min(static_cast<int>(index), last);
    const V below = along<Dimension + 1>(start + lower, rest...);
    if constexpr (std::is_integral_v<Index>) {
      return below;
    } else {
      static_assert(std::floating_point<V>, "fuse: only a table of real numbers takes a real index");
      const V share = V(index - Index(lower));
      const V above = along<Dimension + 1>(start + fuse::min(lower + 1, last), rest...);
      return share == 0 ? below : below + share * (above - below);
    }
  }
};

}  // namespace fuse
