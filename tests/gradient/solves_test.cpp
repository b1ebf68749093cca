// Both modes through matrices, solves, Newton's method and the steppers.
// Not in a short build
#include "gradient/gradient_grids.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(Solves);

template <class G>
auto spreading(const G& grid, const Field<G, Faces>& kappa) {
  return matrix_of([&](const auto& x) { return div_z(kappa * grad_z(x), zero_flux); }, grid, centers);
}

TEST_P(Solves, BandMatrices) {
  const auto grid = stretched_grid(device);
  const auto x = seeded_field(grid, centers, "x"), d = seeded_field(grid, centers, "d");
  const auto kappa = seeded_field(grid, faces, "kappa");
  const auto u = scattered(make_field<Physical12>(grid, centers), 1, 2);
  const auto A = lazy(spreading(grid, kappa));
  const auto wide = band_matrix<-2>(centers, d, x, 9 + d, -x);
  std::vector<double> entries(169);
  for (int index = 0; index < 169; ++index) entries[index] = std::sin(index);
  EXPECT_TRUE(formulas_have_derivatives(
      all_of(x, d, kappa, u), A * x, (A * wide) * x, solve(identity - 0.3 * A, x * x), solve(wide, u),
      solve(diagonal(d), x), make_dense_matrix(grid, 13, entries) * (x * d)));
}

template <class A, class B>
struct Wave {
  A height;
  B flow;
};

TEST_P(Solves, BlockMatrices) {
  const auto grid = stretched_grid(device);
  const Wave state{seeded_field(grid, centers, "height"), seeded_field(grid, faces, "flow")};
  const auto c = seeded_field(grid, centers, "c");
  const auto across =
      lazy(matrix_of([&](const auto& f) { return c * div_z(make_vector<Physical3>(f)); }, grid, faces));
  const auto along = lazy(
      matrix_of([&](const auto& h) { return component<3>(grad_z(c * h, zero_gradient)); }, grid, centers));
  const auto own = identity - 0.1 * spreading(grid, state.flow);
  const auto arrow =
      solve(block_matrix(state, Wave{Wave{identity, 0.2 * across}, Wave{0.2 * along, identity}}), state);
  const auto coupled = solve(
      block_matrix(
          state, Wave{Wave{own, 0.2 * across}, Wave{0.2 * along, band_matrix<-1>(faces, state.flow, 6, 1)}}),
      state);
  EXPECT_TRUE(
      formulas_have_derivatives(all_of(state, c), arrow.height, arrow.flow, coupled.height, coupled.flow));
}

template <class P>
auto heating(const P& strength) {
  return [=](const auto& T) {
    return div_z(to_faces(strength * T * T, extrapolate) * grad_z(T), zero_flux) - T / 4;
  };
}

TEST_P(Solves, NewtonToConvergence) {
  const auto grid = partly_active(stretched_grid(device));
  const auto T = seeded_field(grid, centers, "T");
  const auto strength = make_parameter(grid, 0.3), dt = make_parameter(grid, 0.5);
  EXPECT_TRUE(
      has_derivatives(repeat(3, backward_euler(T, heating(strength), 0, dt)), all_of(T, strength, dt), T));
}

TEST_P(Solves, FixedSteps) {
  const auto grid = stretched_grid(device);
  const auto T = seeded_field(grid, centers, "T");
  const auto strength = seeded_field(grid, surface, "strength", 0.1, 0.2);
  const auto decay = [](const auto& x) { return -x * x; };
  const auto steps = in_order(ssp_rk3(T, decay, 0, 0.1), ars343(T, decay, heating(strength), 0, 0.1, 1),
                              rosenbrock_w(T, heating(strength), 0, 0.1));
  EXPECT_TRUE(has_derivatives(steps, all_of(T, strength), T));
}

TEST_P(Solves, RefusesWhatHasNoExactDerivative) {
  const auto grid = stretched_grid(device);
  const auto x = seeded_field(grid, centers, "x"), a = seeded_field(grid, centers, "a"), dx = make_like(x),
             da = make_like(x);
  const auto chord = newton(x, [&](const auto& y) { return y * frozen(y) - a; });
  EXPECT_TRUE(throws_with([&] { static_cast<void>(adjoint(chord, by_input(a, da), of_output(x, dx))); },
                          "frozen parts"));
  const auto adaptive = dormand_prince(x, [&](const auto& y) { return -a * y; }, 0, 1);
  EXPECT_TRUE(throws_with([&] { static_cast<void>(tangent(adaptive, by_input(a, da), of_output(x, dx))); },
                          "dormand_prince"));
}

}  // namespace
}  // namespace fuse::testing
