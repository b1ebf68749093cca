// Host only
// Not in a short build
// Newton's tests with several variables, Jacobians by hand, active levels and extra axes; and infinite
// slopes.
#include <cmath>
#include <vector>

#include "implicit/variables.hpp"
#include "support/devices.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

template <class Real = double>
Grid<Real> column_of(int levels) {
  return {Columns(1), uniform_levels(levels, 0, levels), cpu()};
}

TEST(ConvergenceOfStates, GivesEachMemberItsOwnScaleAndAcceptsOneThatIsNoise) {
  const auto grid = column_of<float>(30);
  const Two Y{make_field(grid, centers), make_field<Physical3>(grid, centers)};
  const auto level = make_field(grid, centers).fill([](const Position& at) { return 1.3 + 0.37 * at.z; });
  // The first decays in pairs. The second starts from zero, and gathers what the first loses, less `balance`
  // times as much: with 1 it is nothing but rounding.
  const auto run = [&](double first_unit, double second_unit, double balance) {
    materialize(into(Y.a) = first_unit * level, into(Y.b) = zero);
    const auto tendency = [&](const auto& y) {
      const auto a = y.a / first_unit;
      return Two{-3 * first_unit * a * a,
                 make_vector<Physical3>(second_unit * (3 * a * a - balance * (level - a)))};
    };
    materialize(backward_euler(Y, tendency, 0, 1));
    std::vector<double> values;
    for (const float a : Y.a.to_host()) values.push_back(a / first_unit);
    for (const auto b : Y.b.to_host()) values.push_back(b[0] / second_unit);
    return values;
  };
  for (const double balance : {0, 1}) {
    const std::vector<double> got = run(1, 1, balance);
    for (int k = 0; k < 30; ++k) {
      const double start = level.to_host()[k], a = (std::sqrt(1 + 12 * start) - 1) / 6;
      EXPECT_NEAR(got[k], a, 1e-6 * a);
      EXPECT_NEAR(got[30 + k], (1 - balance) * (start - a), 1e-6 * start);
    }
    EXPECT_EQ(run(0x1p-40, 1, balance), got);
    EXPECT_EQ(run(0x1p10, 0x1p-40, balance), got);
  }
}

TEST(ConvergenceByHand, TakesAnApproximateJacobianButNotAUselessOne) {
  const auto x = make_field(column_of<float>(3), centers);
  const auto solve_with = [&](double slope, const Convergence& rule) {
    x.from_host({1, 2, 3});
    materialize(newton(x, [&](const auto& y) { return Linearization{y - 5, slope * identity}; }, rule));
    return x.to_host()[0];
  };
  EXPECT_NEAR(solve_with(1.25, {}), 5, 5e-6);
  EXPECT_NEAR(solve_with(2, {{1e-3, 0}}), 5, 5e-3);
  // Whole steps would diverge.
  EXPECT_NEAR(solve_with(0.3, {{1e-4}}), 5, 5e-4);
  for (const double slope : {1e7, 1e20})
    EXPECT_TRUE(throws_with<KernelError>([&] { return solve_with(slope, {}); }, "did not converge"));
}

template <class Real>
void expect_heating_or_refusal() {
  const auto grid = column_of<Real>(40);
  const auto T = make_field(grid, centers);
  const auto heated = [&](double stiffness, double heating, double ripple) {
    T.fill([&](const Position& at) { return 300 + (at.level % 2 == 0 ? ripple : -ripple); });
    const auto tendency = [&](const auto& x) {
      return Linearization{stiffness * div_z(grad_z(x), zero_flux) + heating, -2 * stiffness * identity};
    };
    materialize(backward_euler(T, tendency, 0, 1));
    return T.to_host()[5];
  };
  EXPECT_NEAR(heated(0.1, 1, 0), 301, 1e-3);
  for (const double stiffness : {1e3, 1e4, 1e5}) {
    EXPECT_EQ(heated(stiffness, 0, 0), 300);
    for (const double ripple : {0.0, 1e-4})
      EXPECT_TRUE(throws_with<KernelError>([&] { return heated(stiffness, 1, ripple); }, "did not converge"))
          << stiffness << ", " << ripple;
  }
}

