// Where the columns of a grid stand, and the ground under them.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include <fuse/core/containers.hpp>
#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/core/ranks.hpp>
#include <fuse/grid/number_text.hpp>

namespace fuse {

/// The horizontal geometry of one column.
struct Site {
  double latitude = 0;   ///< Degrees north.
  double longitude = 0;  ///< Degrees east.
  /// The derivatives of the distances east (row 0) and north (row 1) by the two horizontal coordinates, xi1
  /// (column 0) and xi2 (column 1). In an element, each of these coordinates runs from -1 to 1.
  std::array<std::array<double, 2>, 2> frame = {{{1, 0}, {0, 1}}};
  /// The quadrature weight: the column stands for an area of `weight` times the determinant of `frame`.
  double weight = 1;
  /// In a box, the distances east and north of its corner.
  double x = 0;
  double y = 0;
};

/// The surface under one column.
struct Ground {
  double height = 0;
  std::array<double, 2> slope = {};  ///< The derivatives of the height along xi1 and xi2.
};

class Columns;

namespace detail {

/// How columns form the elements of a cubed sphere or a box. All members are zero for independent columns.
struct Elements {
  /// The number of elements along the edge of a sphere's panel, or along a row of a box.
  int per_edge = 0;
  int nodes_per_edge = 0;
  double radius = 0;
  /// The number of rows of `per_edge` elements in a box. It is 0 for a sphere.
  int box_rows = 0;
};

/// One rank's share of the elements, and what it exchanges with other ranks. *The whole* means the columns of
/// all ranks, in their order before they were distributed.
struct Share {
  std::shared_ptr<const Ranks> ranks;
  std::shared_ptr<const std::vector<Site>> all_sites;
  /// The number of columns in an element. Independent columns count as elements of one column.
  int element_size = 0;
  /// All the elements, in the order in which they are dealt out. Rank r has those from `curve[starts[r]]` up
  /// to the start of the next rank.
  std::vector<int> curve;
  std::vector<int> starts;
  /// A *ghost* is another rank's copy of one of this rank's nodes. These are the ghosts' columns in the
  /// whole, listed for one neighbouring rank after another.
  std::vector<int> ghosts;
  /// This rank's columns that are ghosts of other ranks, listed in the same way.
  std::vector<int> sent;
  std::vector<Neighbour> neighbours;

  [[nodiscard]] std::int64_t columns_of(int rank) const {
    return std::int64_t{starts[rank + 1] - starts[rank]} * element_size;
  }
};

inline constexpr std::int32_t max_column_count = std::numeric_limits<std::int32_t>::max();

/// Makes columns that form elements. `sites` lists one element after another.
Columns make_columns(std::vector<Site> sites, const Elements& elements,
                     std::shared_ptr<const Share> share = nullptr);
inline const Elements& elements_of(const Columns& columns);
/// Returns null unless the columns are distributed.
inline const Share* share_of(const Columns& columns);

}  // namespace detail

/// A set of columns. Copies are cheap and share their sites.
class Columns {
 public:
  /// Makes 0 to 2^31 - 1 independent columns, each at the default `Site`. They take no memory.
  explicit Columns(std::int64_t count);

  /// Makes independent columns. Every number must be finite, and each weight and frame determinant positive.
  explicit Columns(std::vector<Site> sites);

  /// If the columns are distributed, this counts the calling rank's. The functions below number them from 0.
  [[nodiscard]] std::int64_t count() const { return count_; }

  /// The calling process's rank, or 0 unless the columns are distributed.
  [[nodiscard]] int rank() const { return share_ ? share_->ranks->rank() : 0; }

  /// The columns of all ranks, as they were before they were distributed.
  [[nodiscard]] Columns whole() const;

  /// A column's number in `whole()`.
  [[nodiscard]] std::int64_t index_in_whole(std::int64_t column) const {
    check_column(column);
    if (!share_) return column;
    const std::int64_t size = share_->element_size;
    return share_->curve[share_->starts[rank()] + column / size] * size + column % size;
  }

  [[nodiscard]] Site site(std::int64_t column) const {
    check_column(column);
    return sites_ ? (*sites_)[column] : Site{};
  }

  /// Makes the ground from one height for each column. Its slopes are those of each element's interpolating
  /// polynomial, and are zero for independent columns.
  [[nodiscard]] std::vector<Ground> ground(const std::vector<double>& heights) const;

  /// Makes the ground from a function that gives the height at a site.
  template <std::invocable<const Site&> F>
  [[nodiscard]] std::vector<Ground> ground(F height) const try {
    std::vector<double> heights(count_);
    for (std::int64_t column = 0; column < count_; ++column) heights[column] = height(site(column));
    return ground(heights);
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

 private:
  friend Columns detail::make_columns(std::vector<Site>, const detail::Elements&,
                                      std::shared_ptr<const detail::Share>);
  friend const detail::Elements& detail::elements_of(const Columns&);
  friend const detail::Share* detail::share_of(const Columns&);

  Columns(std::vector<Site> sites, const detail::Elements& elements,
          std::shared_ptr<const detail::Share> share);

  void check_column(std::int64_t column) const {
    if (column < 0 || column >= count_) detail::refuse({"there is no column ", column, " among ", count_});
  }

  std::int64_t count_;
  std::shared_ptr<const std::vector<Site>> sites_;
  detail::Elements elements_;
  std::shared_ptr<const detail::Share> share_;
};

inline const detail::Elements& detail::elements_of(const Columns& columns) { return columns.elements_; }
inline const detail::Share* detail::share_of(const Columns& columns) { return columns.share_.get(); }

}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/grid/columns.ipp>
#endif
