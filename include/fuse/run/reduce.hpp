// Runs whole-field reductions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tuple>
#include <utility>

#include <fuse/backends/cpu/tally.hpp>
#include <fuse/ops/reductions.hpp>
#include <fuse/run/materialize.hpp>

#ifdef __CUDACC__
#include <fuse/backends/cuda/tally.cuh>
#endif

namespace fuse {
namespace detail {

template <class G>
Field<G, Surface> column_totals(const G& grid) {
  const auto data = make_field_data(Access::inside(grid), scalar_types<typename G::Real>(),
                                    PlaneShape{.place = Place::surface}, "a reduction");
  data->checked = false;  // the highest value of a masked column is minus infinity
  return Access::make<Field<G, Surface>>(data);
}

template <int Count>
void combine_tallies(const Ranks& ranks, Tally (&tallies)[Count]) {
  std::uint64_t counters[Count][Tally::counter_count], keys[Count];
  for (int job = 0; job < Count; ++job) {
    std::memcpy(counters[job], tallies[job].counters, sizeof counters[job]);
    keys[job] = tallies[job].highest_key;
  }
  ranks.add_up(counters[0], Count * Tally::counter_count);
  ranks.take_highest(keys, Count);
  for (int job = 0; job < Count; ++job) {
    std::memcpy(tallies[job].counters, counters[job], sizeof counters[job]);
    tallies[job].highest_key = keys[job];
  }
}

inline namespace FUSE_DETAIL_COMPILER {

template <class Real, int Count>
void run_tallies(const GridData& grid, const TallyJob<Real> (&jobs)[Count], Tally (&tallies)[Count]) {
#ifdef __CUDACC__
  if (grid.device.is_gpu()) return tally_on_gpu(grid, jobs, tallies);
#endif
  for (int job = 0; job < Count; ++job) tallies[job] = tally_on_cpu(jobs[job], grid.columns.count());
}

template <class... R, std::size_t... I, class... Columns>
auto reduce_columns(std::index_sequence<I...> /*reductions*/, const Columns&... per_column) {
  using G = GridOf<Columns...>;
  using Real = typename G::Real;
  const Field<G, Surface> totals[] = {column_totals(per_column.grid())...};
  materialize(into(totals[I]) = per_column...);
  const TallyJob<Real> jobs[] = {
      {reinterpret_cast<const Real*>(Access::inside(totals[I])->front().buffer.data()), R::adds}...};
  Tally tallies[sizeof...(R)];
  run_tallies(*Access::inside(totals[0])->grid, jobs, tallies);
  synchronize(totals[0].grid());
  if (const Share* share = share_of(totals[0].grid().columns())) combine_tallies(*share->ranks, tallies);
  return std::tuple{R::result(tallies[I])...};
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace detail

inline namespace FUSE_DETAIL_COMPILER {

/// Computes `sum(x)`, `integral(x)`, `norm(x)`, `min(x)`, `max(x)`, `any(c)` or `all(c)` in one pass over the
/// fields, and waits for it. One reduction gives a double or a bool, and several give a std::tuple of them.
/// On distributed columns it is collective, and all ranks get the result for the whole.
template <detail::Reduction... R>
  requires(sizeof...(R) > 0)
[[nodiscard]] auto reduce(const R&... reductions) {
  auto results = detail::reduce_columns<R...>(std::index_sequence_for<R...>{}, reductions.per_column()...);
  if constexpr (sizeof...(R) == 1) {
    return std::get<0>(results);
  } else {
    return results;
  }
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse
