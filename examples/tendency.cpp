// Runs the implicit tendency of a dry atmosphere over mountains, fused and unfused, and compares the two.
#include <cstdio>
#include <fuse/fuse.hpp>

#include "atmosphere/implicit_tendency.hpp"
#include "atmosphere/mountain_world.hpp"
#include "support/command_line.hpp"

namespace {

struct Settings {
  atmosphere::Resolution resolution;
  bool explain = false;
};

bool run(const Settings& settings, const fuse::Device& device) {
  const atmosphere::Air air;
  const auto grid = atmosphere::mountain_world<double>(settings.resolution, device);
  const auto Y = atmosphere::restless_atmosphere(grid, air);
  const auto Yt = fuse::make_like(Y, "_tendency");
  const auto tendency = atmosphere::implicit_tendency(Y, air);

  if (settings.explain) std::printf("%s\n", fuse::explain(Yt, tendency).c_str());
  const fuse::Comparison comparison = fuse::compare(Yt, tendency);
  const bool agree = comparison.largest_difference() <= 1e-12;
  std::printf("%s\nFused and unfused %s; fused is %.1f times as fast.\n", comparison.report().c_str(),
              agree ? "agree" : "DISAGREE", comparison.unfused.seconds / comparison.fused.seconds);
  return agree;
}

}  // namespace

int main(int count, char** arguments) {
  Settings settings;
  examples::CommandLine flags("tendency",
                              "Runs the implicit tendency of a dry atmosphere, fused and unfused.");
  flags.add_whole_number("--elements", settings.resolution.elements,
                         "elements along each panel's edge, of 4 x 4 columns each");
  flags.add_whole_number("--levels", settings.resolution.levels, "cells in each column");
  flags.add_device();
  flags.add_switch("--explain", settings.explain, "also print the fused kernel's plan");
  flags.add_shortcut("--quick", {"--elements", "2"}, "a small grid");
  return flags.run(count, arguments, [&] { return run(settings, flags.device()); });
}
