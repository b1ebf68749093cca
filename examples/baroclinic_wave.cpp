// Runs the dynamical core: a baroclinic wave, or a climate under the forcing of Held and Suarez.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <fuse/fuse.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "dycore/baroclinic_jet.hpp"
#include "dycore/weather.hpp"
#include "dycore/world.hpp"
#include "support/command_line.hpp"
#include "support/progress.hpp"

namespace {

using namespace atmosphere;

constexpr double day = 86'400;

struct Settings {
  int elements = 6;
  int levels = 10;
  double dt = 600;
  double days = 10;
  bool single = false;
  bool explain = false;
  std::string stepper = "ars343";
  std::string experiment = "wave";

  [[nodiscard]] std::int64_t steps_for(double length_in_days) const {
    return std::llround(length_in_days * day / dt);
  }
};

void check(const Settings& settings) {
  if (settings.dt < 1e-3 || settings.dt > day)
    throw std::invalid_argument("--dt must be from 0.001 to 86400 seconds");
  if (settings.days <= 0 || settings.days > 1e7 || settings.steps_for(settings.days) < 1)
    throw std::invalid_argument("--days must be at least one step, and at most 1e7");
}

/// Prints a line for each day, and keeps the budgets.
template <fuse::Precision Real>
class Report {
 public:
  Report(const DryState<fuse::Grid<Real>>& state, const std::optional<Water<fuse::Grid<Real>>>& water)
      : state_(state), water_(water), start_(weather_of(state, Air{})) {
    std::printf("%8s %16s %16s %12s %13s", "day", "min p_s (hPa)", "top wind (m/s)", "mass drift",
                "energy drift");
    std::puts(water ? "  vapour (mm)  fallen (mm)  water drift" : "");
  }

  /// Returns whether mass and water are conserved to rounding.
  bool add(double days, std::int64_t steps) {
    const Weather now = weather_of(state_, Air{});
    double drift = now.mass / start_.mass - 1;
    std::printf("%8.3f %16.3f %16.3f %12.2e %13.2e", days, now.least_surface_pressure / 100, now.top_wind,
                drift, now.energy / start_.energy - 1);
    if (water_) drift = std::abs(drift) + std::abs(add_water());
    std::puts("");
    std::fflush(stdout);
    return std::abs(drift) <=
           (std::is_same_v<Real, float> ? 1e-5 : 1e-12) * (1 + static_cast<double>(steps) / 1e4);
  }

 private:
  double add_water() {
    using namespace fuse;
    const auto [vapour, evaporated, fallen, area] =
        reduce(integral(water_->rho_q), integral(water_->evaporated), integral(water_->fallen),
               integral(broadcast(state_.rho.grid(), surface, 1)));
    if (!first_vapour_) first_vapour_ = vapour;
    const double drift = (vapour + fallen - evaporated) / *first_vapour_ - 1;
    std::printf(" %12.4f %12.4f %12.2e", vapour / area, fallen / area, drift);
    return drift;
  }

  DryState<fuse::Grid<Real>> state_;
  std::optional<Water<fuse::Grid<Real>>> water_;
  Weather start_;
  std::optional<double> first_vapour_;
};

template <fuse::AnyGrid Grid>
[[noreturn]] void blew_up(const fuse::KernelError& error, const Grid& grid, double days) {
  const fuse::Site site = grid.columns().site(error.column());
  char place[200];
  std::snprintf(place, sizeof place,
                "the run blew up by day %.3f, at %.1f N, %.1f E and a height of %.0f m; try a shorter --dt (",
                days, site.latitude, site.longitude,
                (std::max(error.level(), 0) + 0.5) * model_top / grid.levels().count());
  throw std::runtime_error(place + std::string(error.what()) + ")");
}

template <fuse::Precision Real>
bool run(const Settings& settings, const fuse::Device& device) {
  using namespace fuse;
  const CubedSphere sphere{.elements = settings.elements};
  const fuse::Grid<Real> grid(cubed_sphere(sphere), uniform_levels(settings.levels, 0, model_top), device);
  const auto Y = baroclinic_jet(grid, Air{});
  std::optional<Water<fuse::Grid<Real>>> water;
  if (settings.experiment == "held-suarez-moist") {
    water = {
        make_field(grid, centers, "rho_q").fill([](const Position& at) { return jet_vapour(at, Air{}); }),
        make_field(grid, surface, "evaporated"), make_field(grid, surface, "fallen")};
  }
  const Stepper stepper = settings.stepper == "ars343" ? Stepper::ars343 : Stepper::rosenbrock;
  std::vector<Process> parts{prepare_dynamics<fuse::Grid<Real>>(Y, sphere, stepper, settings.dt)};
  if (settings.experiment != "wave")
    parts.push_back(prepare_physics<fuse::Grid<Real>>(Y, water ? &*water : nullptr, settings.dt));
  for (const Process& part : parts) std::printf("%s", settings.explain ? part.plan.c_str() : "");

  const std::int64_t steps = settings.steps_for(settings.days);
  std::printf("%lld steps of %lld columns x %d levels on %s\n", static_cast<long long>(steps),
              static_cast<long long>(grid.columns().count()), settings.levels, device.name().c_str());
  Report<Real> report(Y, water);
  bool conserved = report.add(0, 0);
  examples::Progress progress;
  const int steps_per_wait = device.is_gpu() ? 20 : 1;
  for (std::int64_t step = 1; step <= steps; ++step) {
    const double days = static_cast<double>(step) * settings.dt / day;
    const bool reports = step == steps || step == settings.steps_for(std::round(days));
    try {
      for (const Process& part : parts) part.step.run();
      if (!reports && step % steps_per_wait != 0) continue;
      synchronize(grid);
    } catch (const KernelError& error) {
      progress.clear();
      blew_up(error, grid, days);
    }
    if (reports) {
      progress.clear();
      conserved = report.add(days, step) && conserved;
    }
    if (step < steps) progress.show(static_cast<double>(step) / static_cast<double>(steps));
  }
  const double seconds = progress.seconds();
  if (!conserved) std::puts("FAILED: mass or water was not conserved.");
  std::printf("%.1f s, or %.3g simulated years per day\n", seconds,
              static_cast<double>(steps) * settings.dt / 365.25 / seconds);
  return conserved;
}

}  // namespace

int main(int count, char** arguments) {
  Settings settings;
  examples::CommandLine flags("baroclinic_wave",
                              "Runs a dynamical core on the sphere, from a jet that breaks into storms.");
  flags.add_whole_number("--elements", settings.elements,
                         "elements along each panel's edge, of 4 x 4 columns each");
  flags.add_whole_number("--levels", settings.levels, "cells in each column, up to 30 km", 3);
  flags.add_real("--dt", settings.dt, "seconds in a step; at most about 4500 / elements");
  flags.add_real("--days", settings.days, "the length of the run");
  flags.add_switch("--float", settings.single, "compute in float");
  flags.add_device();
  flags.add_choice("--stepper", settings.stepper, {"ars343", "rosenbrock"}, "the implicit-explicit method");
  flags.add_choice("--case", settings.experiment, {"wave", "held-suarez", "held-suarez-moist"},
                   "the forcing");
  flags.add_switch("--explain", settings.explain, "also print the kernels' plans");
  flags.add_shortcut("--quick", {"--elements", "3", "--days", "0.1"}, "a short run");
  return flags.run(count, arguments, [&] {
    check(settings);
    return settings.single ? run<float>(settings, flags.device()) : run<double>(settings, flags.device());
  });
}
