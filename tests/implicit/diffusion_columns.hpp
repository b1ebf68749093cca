// Sample columns for `diffuse_z`, and a way to step many of them in one call.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <fuse/fuse.hpp>
#include <random>
#include <type_traits>
#include <vector>

#include "implicit/plain_diffusion.hpp"

namespace fuse::testing {

/// Columns of 1 to 40 cells whose numbers are exact in float, and all positive or zero. Each quantity spans
/// `decades`. If `vanishing`, a third of the cells have no thickness; otherwise some faces are closed.
inline std::vector<Column> random_columns(unsigned seed, double decades, bool vanishing) {
  std::mt19937 generator(seed);
  const auto draw = [&](double spread, unsigned zero_one_in = 0) -> double {
    const auto value = static_cast<float>(std::pow(10.0, spread * (generator() / 0x1p32 - 0.5)));
    return zero_one_in != 0 && generator() % zero_one_in == 0 ? 0 : value;
  };
  std::vector<Column> columns(200);
  for (Column& column : columns) {
    const unsigned cells = 1 + generator() % 40, kept = generator() % cells;
    for (unsigned k = 0; k < cells; ++k) {
      column.dz.push_back(draw(decades, vanishing && k != kept ? 3 : 0));
      column.rho.push_back(draw(2));
      column.x.push_back(draw(decades));
    }
    for (unsigned k = 0; k <= cells; ++k) column.K.push_back(draw(decades, vanishing ? 0 : 10));
    column.dt = draw(2);
    column.conductance = draw(decades, 10);
    column.lower = draw(decades);
    column.upper = draw(decades);
  }
  return columns;
}

/// A flux out of the top would cancel against the values, so it is turned inward.
inline std::vector<Column> with_inflow(std::vector<Column> columns, Ends ends) {
  for (Column& column : columns)
    column.upper *= ends == Ends::flux_and_flux || ends == Ends::robin_and_flux ? -1 : 1;
  return columns;
}

/// 100 m at the floor and 1.8 m on top, with a mixed layer over quiet water.
inline Column ocean_column() {
  Column column{.dt = 3600};
  for (int k = 0; k < 30; ++k) {
    column.dz.push_back(static_cast<float>(100 * std::pow(0.87, k)));
    column.x.push_back(static_cast<float>(34 + k / 15.0));
  }
  for (int k = 0; k <= 30; ++k) column.K.push_back(k > 15 ? 0.07F : 1e-4F);
  column.rho.assign(30, 1);
  return column;
}

/// `steps` steps of all the columns at once. Their cells start at level 1, and all else holds NaN.
template <class Real>
std::vector<Result> diffused(const Device& device, const std::vector<Column>& columns, Ends ends,
                             int steps = 1) {
  int levels = 0;
  for (const Column& column : columns) levels = std::max(levels, column.cells() + 2);
  const Grid<Real> box(Columns(static_cast<int>(columns.size())), uniform_levels(levels, 0, 1), device);
  const auto with_levels = [&](auto location, Values Column::* which) {
    std::vector<Real> all;
    for (const Column& column : columns) {
      const std::size_t end = all.size() + box.count(location);
      all.push_back(NAN);
      all.insert(all.end(), (column.*which).begin(), (column.*which).end());
      all.resize(end, NAN);
    }
    return make_field(box, location).from_host(all);
  };
  const auto last =
      make_field<int>(box, surface).fill([&](const Position& p) { return columns[p.column].cells(); });
  const auto grid =
      with_thickness(on_grid(with_active_levels(box, 1, last), with_levels(centers, &Column::dz)), 0);
  const auto each = [&](double Column::* which) {
    return make_field(grid, surface).fill([&](const Position& p) { return columns[p.column].*which; });
  };
  const auto x = on_grid(grid, with_levels(centers, &Column::x));
  const auto rho = on_grid(grid, with_levels(centers, &Column::rho));
  const auto K = on_grid(grid, with_levels(faces, &Column::K));
  const auto dt = each(&Column::dt), g = each(&Column::conductance);
  const auto lower = each(&Column::lower), upper = each(&Column::upper);
  const auto through_bottom = make_field(grid, surface), through_top = make_field(grid, surface);

  const auto step = [&](const auto&... conditions) {
    const auto budget = diffuse_z_with_budget(x, K, dt, with_density(rho), conditions...);
    return together(into(x) = budget.value, into(through_bottom) += budget.through_bottom,
                    into(through_top) += budget.through_top);
  };
  const auto run = [&](const auto&... choices) {
    const StatementList<std::remove_cvref_t<decltype(choices)>...> all{choices...};
    const Prepared prepared = prepare(all[static_cast<int>(ends)]);
    for (int done = 0; done < steps; ++done) prepared.run();
  };
  run(step(), step(bottom(set_flux(lower)), top(set_flux(upper))),
      step(bottom(set_flux(lower)), top(set_exchange(g, upper))),
      step(bottom(set_robin(g, lower)), top(set_flux(upper))),
      step(bottom(set_value(lower)), top(set_robin(g, upper))));

  const auto y = x.to_host(), below = through_bottom.to_host(), above = through_top.to_host();
  std::vector<Result> results;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto first = y.begin() + i * levels + 1;
    results.push_back({Values(first, first + columns[i].cells()), below[i], above[i]});
  }
  return results;
}

}  // namespace fuse::testing
