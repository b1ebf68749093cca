// Lets patches of cloud rain out under Kessler's scheme, and keeps the budgets of water and heat.
#include "atmosphere/kessler.hpp"

#include <cstdio>
#include <fuse/fuse.hpp>
#include <fuse/reduce.hpp>
#include <stdexcept>

#include "atmosphere/rainy_columns.hpp"
#include "support/command_line.hpp"

namespace {

struct Settings {
  atmosphere::Resolution resolution;
  int steps = 10;
  double dt = atmosphere::rain_step;
  bool explain = false;
};

bool run(const Settings& settings, const fuse::Device& device) {
  using namespace fuse;
  const double dt = settings.dt;
  if (dt <= 0 || dt > 3600) throw std::invalid_argument("--dt must be above 0 and at most 3600 seconds");
  const auto grid = atmosphere::rainy_world<double>(settings.resolution, device);
  const auto [rho, exner, Y] = atmosphere::rainy_columns(grid);
  const auto P = make_field(grid, surface, "precipitation");
  const auto step = atmosphere::kessler(Y, P, rho, exner, dt);
  if (settings.explain) std::printf("%s\n", explain(step).c_str());

  // The scheme conserves water when the cells are weighted by h, and not by their thicknesses.
  const auto z = height(grid, centers);
  const auto h = set_boundary(shift<1>(z) - z, top(set_value((z - shift<-1>(z)) / 2)));
  const auto water = lazy(rho * h * (Y.qv + Y.qc + Y.qr), "water");
  const auto heat = 1003 * exner * Y.theta + 2.5e6 * Y.qv;
  const auto heat_at_start = materialize(heat);
  const auto columns = static_cast<double>(grid.columns().count());

  std::printf("Means over the columns. Water is created where the scheme clips negative rain or cloud.\n");
  std::printf("%8s %12s %16s %14s %15s %16s\n", "time (s)", "rain (mm/h)", "heaviest (mm/h)", "water (kg/m2)",
              "fallen (kg/m2)", "created (kg/m2)");
  double before = reduce(sum(water)) / columns;
  bool sane = true;
  for (int done = 0; done < settings.steps; ++done) {
    materialize(step);
    const auto [total_water, total_rain, heaviest, least_water, heat_drift] = reduce(
        sum(water), sum(P), max(P), min(min(Y.qv, min(Y.qc, Y.qr))), max(abs(heat / heat_at_start - 1)));
    const double after = total_water / columns, rain = total_rain / columns;
    const double fallen = 1000 * rain * dt, created = after - before + fallen;
    std::printf("%8g %12.4f %16.2f %14.6f %15.6f %16.2e\n", (done + 1) * dt, 3.6e6 * rain, 3.6e6 * heaviest,
                after, fallen, created);
    sane = sane && created >= -1e-12 * before && rain >= 0 && least_water >= 0 && heat_drift <= 1e-11;
    before = after;
  }
  std::puts(sane ? "No water was lost or negative, and heat was conserved."
                 : "FAILED: water was lost or negative, or heat was not conserved.");
  return sane;
}

}  // namespace

int main(int count, char** arguments) {
  Settings settings;
  examples::CommandLine flags("kessler",
                              "Lets patches of cloud rain out under Kessler's warm-rain microphysics.");
  flags.add_whole_number("--elements", settings.resolution.elements,
                         "elements along each panel's edge, of 4 x 4 columns each");
  flags.add_whole_number("--levels", settings.resolution.levels, "cells in each column", 2);
  flags.add_whole_number("--steps", settings.steps, "time steps");
  flags.add_real("--dt", settings.dt, "seconds in a step");
  flags.add_device();
  flags.add_switch("--explain", settings.explain, "also print the kernel's plan");
  flags.add_shortcut("--quick", {"--elements", "2", "--steps", "4"}, "a short run");
  return flags.run(count, arguments, [&] { return run(settings, flags.device()); });
}
