// Finishes a reduction that gives a value for each level.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#include <fuse/backends/level_tallies.hpp>
#include <fuse/core/containers.hpp>
#include <fuse/core/ranks.hpp>
#include <fuse/ops/column/level_reductions.hpp>

namespace fuse::detail {

/// Replaces each of this rank's `count` tallies with that of all the ranks.
inline void combine_tallies(const Ranks& ranks, Tally* tallies, int count) {
  constexpr std::size_t each = Tally::counter_count;
  std::vector<std::uint64_t> counters(count * each), keys(count);
  for (int index = 0; index < count; ++index) {
    std::memcpy(&counters[index * each], tallies[index].counters, sizeof tallies[index].counters);
    keys[index] = tallies[index].highest_key;
  }
  ranks.add_up(counters.data(), count * Tally::counter_count);
  ranks.take_highest(keys.data(), count);
  for (int index = 0; index < count; ++index) {
    std::memcpy(tallies[index].counters, &counters[index * each], sizeof tallies[index].counters);
    tallies[index].highest_key = keys[index];
  }
}

inline namespace FUSE_DETAIL_COMPILER {

/// Gives the profile of a reduction, from the field that holds its `per_column()`.
template <class R, class Totals>
auto tally_levels(const R& reduction, const Totals& totals) {
  using L = LocationAt<place_of<std::remove_cvref_t<decltype(reduction.operand())>>>;
  const auto grid = totals.grid();
  const auto& arrays = Access::inside(totals)->arrays;
  LevelTallyJob<typename Totals::Grid::Real> job{
      R::kind, arrays.front()->parts()[0].memory, arrays.back()->parts()[0].memory,
      static_cast<unsigned>(grid.columns().count()), grid.count(L{})};
  if constexpr (R::reads_in_place) {
    const FieldData& operand = *Access::inside(reduction.operand());
    check_has_memory(operand);
    job.values = operand.front().parts()[0].memory;
    job.weights.level = 0;
  }
  std::vector<Tally> tallies = run_level_tallies(*Access::inside(grid), job);
  synchronize(grid);
  if (const Share* share = share_of(grid.columns()))
    combine_tallies(*share->ranks, tallies.data(), job.tallies());
  std::vector<double> results(job.levels);
  for (int level = 0; level < job.levels; ++level) results[level] = R::result(tallies.data(), level);
  return make_profile(grid, L{}, "a reduction at each level").from_host(results);
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse::detail