TEST(ConvergenceByHand, SeesASmoothResidualThatADiagonalJacobianHardlyCorrects) {
  expect_heating_or_refusal<float>();
  expect_heating_or_refusal<double>();
}

TEST(ConvergenceWithFrozenTerms, DoesNotTakeABoundedTermForRounding) {
  const auto x = make_field(column_of<float>(3), centers).from_host({0, 0, 0});
  // Each iteration removes a tenth of the error.
  const auto residual = [](const auto& y) { return y - 0.9 * frozen(min(y, 2)) - 0.1; };
  materialize(newton(x, residual));
  EXPECT_TRUE(throws_with<KernelError>([&] { return x.to_host(); }, "did not converge"));
  materialize(newton(x, residual, Convergence{.max_iterations = 200}));
  EXPECT_NEAR(x.to_host()[0], 1, 1e-5);
}

TEST(ConvergenceAlongAnAxis, GivesEachPointItsOwnScaleOnActiveLevels) {
  const auto whole = column_of<float>(5);
  const ExtraAxis axis(40);
  const auto unit = [](int point) { return std::ldexp(1.0, -point); };
  const auto x = make_field(whole, centers, axis).fill([&](const Position& at) {
    return at.level == 0 ? NAN : unit(at.point);
  });
  const auto grid = with_active_levels(whole, 1, 3);
  const auto rate = on_grid(
      grid, make_field(whole, surface, axis).fill([&](const Position& at) { return 100 / unit(at.point); }));
  materialize(backward_euler(on_grid(grid, x), [&](const auto& q) { return -rate * q * q; }, 0, 1));
  const auto got = x.to_host();
  for (int point = 0; point < 40; ++point) {
    EXPECT_NEAR(got[5 * point + 2] / unit(point), (std::sqrt(401) - 1) / 200, 1e-7);
    EXPECT_EQ(got[5 * point + 4], unit(point));
  }
}

TEST(InfiniteSlopes, AreWipedOutByZeroAndOtherwiseNamed) {
  const auto e = make_field(column_of(4), centers);
  double bare = 0;
  const auto tendency = [&](const auto& x) {
    const auto root = sqrt(max(x, 0));
    return 2 - x * root + bare * root + div_z(to_faces(root) * grad_z(x), zero_flux);
  };
  const auto from_zero = [&](const auto& step) {
    e.from_host({0, 0, 0, 0});
    materialize(step);
    return e.to_host()[1];
  };
  EXPECT_NEAR(from_zero(backward_euler(e, tendency, 0, 1, 7)), 1, 1e-14);
  EXPECT_NEAR(from_zero(rosenbrock_w(e, tendency, 0, 1e-3)), 2e-3, 1e-7);
  bare = 1;
  const char* text = "a derivative in the Jacobian is not finite";
  for (const int count : {1, 2, 7})
    EXPECT_TRUE(
        throws_with<KernelError>([&] { return from_zero(backward_euler(e, tendency, 0, 1, count)); }, text));
  EXPECT_TRUE(throws_with<KernelError>([&] { return from_zero(rosenbrock_w(e, tendency, 0, 1)); }, text));
}

TEST(ShortColumns, HaveExactJacobians) {
  const Grid<double> whole(Columns(5), uniform_levels(6, 0, 6), cpu());
  const auto grid = with_active_levels(whole, 1, make_field<int>(whole, surface).from_host({1, 2, 3, 4, 5}));
  const auto x = make_field(whole, centers).fill([](const Position& at) { return std::sin(3 * at.z); });
  const auto w = make_field<Contravariant3>(whole, faces).fill([](const Position& at) {
    return Contravariant3<double>{at.level % 2 - 0.4};
  });
  const auto transport = [&](const auto& q) {
    return div_z(upwind3(on_grid(grid, w), q, third_order), zero_flux);
  };
  const auto direct = make_like(x), product = make_like(x);
  const auto q = on_grid(grid, x);
  materialize(into(direct) = transport(q), into(product) = matrix_of(transport, grid, centers) * q);
  for (int index = 0; index < 30; ++index)
    EXPECT_NEAR(product.to_host()[index], direct.to_host()[index], 1e-14) << index;
}

}  // namespace
}  // namespace fuse::testing
