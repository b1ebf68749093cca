// Follows sunlight through the cloudy atmosphere of a planet with a night side, and says where it ends up.
#include "atmosphere/two_stream.hpp"

#include <cstdio>
#include <fuse/fuse.hpp>
#include <fuse/reduce.hpp>

#include "atmosphere/cloudy_sky.hpp"
#include "support/command_line.hpp"

namespace {

struct Settings {
  atmosphere::Resolution resolution{.elements = 6};
  int points = 224;
  bool explain = false;
};

bool run(const Settings& settings, const fuse::Device& device) {
  using namespace fuse;
  using atmosphere::CloudySky;
  const auto grid = atmosphere::sunlit_world<double>(settings.resolution, device);
  const ExtraAxis spectrum(settings.points);
  const CloudySky sky(grid.columns(), grid.levels(), settings.points, CloudySky::Daylight::one_side);
  const auto sun = atmosphere::make_sunlight(grid, spectrum, sky);
  const auto F = atmosphere::make_fluxes(grid);
  const auto radiation = atmosphere::two_stream(F, atmosphere::make_optics(grid, spectrum, sky), sun);
  if (settings.explain) std::printf("%s\n", explain(radiation).c_str());
  materialize(radiation);

  const double area = reduce(integral(make_field(grid, surface).fill([](const Position&) { return 1.0; })));
  const auto mean = [&](const auto& flux, int face) { return reduce(integral(at_level(flux, face))) / area; };
  const int top = grid.levels().count();
  std::printf("%-18s %8s %8s %8s\n", "Global mean (W/m2)", "down", "direct", "up");
  for (const int face : {top, 0}) {
    std::printf("%-18s %8.2f %8.2f %8.2f\n", face == 0 ? "at the ground" : "at the top", mean(F.down, face),
                mean(F.direct, face), mean(F.up, face));
  }
  const double incoming = mean(F.down, top);
  const double albedo = mean(F.up, top) / incoming, ground = (mean(F.down, 0) - mean(F.up, 0)) / incoming;
  std::printf(
      "The planetary albedo is %.3f; the air absorbs %.1f%% of the sunlight, and the ground %.1f%%.\n",
      albedo, 100 * (1 - albedo - ground), 100 * ground);

  const double rounding = 1e-9 * CloudySky::solar_constant;
  const auto net = F.down - F.up;
  const auto [ordered, lit_by_the_sun, never_emits, dark_at_night] =
      reduce(all(F.up >= 0 && F.direct >= 0 && F.down >= F.direct),
             all(abs(at_top(F.down) - CloudySky::solar_constant * max(sun.mu0, 0)) <= rounding),
             all(component<3>(grad_z(net)) >= -rounding), all(F.up + F.down == 0).where(sun.mu0 <= 0));
  const auto check = [](bool holds, const char* failure) {
    if (!holds) std::printf("FAILED: %s.\n", failure);
    return holds;
  };
  return check(ordered, "a flux is negative or NaN") &&
         check(lit_by_the_sun, "the flux at the top is not the sun's") &&
         check(never_emits, "a layer gives off more light than it gets") &&
         check(dark_at_night, "there is light at night") &&
         check(albedo > 0 && ground > 0, "the planet reflects all light or none");
}

}  // namespace

int main(int count, char** arguments) {
  Settings settings;
  examples::CommandLine flags("two_stream",
                              "Follows sunlight through a cloudy atmosphere with the two-stream scheme.");
  flags.add_whole_number("--elements", settings.resolution.elements,
                         "elements along each panel's edge, of 3 x 3 columns each");
  flags.add_whole_number("--levels", settings.resolution.levels, "layers in each column");
  flags.add_whole_number("--points", settings.points, "spectral points");
  flags.add_device();
  flags.add_switch("--explain", settings.explain, "also print the kernel's plan");
  flags.add_shortcut("--quick", {"--elements", "2", "--points", "16"}, "a small run");
  return flags.run(count, arguments, [&] { return run(settings, flags.device()); });
}
