// Cools and stirs a shelf sea, and keeps the budgets of heat and salt.
#include <cmath>
#include <cstdio>
#include <fuse/fuse.hpp>
#include <fuse/reduce.hpp>
#include <stdexcept>

#include "ocean/shelf_sea.hpp"
#include "ocean/vertical_mixing.hpp"
#include "support/command_line.hpp"

namespace {

struct Settings {
  int columns = 20'000;
  int levels = 40;
  int steps = 12;
  double dt = 1800;
  bool explain = false;
};

bool run(const Settings& settings, const fuse::Device& device) {
  using namespace fuse;
  const double dt = settings.dt;
  if (dt <= 0 || dt > 86'400) throw std::invalid_argument("--dt must be above 0 and at most 86400 seconds");
  const auto [water, flow, forcing] = ocean::shelf_sea<double>(settings.columns, settings.levels, device);
  const auto depth = make_field(water.T.grid(), surface, "depth");
  const auto step = ocean::vertical_mixing(water, depth, flow, forcing, dt);
  if (settings.explain) std::printf("%s\n", explain(step).c_str());

  // Reductions on this grid leave out the land, and all that lies below the floor.
  const auto sea = ocean::wet_grid(flow);
  const auto [T, S] = on_grid(sea, water);
  const auto [F_heat, F_salt, u_star] = on_grid(sea, forcing);
  const auto h = on_grid(sea, depth);
  const auto survey = [&, T = T, S = S, F_heat = F_heat, F_salt = F_salt] {
    return reduce(integral(T), integral(S), integral(F_heat), integral(F_salt), sum(is_finite(h)), sum(h),
                  max(h), sum(at_top(T)));
  };

  std::printf("The errors are those of the budgets since the start, relative to the contents.\n");
  std::printf("%8s %16s %15s %18s %11s %11s\n", "time (h)", "surface T (degC)", "mean layer (m)",
              "deepest layer (m)", "heat error", "salt error");
  const auto start = survey();
  bool sane = true;
  for (int done = 1; done <= settings.steps; ++done) {
    materialize(step);
    const auto [heat, salt, heat_loss, salt_loss, columns, depths, deepest, warmth] = survey();
    const double heat_error = (heat + done * dt * heat_loss) / std::get<0>(start) - 1;
    const double salt_error = (salt + done * dt * salt_loss) / std::get<1>(start) - 1;
    std::printf("%8g %16.4f %15.2f %18.2f %11.1e %11.1e\n", done * dt / 3600, warmth / columns,
                depths / columns, deepest, heat_error, salt_error);
    sane = sane && std::abs(heat_error) <= 1e-12 && std::abs(salt_error) <= 1e-12;
  }
  std::puts(sane ? "Heat and salt changed by the surface fluxes alone."
                 : "FAILED: heat or salt was not conserved.");
  return sane;
}

}  // namespace

int main(int count, char** arguments) {
  Settings settings;
  examples::CommandLine flags("ocean_column", "Mixes a shelf sea by a K-profile and convective adjustment.");
  flags.add_whole_number("--columns", settings.columns, "columns, of which the first is land", 2);
  flags.add_whole_number("--levels", settings.levels, "cells in the deepest column");
  flags.add_whole_number("--steps", settings.steps, "time steps");
  flags.add_real("--dt", settings.dt, "seconds in a step");
  flags.add_device();
  flags.add_switch("--explain", settings.explain, "also print the kernel's plan");
  flags.add_shortcut("--quick", {"--columns", "100", "--steps", "4"}, "a short run");
  return flags.run(count, arguments, [&] { return run(settings, flags.device()); });
}
