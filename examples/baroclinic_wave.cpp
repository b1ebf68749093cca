// Runs the dynamical core: a baroclinic wave, or a climate under the forcing of Held and Suarez.
#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <fuse/fuse.hpp>
#include <fuse/io/checkpoint.hpp>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "dycore/baroclinic_jet.hpp"
#include "dycore/report.hpp"
#include "dycore/restart.hpp"
#include "dycore/settings.hpp"
#include "dycore/world.hpp"
#include "support/command_line.hpp"
#include "support/progress.hpp"
#include "support/ranks.hpp"

#ifdef FUSE_WITH_NETCDF
#include "dycore/files.hpp"
#include "dycore/sensitivity_file.hpp"
#endif

namespace {

using namespace atmosphere;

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

void load_state(const Settings& settings, const std::vector<fuse::CheckpointItem>& state) try {
  fuse::load_checkpoint(settings.restart, state);
} catch (const fuse::Error& error) {
  const std::string message = error.what();
  if (message.find(" for ground[") == std::string::npos) throw;
  throw std::invalid_argument("--terrain would change the experiment (" + message + ")");
}

template <fuse::AnyGrid Grid>
bool run(const Settings& settings, const Grid& grid) {
  using namespace fuse;
  const CubedSphere sphere{.elements = settings.elements};
  const auto Y = baroclinic_jet(grid, Air{});
  std::optional<Water<Grid>> water;
  if (settings.experiment == "held-suarez-moist") {
    water = {make_field(grid, centers, "rho_q").fill([&](const Position& at) {
               return jet_vapour(at, Air{}, planet_of(grid));
             }),
             make_field(grid, surface, "evaporated"), make_field(grid, surface, "fallen")};
  }
  Report<Grid> report(Y, water);
  double time = 0;
  std::vector<CheckpointItem> saved{{"time", &time},
                                    {"atmosphere", Y},
                                    {"first mass", &report.start.mass},
                                    {"first energy", &report.start.energy},
                                    {"first vapour", &report.start.vapour}};
  if (water) saved.emplace_back("water", *water);
  if (!settings.restart.empty()) load_state(settings, saved);
  for (const CheckpointItem& item : setting_items(settings)) saved.push_back(item);
  const std::int64_t first = step_at(time, settings), steps = settings.steps_for(settings.days);

  const Stepper stepper = settings.stepper == "ars343" ? Stepper::ars343 : Stepper::rosenbrock;
  const Hyperviscosity nu = water ? moist_hyperviscosity(sphere) : hyperviscosity(sphere);
  std::vector<Process> parts{prepare_dynamics<Grid>(Y, nu, stepper, settings.dt)};
  if (settings.experiment != "wave")
    parts.push_back(prepare_physics<Grid>(Y, water ? &*water : nullptr, nu, settings.dt));
  for (const Process& part : parts) std::printf("%s", settings.explain ? part.plan.c_str() : "");
  std::printf("%lld steps of %lld columns x %d levels on %s\n", static_cast<long long>(steps - first),
              static_cast<long long>(grid.columns().whole().count()), settings.levels,
              grid.device().name().c_str());
  examples::on_first_rank(examples::check_standard_output);

  std::function<void()> write_output = [] {};
#ifdef FUSE_WITH_NETCDF
  if (!settings.output.empty()) {
    const auto output = std::make_shared<Output>(open_output(settings, sphere, Y, water));
    write_output = [output, &time] { output->write(time); };
  }
#endif
  bool conserved = true;
  const auto record = [&](std::int64_t step) {
    time = static_cast<double>(step) * settings.dt;
    conserved = report.print_day(time / day, step) && conserved;
    write_output();
    // A new run does not replace an older checkpoint until it has taken some time steps.
    if (!settings.checkpoint.empty() && step > first) save_checkpoint(settings.checkpoint, saved);
    examples::check_standard_output();
  };

  // The sensitivity is to the state a day before the end, or to the first one if the run is shorter.
  const std::int64_t day_before = std::max(first, steps - settings.steps_for(1));
  std::optional<DryState<Grid>> earlier;

  report.print_heading();
  record(first);
  examples::Progress progress;
  const int steps_per_wait = grid.device().is_gpu() ? 20 : 1;
  for (std::int64_t step = first + 1; step <= steps; ++step) {
    const double days = static_cast<double>(step) * settings.dt / day;
    const bool reports = step == steps || step == settings.steps_for(std::round(days));
    try {
      if (step - 1 == day_before && !settings.sensitivity.empty())
        materialize(earlier.emplace(make_like(Y)), Y);
      for (const Process& part : parts) part.step.run();
      if (!reports && step % steps_per_wait != 0) continue;
      synchronize(grid);
    } catch (const KernelError& error) {
      progress.clear();
      blew_up(error, grid, days);
    }
    if (reports) {
      progress.clear();
      record(step);
    }
    if (step < steps && grid.columns().rank() == 0)
      progress.show(static_cast<double>(step - first) / static_cast<double>(steps - first));
  }
  const double seconds = progress.seconds();
  if (!conserved) std::puts("FAILED: mass or water was not conserved.");
  std::printf("%.1f s, or %.3g simulated years per day\n", seconds,
              static_cast<double>(steps - first) * settings.dt / 365.25 / seconds);
#if defined(FUSE_WITH_NETCDF) && !defined(DYCORE_SHORT_BUILD)
  if constexpr (std::same_as<Grid, StormSensitivity::Grid>) {
    if (earlier)
      return report_sensitivity(settings, sphere, *earlier, stepper, static_cast<int>(steps - day_before)) &&
             conserved;
  }
#endif
  return conserved;
}

#ifdef DYCORE_SHORT_BUILD
template <class Real>
constexpr bool has_all_forms = std::same_as<Real, double>;
#else
template <class Real>
constexpr bool has_all_forms = true;
#endif

template <fuse::Precision Real>
bool run_in(const Settings& settings, const fuse::Device& device) {
  using namespace fuse;
  const CubedSphere sphere{.elements = settings.elements};
  const Columns columns = examples::own_share(cubed_sphere(sphere));
  const Levels levels = uniform_levels(settings.levels, 0, model_top);
  std::vector<Ground> ground(columns.count());
#ifdef FUSE_WITH_NETCDF
  if (!settings.terrain.empty())
    ground = read_terrain(columns, sphere, settings.terrain, settings.terrain_variable);
  if constexpr (has_all_forms<Real>) {
    if (!settings.terrain.empty() && !settings.deep)
      return run(settings, Grid<Real, Terrain>(columns, levels, ground, device));
  }
#endif
  if constexpr (has_all_forms<Real>) {
    if (settings.deep) return run(settings, Grid<Real, Deep>(columns, levels, ground, device));
  }
  return run(settings, Grid<Real>(columns, levels, device));
}

bool start(Settings& settings, const examples::CommandLine& flags) {
  std::optional<fuse::CheckpointReservation> reservation;
  examples::on_first_rank([&] {
    // A restart may be started from another folder.
    if (!settings.terrain.empty()) settings.terrain = std::filesystem::absolute(settings.terrain).string();
    if (!settings.restart.empty()) settle_restart(settings, flags);
    check_settings(settings);
    reservation = claim_files(settings);
  });
  for_each_stored_setting(
      [&](const char* /*flag*/, auto member) { examples::take_from_first_rank(settings.*member); });
  const fuse::Device device = flags.wants_gpu() ? examples::own_gpu() : fuse::cpu();
  return settings.single ? run_in<float>(settings, device) : run_in<double>(settings, device);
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
  flags.add_real("--days", settings.days, "the day on which the run ends");
  flags.add_switch("--float", settings.single, "compute in float");
  flags.add_switch("--deep", settings.deep,
                   "widen the columns with height, weaken gravity, and use the full Coriolis force");
  flags.add_device();
  flags.add_choice("--stepper", settings.stepper, {"ars343", "rosenbrock"}, "the implicit-explicit method");
  flags.add_choice("--case", settings.experiment, {"wave", "held-suarez", "held-suarez-moist"},
                   "the forcing");
  flags.add_text("--terrain", "FILE", settings.terrain,
                 "NetCDF heights on latitudes and longitudes, which are smoothed");
  flags.add_text("--terrain-variable", "NAME", settings.terrain_variable,
                 "which variable, if that file has several");
  flags.add_text("--output", "FILE", settings.output,
                 "write each day to NetCDF, on latitudes and longitudes");
  flags.add_text("--checkpoint", "FILE", settings.checkpoint,
                 "save the state after each day, and at the end");
  flags.add_text("--restart", "FILE", settings.restart,
                 "continue from a checkpoint with its settings, and add to the output");
  flags.add_text("--sensitivity", "FILE", settings.sensitivity,
                 "write how the deepest low depends on the wind a day earlier to NetCDF");
  flags.add_switch("--overwrite", settings.overwrite, "replace the files of an earlier run");
  flags.add_switch("--explain", settings.explain, "also print the kernels' plans");
  flags.add_shortcut("--quick", {"--elements", "3", "--days", "0.1"}, "a short run");
  return examples::on_each_rank([&] {
    return flags.run(count, arguments, [&] { return start(settings, flags); }, examples::print_error_once);
  });
}
