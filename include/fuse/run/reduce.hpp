// Runs whole-field reductions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tuple>
#include <utility>

#include <fuse/backends/cpu/tally.hpp>
#include <fuse/core/held_exceptions.hpp>
#include <fuse/ops/column/reductions.hpp>
#include <fuse/run/materialize.hpp>

#ifdef __CUDACC__
#include <fuse/backends/cuda/tally.cuh>
#endif

namespace fuse {
namespace detail {

template <class V, class G>
Field<G, Surface, V> column_totals(const G& grid) {
  const auto data = make_field_data(Access::inside(grid), scalar_types<V>(),
                                    ArrayShape{.place = Place::surface}, "a reduction");
  data->checked = false;  // The highest value of a masked column is minus infinity.
  return Access::make<Field<G, Surface, V>>(data);
}

template <class G, class V>
TallyJob<typename G::Real> tally_job(ColumnResult kind, const Field<G, Surface, V>& totals) {
  const auto& arrays = Access::inside(totals)->arrays;
  return {kind, arrays[0]->buffer.data(), arrays[scalar_count<V> - 1]->buffer.data()};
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
  const std::tuple totals{column_totals<typename Columns::Value>(per_column.grid())...};
  materialize(into(std::get<I>(totals)) = per_column...);
  const TallyJob<typename G::Real> jobs[] = {tally_job(R::kind, std::get<I>(totals))...};
  Tally tallies[sizeof...(R)];
  const G grid = std::get<0>(totals).grid();
  run_tallies(*Access::inside(grid), jobs, tallies);
  synchronize(grid);
  if (const Share* share = share_of(grid.columns())) combine_tallies(*share->ranks, tallies);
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
[[nodiscard]] auto reduce(const R&... reductions) try {
  const detail::HeldExceptions held;
  auto results = detail::reduce_columns<R...>(std::index_sequence_for<R...>{}, reductions.per_column()...);
  if constexpr (sizeof...(R) == 1) {
    return std::get<0>(results);
  } else {
    return results;
  }
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse
