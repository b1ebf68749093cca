// The definitions of columns.hpp.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/grid/columns.hpp>
#include <fuse/grid/mesh/gauss_lobatto.hpp>
#include <fuse/grid/number_text.hpp>

namespace fuse {
namespace detail {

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

}  // namespace detail

FUSE_DETAIL_ONCE Columns::Columns(std::int64_t count) : count_(detail::checked_column_count(count)) {}

FUSE_DETAIL_ONCE Columns::Columns(std::vector<Site> sites) : Columns(std::move(sites), {}, nullptr) {}

FUSE_DETAIL_ONCE Columns::Columns(std::vector<Site> sites, const detail::Elements& elements,
                                  std::shared_ptr<const detail::Share> share) try
    : count_(detail::checked_column_count(static_cast<std::int64_t>(sites.size()))),
      sites_(std::make_shared<const std::vector<Site>>(std::move(sites))),
      elements_(elements),
      share_(std::move(share)) {
  for (std::int64_t column = 0; column < count_; ++column) detail::check_site((*sites_)[column], column);
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE Columns Columns::whole() const {
  Columns all = *this;
  if (!share_) return all;
  all.count_ = static_cast<std::int64_t>(share_->all_sites->size());
  all.sites_ = share_->all_sites;
  all.share_ = nullptr;
  return all;
}

FUSE_DETAIL_ONCE std::vector<Ground> Columns::ground(const std::vector<double>& heights) const try {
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

FUSE_DETAIL_ONCE Columns detail::make_columns(std::vector<Site> sites, const Elements& elements,
                                              std::shared_ptr<const Share> share) {
  return {std::move(sites), elements, std::move(share)};
}

}  // namespace fuse
