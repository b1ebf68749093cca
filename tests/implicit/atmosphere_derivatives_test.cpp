// Host only
// The block Jacobian of the atmosphere's implicit tendency, against central differences.
// Not in a short build
#include "atmosphere/implicit_tendency.hpp"
#include "atmosphere/mountain_world.hpp"
#include "implicit/identities.hpp"

namespace fuse::testing {
namespace {

constexpr double step = Identities::step;

TEST(AtmosphereDerivatives, MatchOverMountains) {
  using atmosphere::Atmosphere;
  const atmosphere::Air air;
  const auto grid = atmosphere::mountain_world<double>({.elements = 1, .levels = 9}, cpu());
  const auto Y = atmosphere::restless_atmosphere(grid, air);
  const auto tendency = [&](const auto& state) { return atmosphere::implicit_tendency(state, air); };
  const auto jacobian = linearize(tendency, Y).jacobian;
  // One variable moves at a time, since the largest block would hide the others.
  for (int moving = 0; moving < 4; ++moving) {
    SCOPED_TRACE(moving);
    const auto direction = [&](const auto& x, int index, double size) {
      auto values = x.to_host();
      for (int i = 0; i < static_cast<int>(values.size()); ++i)
        values[i] = (index == moving ? size * noise({.level = i}, index) : 0) * values[i];
      return make_like(x).from_host(values);
    };
    const Atmosphere perturbation{direction(Y.rho, 0, 10), direction(Y.rho_e, 1, 10),
                                  direction(Y.uh, 2, 1000), direction(Y.u3, 3, 1000)};
    const auto at = [&](double by) {
      return tendency(Atmosphere{moved(Y.rho, perturbation.rho, by), moved(Y.rho_e, perturbation.rho_e, by),
                                 moved(Y.uh, perturbation.uh, by), moved(Y.u3, perturbation.u3, by)});
    };
    const auto change = jacobian * perturbation;
    const auto ahead = at(step), behind = at(-step);
    Identities identities;
    materialize(identities.equal("rho", change.rho, Identities::slope(ahead.rho, behind.rho), 1e-8),
                identities.equal("rho_e", change.rho_e, Identities::slope(ahead.rho_e, behind.rho_e), 1e-7),
                identities.equal("u3", change.u3, Identities::slope(ahead.u3, behind.u3), 1e-7));
    identities.expect();
  }
}

}  // namespace
}  // namespace fuse::testing
