// Lets rain soak into columns of loam by Richards' equation, and keeps the budget of water.
#include <cstdio>
#include <fuse/fuse.hpp>
#include <fuse/reduce.hpp>
#include <stdexcept>

#include "soil/richards.hpp"
#include "support/command_line.hpp"

namespace {

struct Settings {
  int columns = 10'000;
  int levels = 50;
  int days = 8;
  int steps_per_day = 48;
  double rain = 100;
  bool explain = false;
};

bool run(const Settings& settings, const fuse::Device& device) {
  using namespace fuse;
  constexpr double day = 86'400, millimetres = 1000;
  const soil::Soil loam;
  const double heaviest = settings.rain / millimetres / day, dt = day / settings.steps_per_day;
  if (heaviest < 0 || settings.rain > 150) {
    throw std::invalid_argument("--rain must be from 0 to 150 mm a day, which leaves the loam unsaturated");
  }
  const Grid<double> grid(Columns(settings.columns), uniform_levels(settings.levels, -1, 0), device);
  const auto theta = make_field(grid, centers, "theta").fill([](const Position& /*at*/) { return 0.25; });
  const auto drained = make_field(grid, surface, "drained");
  const auto rain = make_field(grid, surface, "rain").fill([&](const Position& at) {
    return heaviest * static_cast<double>(at.column + 1) / settings.columns;
  });
  const auto step = soil::richards_step(theta, drained, loam, rain, dt);
  if (settings.explain) std::printf("%s\n", explain(step).c_str());

  const auto water = lazy(integrate_z(theta), "water");
  const auto water_at_start = materialize(water);
  const double to_mean = millimetres / settings.columns;
  std::printf("Millimetres of water in a metre of loam: means over the columns, and the worst imbalance.\n");
  std::printf("%4s %10s %10s %10s %10s\n", "day", "fallen", "stored", "drained", "imbalance");
  bool conserved = true;
  for (int days = 1; days <= settings.days; ++days) {
    for (int done = 0; done < settings.steps_per_day; ++done) materialize(step);
    const auto fallen = rain * (days * day);
    const auto [input, stored, output, imbalance] =
        reduce(sum(fallen), sum(water), sum(drained), max(abs(water - water_at_start - fallen + drained)));
    std::printf("%4d %10.3f %10.3f %10.3f %10.1e\n", days, to_mean * input, to_mean * stored,
                to_mean * output, millimetres * imbalance);
    // Each step may add a rounding error.
    conserved = conserved && imbalance <= 1e-14 * days * settings.steps_per_day;
  }
  std::puts(conserved ? "Water was conserved." : "FAILED: water was not conserved.");
  return conserved;
}

}  // namespace

int main(int count, char** arguments) {
  Settings settings;
  examples::CommandLine flags("soil_column", "Lets rain soak into columns of loam, in implicit steps.");
  flags.add_whole_number("--columns", settings.columns, "columns, from light rain to the heaviest");
  flags.add_whole_number("--levels", settings.levels, "cells in each column");
  flags.add_whole_number("--days", settings.days, "days of rain");
  flags.add_whole_number("--steps-per-day", settings.steps_per_day, "time steps in a day");
  flags.add_real("--rain", settings.rain, "the heaviest rain, in mm a day");
  flags.add_device();
  flags.add_switch("--explain", settings.explain, "also print the kernel's plan");
  flags.add_shortcut("--quick", {"--columns", "8", "--days", "3"}, "a short run");
  return flags.run(count, arguments, [&] { return run(settings, flags.device()); });
}
