// Where the columns of a grid stand, and the ground under them.
#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/ranks.hpp>
#include <fuse/grid/mesh/gauss_lobatto.hpp>
#include <fuse/grid/number_text.hpp>

namespace fuse {

/// The horizontal geometry of one column.
struct Site {
  double latitude = 0;   ///< Degrees north.
  double longitude = 0;  ///< Degrees east.
  /// The distance moved east (row 0) and north (row 1) per unit of xi1 (column 0) and xi2 (column 1).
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

/// How columns group into the elements of a cubed sphere or a box. All zero for independent columns.
struct Elements {
  int per_edge = 0;
  int nodes_per_edge = 0;
  double radius = 0;
  /// A box has so many rows of `per_edge` elements, and a sphere 0.
  int box_rows = 0;
};

/// One rank's part of a set of elements.
struct Share {
  std::shared_ptr<const Ranks> ranks;
  std::shared_ptr<const std::vector<Site>> all_sites;
  int element_size = 0;
  /// All the elements, in the order in which they are dealt out. Rank r has those from starts[r] on.
  std::vector<int> curve;
  std::vector<int> starts;
  /// Other ranks' copies of this one's nodes, as columns of the whole, neighbour by neighbour.
  std::vector<int> ghosts;
  /// The own columns that are other ranks' ghosts, likewise.
  std::vector<int> sent;
  List<Neighbour> neighbours;

  [[nodiscard]] std::int64_t columns_of(int rank) const {
    return std::int64_t{starts[rank + 1] - starts[rank]} * element_size;
  }
};

inline constexpr std::int32_t max_column_count = std::numeric_limits<std::int32_t>::max();

inline std::int64_t checked_column_count(std::int64_t count) {
  if (count < 0 || count > max_column_count) {
    throw Error("a grid holds 0 to " + std::to_string(max_column_count) + " columns, but got " +
                std::to_string(count));
  }
  return count;
}

inline void check_site(const Site& site, std::int64_t column) {
  const auto require = [&](bool holds, const char* rule, double value) {
    if (!holds) throw Error(rule + (", but column " + std::to_string(column)) + " has " + number_text(value));
  };
  require(std::isfinite(site.latitude), "a latitude must be finite", site.latitude);
  require(std::isfinite(site.longitude), "a longitude must be finite", site.longitude);
  for (const auto& row : site.frame) {
    for (const double entry : row) require(std::isfinite(entry), "a frame must be finite", entry);
  }
  const double determinant = site.frame[0][0] * site.frame[1][1] - site.frame[0][1] * site.frame[1][0];
  require(std::isfinite(determinant) && determinant > 0, "a frame needs a positive, finite determinant",
          determinant);
  require(std::isfinite(site.weight) && site.weight > 0, "a weight must be positive and finite", site.weight);
}

/// Differentiates the heights element by element, so the copies of a shared node get different slopes.
inline void set_element_slopes(std::vector<Ground>& ground, int nodes) {
  const auto derivative = gauss_lobatto(nodes).derivative;
  const std::size_t edge = derivative.size();
  for (std::size_t column = 0; column < ground.size(); ++column) {
    const std::size_t i = column % edge;
    const std::size_t j = column / edge % edge;
    Ground& here = ground[column];
    for (std::size_t m = 0; m < edge; ++m) {
      // Differences keep the slope of a plateau at exactly zero.
      here.slope[0] += derivative[i][m] * (ground[column - i + m].height - here.height);
      here.slope[1] += derivative[j][m] * (ground[column - edge * j + edge * m].height - here.height);
    }
  }
}

/// The sites come element by element.
inline Columns make_columns(std::vector<Site> sites, const Elements& elements,
                            std::shared_ptr<const Share> share = nullptr);
inline const Elements& elements_of(const Columns& columns);
/// Null unless they are distributed.
inline const Share* share_of(const Columns& columns);

}  // namespace detail

/// A set of columns. Copies are cheap and share their sites.
class Columns {
 public:
  /// 0 to 2^31 - 1 independent columns, each at the default `Site`. They take no memory.
  explicit Columns(std::int64_t count) : count_(detail::checked_column_count(count)) {}

  /// Independent columns. Every number must be finite, and each weight and frame determinant positive.
  explicit Columns(std::vector<Site> sites) : Columns(std::move(sites), {}, nullptr) {}

  /// Of distributed columns, this and all that follows is about the calling rank's.
  [[nodiscard]] std::int64_t count() const { return count_; }

  /// 0 unless the columns are distributed.
  [[nodiscard]] int rank() const { return share_ ? share_->ranks->rank() : 0; }

  /// The columns of all ranks, as they were before they were distributed.
  [[nodiscard]] Columns whole() const {
    Columns all = *this;
    if (!share_) return all;
    all.count_ = static_cast<std::int64_t>(share_->all_sites->size());
    all.sites_ = share_->all_sites;
    all.share_ = nullptr;
    return all;
  }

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

  /// The ground with one given height per column. Its slopes are those of each element's interpolating
  /// polynomial, and zero for independent columns.
  [[nodiscard]] std::vector<Ground> ground(const std::vector<double>& heights) const try {
    if (std::cmp_not_equal(heights.size(), count_)) {
      throw Error("the ground needs one height for each of " + std::to_string(count_) + " columns, but got " +
                  std::to_string(heights.size()));
    }
    std::vector<Ground> result(heights.size());
    for (std::size_t column = 0; column < heights.size(); ++column) {
      if (!std::isfinite(heights[column])) {
        throw Error("a ground height must be finite, but column " + std::to_string(column) + " has " +
                    detail::number_text(heights[column]));
      }
      result[column].height = heights[column];
    }
    if (elements_.per_edge > 0) detail::set_element_slopes(result, elements_.nodes_per_edge);
    return result;
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

  /// The same, with the heights given by a function of the site.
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
          std::shared_ptr<const detail::Share> share) try
      : count_(detail::checked_column_count(static_cast<std::int64_t>(sites.size()))),
        sites_(std::make_shared<const std::vector<Site>>(std::move(sites))),
        elements_(elements),
        share_(std::move(share)) {
    for (std::int64_t column = 0; column < count_; ++column) detail::check_site((*sites_)[column], column);
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

  void check_column(std::int64_t column) const {
    if (column < 0 || column >= count_) detail::refuse({"there is no column ", column, " among ", count_});
  }

  std::int64_t count_;
  std::shared_ptr<const std::vector<Site>> sites_;
  detail::Elements elements_;
  std::shared_ptr<const detail::Share> share_;
};

inline Columns detail::make_columns(std::vector<Site> sites, const Elements& elements,
                                    std::shared_ptr<const Share> share) {
  return {std::move(sites), elements, std::move(share)};
}
inline const detail::Elements& detail::elements_of(const Columns& columns) { return columns.elements_; }
inline const detail::Share* detail::share_of(const Columns& columns) { return columns.share_.get(); }

}  // namespace fuse
