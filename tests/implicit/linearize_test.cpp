// Derived matrices and Jacobians on both devices, on whole columns and on active levels.
#include "implicit/identities.hpp"
#include "implicit/operator_inputs.hpp"
#include "support/devices.hpp"

namespace fuse::testing {
namespace {

struct Conductivity {
  template <class T>
  FUSE_HD T operator()(T x, T scale) const {
    return x > 0 ? scale * fuse::pow(x, T(1.5)) + fuse::exp(-x) : T(1);
  }
};

FUSE_DEVICE_SUITE(Linearize);

TEST_P(Linearize, MatchesCentralDifferencesOnActiveLevels) {
  for (const int levels : {1, 2, 7, 40}) {
    SCOPED_TRACE(levels);
    const auto box = uneven_grid(device, levels, 16);
    // The first column is whole, and some have no cells.
    const auto first = make_field<int>(box, surface).fill([](const Position& at) { return at.column % 4; });
    const auto cut = make_field<int>(box, surface).fill([](const Position& at) { return at.column / 4; });
    const auto grid = with_active_levels(box, first, levels - 1 - cut);
    const auto a = noisy(grid, centers, 1);
    const auto w = noisy_vectors<Physical3>(grid, faces, 2);
    const auto diffusion = [](const auto& x) {
      const auto kappa = lazy(pointwise(Conductivity{})(x, 0.1));
      return div_z(to_faces(kappa) * grad_z(x), bottom(set_value(square(at_bottom(x)))),
                   top(set_value(kappa)));
    };
    fused_and_unfused([&] {
      Identities identities;
      materialize(FUSE_DERIVATIVE(a, diffusion(x)), FUSE_LINEAR(a, upwind1(w, x, set_value(0.5))));
      identities.expect();
    });
  }
}

TEST_P(Linearize, HoldsFrozenValuesFixed) {
  const auto a = noisy(uneven_grid<Flat>(device, 9), centers, 1);
  const auto lagged = [](const auto& x) {
    return frozen(exp(x)) * x + integrate_z(frozen(x)) * x + frozen(at_top(x)) + frozen(2.0);
  };
  const auto [value, jacobian] = linearize(lagged, a);
  Identities identities;
  materialize(identities.equal("value", value, exp(a) * a + integrate_z(a) * a + at_top(a) + 2),
              identities.equal("diagonal", band_entry<0>(jacobian), exp(a) + integrate_z(a)));
  identities.expect();
}

}  // namespace
}  // namespace fuse::testing
