// Runs whole-field reductions.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <tuple>
#include <utility>

#include <fuse/backends/cpu/tally.hpp>
#include <fuse/core/held_exceptions.hpp>
#include <fuse/core/pack.hpp>
#include <fuse/ops/column/reductions.hpp>
#include <fuse/run/materialize.hpp>
#include <fuse/run/reduce_levels.hpp>

#ifdef __CUDACC__
#include <fuse/backends/cuda/tally.cuh>
#endif

namespace fuse {
namespace detail {

/// Makes the field that holds what each column gives to a reduction.
template <class X>
auto totals_for(const X& per_column) {
  using V = typename X::Value;
  constexpr Place place = largest(place_of<X>, Place::surface);
  const typename X::Grid grid = per_column.grid();
  const auto data =
      make_field_data(Access::inside(grid), scalar_types<V>(), ArrayShape{.place = place}, "a reduction");
  data->checked = false;  // The highest value of a masked column is minus infinity.
  return Access::make<Field<typename X::Grid, LocationAt<place>, V>>(data);
}

template <class G, class V>
TallyJob<typename G::Real> tally_job(ColumnResult kind, const Field<G, Surface, V>& totals) {
  const auto& arrays = Access::inside(totals)->arrays;
  return {kind, arrays[0]->buffer.data(), arrays[scalar_count<V> - 1]->buffer.data()};
}

inline namespace FUSE_DETAIL_COMPILER {

template <class Real, int Count>
void run_tallies(const GridData& grid, const TallyJob<Real> (&jobs)[Count], Tally (&tallies)[Count]) {
#ifdef __CUDACC__
  if (grid.device.is_gpu()) return tally_on_gpu(grid, jobs, tallies);
#endif
  for (int job = 0; job < Count; ++job) tallies[job] = tally_on_cpu(jobs[job], grid.columns.count());
}

/// Finishes reductions that give one number each, from the `totals` of their columns.
template <class... R, std::size_t... I, class... Totals>
auto tally_columns(std::index_sequence<I...> /*reductions*/, const Totals&... totals) {
  using G = GridOf<Totals...>;
  const TallyJob<typename G::Real> jobs[] = {tally_job(R::kind, totals)...};
  Tally tallies[sizeof...(R)];
  const G grid = get<0>(pack(totals...)).grid();
  run_tallies(*Access::inside(grid), jobs, tallies);
  synchronize(grid);
  if (const Share* share = share_of(grid.columns())) combine_tallies(*share->ranks, tallies, sizeof...(R));
  return std::tuple{R::result(tallies[I])...};
}

template <class R, class Totals>
auto tally_alone([[maybe_unused]] const R& reduction, const Totals& totals) {
  if constexpr (is_level_reduction<R>) {
    return tally_levels(reduction, totals);
  } else {
    return std::get<0>(tally_columns<R>(std::index_sequence<0>{}, totals));
  }
}

template <std::size_t... I, class... R>
auto reduce_columns([[maybe_unused]] std::index_sequence<I...> indices, const R&... reductions) {
  const auto per_column = pack(reductions.per_column()...);
  const std::tuple totals{totals_for(get<I>(per_column))...};
  materialize(into(std::get<I>(totals)) = get<I>(per_column)...);
  if constexpr ((is_level_reduction<R> || ...)) {
    // The braces fix the order of the calls, which must be the same on all ranks.
    return std::tuple{tally_alone(reductions, std::get<I>(totals))...};
  } else {
    return tally_columns<R...>(indices, std::get<I>(totals)...);
  }
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace detail

inline namespace FUSE_DETAIL_COMPILER {

/// Computes `sum(x)`, `integral(x)`, `norm(x)`, `min(x)`, `max(x)`, `any(c)` or `all(c)` in one pass over the
/// fields, and waits for it. One reduction gives a double or a bool, and several give a std::tuple of them.
/// `level_mean(x)`, `level_sum(x)`, `level_min(x)` and `level_max(x)` each give a new `Profile`.
/// On distributed columns it is collective, and all ranks get the result for the whole.
template <class... R>
  requires(sizeof...(R) > 0 && ((detail::Reduction<R> || detail::is_level_reduction<R>) && ...))
[[nodiscard]] auto reduce(const R&... reductions) try {
  const detail::HeldExceptions held;
  auto results = detail::reduce_columns(std::index_sequence_for<R...>{}, reductions...);
  if constexpr (sizeof...(R) == 1) {
    return std::get<0>(results);
  } else {
    return results;
  }
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace FUSE_DETAIL_COMPILER

/// Says what to write for printing a reduction.
template <class Traits, class R>
  requires detail::Reduction<R> || detail::is_level_reduction<R>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                             const R& /*reduction*/) {
  static_assert(detail::never<R>,
                "fuse: a reduction has no value until it is passed to reduce; print reduce(...)");
  return stream;
}

}  // namespace fuse
