// The definitions of table_sensitivity.hpp.
#pragma once

#include <fuse/gradient/table_sensitivity.hpp>
#include <fuse/ops/column/tally_results.hpp>
#include <fuse/run/reduce_levels.hpp>

namespace fuse {

FUSE_DETAIL_ONCE TableSensitivity::TableSensitivity(const detail::GridPointer& grid, int entries) try
    : inside_{std::make_shared<detail::TableData>(
                  detail::TableData{grid, {grid->runtime(), entries * sizeof(detail::Tally)}}),
              entries} {}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE std::vector<double> TableSensitivity::to_host() const try {
  const auto& [grid, values] = *inside_.data;
  std::vector<detail::Tally> tallies(inside_.entries);
  grid->failures.wait_and_throw();
  grid->runtime()->download(tallies.data(), values.data(), values.bytes());
  if (const detail::Share* share = detail::share_of(grid->columns))
    combine_tallies(*share->ranks, tallies.data(), inside_.entries);
  std::vector<double> sums;
  sums.reserve(tallies.size());
  for (const detail::Tally& tally : tallies) sums.push_back(tallied_sum(tally));
  return sums;
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE void TableSensitivity::clear() const try {
  const auto& [grid, values] = *inside_.data;
  grid->runtime()->upload(values.data(), std::vector<detail::Tally>(inside_.entries).data(), values.bytes());
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse
