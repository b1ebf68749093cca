// Drives a damped qubit at many frequencies, all in one kernel, and prints how far each excites it.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <fuse/fuse.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "qubit/ensemble.hpp"
#include "support/command_line.hpp"

namespace {

struct Settings {
  int members = 181;
  qubit::Sweep sweep;
  double tolerance = 1e-9;
  bool explain = false;
};

struct Populations {
  double excited = 0;
  double all = 0;
};

Populations populations(const std::vector<fuse::Complex<double>>& densities, std::size_t member) {
  Populations sums;
  for (std::size_t state = 0; state < qubit::states; ++state) {
    const double population = densities[member * qubit::unknowns + state * (qubit::states + 1)].re;
    sums.all += population;
    if (state % 2 == 1) sums.excited += population;
  }
  return sums;
}

bool run(const Settings& settings, const fuse::Device& device) {
  using namespace fuse;
  const qubit::Sweep& sweep = settings.sweep;
  if (sweep.end < 0) throw std::invalid_argument("--end must not be negative");
  if (settings.tolerance <= 0) throw std::invalid_argument("--tolerance must be above 0");
  const auto grid = qubit::ensemble_grid(settings.members, device);
  const auto L = make_sparse_matrix(grid, qubit::unknowns, qubit::liouvillian().entries());
  const auto Lt = make_sparse_matrix(grid, qubit::unknowns, qubit::drive().entries());
  const auto tendency = qubit::master_equation(L, Lt, sweep.amplitude, qubit::frequencies(grid, sweep));
  const auto rho = qubit::ground_state(grid);
  const auto outcome = make_field<Outcome>(grid, surface, "outcome");
  const Tolerance tolerance{.relative = settings.tolerance, .absolute = settings.tolerance};
  const auto integration = dormand_prince<8>(rho, tendency, 0, sweep.end, {tolerance}, report_to(outcome));
  if (settings.explain) std::printf("%s\n", explain(integration).c_str());
  materialize(integration);

  const auto densities = rho.to_host();
  const auto outcomes = outcome.to_host();
  const int stride = (settings.members + 39) / 40;
  bool sane = true;
  std::printf("%9s %6s %8s\n", "frequency", "steps", "excited");
  for (int member = 0; member < settings.members; ++member) {
    const auto [excited, trace] = populations(densities, member);
    const bool sound = outcomes[member].finished && std::abs(trace - 1) <= 1e-10;
    sane = sane && sound;
    if (sound && member % stride != 0) continue;
    const std::string bar =
        sound ? std::string(std::lround(100 * std::clamp(excited, 0.0, 1.0)), '#') : "FAILED";
    std::printf("%9.4f %6d %8.5f %s\n", sweep.frequency(member, settings.members), outcomes[member].steps,
                excited, bar.c_str());
  }
  std::puts(sane ? "Every member reached the end with a trace of 1."
                 : "FAILED: a member stopped early, or lost its trace of 1.");
  return sane;
}

}  // namespace

int main(int count, char** arguments) {
  Settings settings;
  examples::CommandLine flags(
      "driven_qubit",
      "Drives a damped qubit in a cavity at many frequencies, and prints its excited population.");
  flags.add_whole_number("--members", settings.members, "frequencies, of which at most 40 are printed");
  flags.add_real("--lowest", settings.sweep.lowest_frequency, "the first frequency, in units of the qubit's");
  flags.add_real("--highest", settings.sweep.highest_frequency, "the last frequency");
  flags.add_real("--amplitude", settings.sweep.amplitude, "the strength of the drive");
  flags.add_real("--end", settings.sweep.end, "how long to drive");
  flags.add_real("--tolerance", settings.tolerance, "the error allowed in a step");
  flags.add_device();
  flags.add_switch("--explain", settings.explain, "also print the kernel's plan");
  flags.add_shortcut("--quick", {"--members", "5", "--end", "10", "--tolerance", "1e-6"}, "a short run");
  return flags.run(count, arguments, [&] { return run(settings, flags.device()); });
}
