// The line that a run prints for each day, and the budgets behind it.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <fuse/reduce.hpp>
#include <optional>
#include <type_traits>

#include "dycore/weather.hpp"
#include "dycore/world.hpp"

namespace atmosphere {

/// The totals at the start of a run.
struct Budgets {
  double mass = 0;
  double energy = 0;
  double vapour = 0;
};

template <fuse::AnyGrid Grid>
class Report {
 public:
  Report(const DryState<Grid>& state, const std::optional<Water<Grid>>& water)
      : state_(state), water_(water) {}

  void print_heading() const {
    std::printf("%8s %16s %16s %12s %13s", "day", "min p_s (hPa)", "top wind (m/s)", "mass drift",
                "energy drift");
    std::puts(water_ ? "  vapour (mm)  fallen (mm)  water drift" : "");
  }

  /// Prints one line, and returns whether mass and water are conserved to rounding. At step 0, it also
  /// records the totals in `start`.
  bool print_day(double days, std::int64_t step) {
    using namespace fuse;
    const Weather now = weather_of(state_, Air{});
    if (step == 0) start = {now.mass, now.energy};
    double drift = now.mass / start.mass - 1;
    std::printf("%8.3f %16.3f %16.3f %12.2e %13.2e", days, now.least_surface_pressure / 100, now.top_wind,
                drift, now.energy / start.energy - 1);
    if (water_) {
      const auto [vapour, evaporated, fallen, area] =
          reduce(integral(water_->rho_q), integral(water_->evaporated), integral(water_->fallen),
                 integral(broadcast(state_.rho.grid(), surface, 1)));
      if (step == 0) start.vapour = vapour;
      const double water_drift = (vapour + fallen - evaporated) / start.vapour - 1;
      std::printf(" %12.4f %12.4f %12.2e", vapour / area, fallen / area, water_drift);
      drift = std::abs(drift) + std::abs(water_drift);
    }
    std::puts("");
    return std::abs(drift) <= (std::is_same_v<typename Grid::Real, float> ? 1e-5 : 1e-12) *
                                  (1 + static_cast<double>(step) / 1e4);
  }

  Budgets start;

 private:
  DryState<Grid> state_;
  std::optional<Water<Grid>> water_;
};

}  // namespace atmosphere
