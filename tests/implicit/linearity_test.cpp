// matrix_of refuses a function that is not linear, and takes a user's own linear one.
// Slow to compile
#include <cmath>
#include <vector>

#include "support/devices.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

struct Scaled {
  template <class T>
  FUSE_HD T operator()(T x, T factor) const {
    return x * factor + x / factor;
  }
};

struct Curvature {
  template <class X>
  FUSE_HD auto operator()(const X& x) const {
    return x[-1] - 2 * x[0] + x[1];
  }
};

Grid<float> stretched_grid(const Device& device) { return {Columns(2), Levels({0, 1, 3, 4, 8, 9}), device}; }

FUSE_DEVICE_SUITE(Linearity);

TEST_P(Linearity, AFunctionThatIsNotLinearFailsTheCallAndLeavesNoNumber) {
  const auto grid = stretched_grid(device);
  const auto x = make_field(grid, centers).fill([](const Position&) { return 2; }), out = make_like(x);
  const auto is_refused = [&](const auto& function) {
    return throws_with<KernelError>(
        [&] {
          materialize(out, matrix_of(function, grid, centers) * x);
          return out.to_host();
        },
        "matrix_of: the function is not linear");
  };
  EXPECT_TRUE(
      is_refused([](const auto& q) { return div_z(lazy(to_faces(q, extrapolate) * grad_z(q)), zero_flux); }));
  EXPECT_TRUE(is_refused([](const auto& q) { return max(q, 0); }));
  EXPECT_TRUE(is_refused([](const auto& q) { return min(q, 300); }));
  EXPECT_TRUE(is_refused([](const auto& q) { return q + where(q > 0, 1.0, 0.0); }));
  EXPECT_TRUE(is_refused([](const auto& q) { return q + frozen(q); }));
  EXPECT_TRUE(is_refused([](const auto& q) { return pointwise(Scaled{})(1e-20, q + 1); }));
  for (const float value : out.to_host()) EXPECT_TRUE(std::isnan(value));
}

TEST_P(Linearity, OwnPointFunctionsAndStencilsAreTakenWhenLinear) {
  const auto grid = stretched_grid(device);
  const auto x = make_field(grid, centers).from_host({1, 4, 9, 7, 2, 0, 1, 0, 0, 3});
  const auto factor = make_field(grid, centers).fill([](const Position&) { return 2; }),
             reference = make_field(grid, centers).fill([](const Position&) { return 101325.3; });
  const auto function = [&](const auto& q) {
    const auto bent = stencil(centers, Curvature{}, window<-1, 1>(q + reference));
    return set_boundary(bent, set_value(0)) + pointwise(Scaled{})(q, factor);
  };
  EXPECT_EQ(materialize(matrix_of(function, grid, centers) * x).to_host(),
            (std::vector<float>{2.5, 12, 15.5, 14.5, 5, 0, 0.5, 1, 3, 7.5}));
}

TEST(KnownLinear, TheLibrarysLinearOperatorsNeedNoTrial) {
  const auto grid = stretched_grid(cpu());
  const auto K = make_field(grid, faces);
  const auto rho = make_field(grid, centers);
  const auto w = make_field<Contravariant3>(grid, faces);
  const auto q = detail::seeded<0>(rho);
  const auto known = [](const auto& y) { return detail::known_linear<std::remove_cvref_t<decltype(y)>>; };
  EXPECT_TRUE(known(div_z(lazy(exp(K) * grad_z(q)), zero_flux) / rho - 3));
  EXPECT_TRUE(known(div_z(upwind1(w, q, set_value(1))) + to_centers(to_faces(q, weight(rho), extrapolate))));
  EXPECT_TRUE(known(where(rho > 0, q, -q)));
  EXPECT_FALSE(known(q + lazy(q * q)));
  EXPECT_FALSE(known(rho / q));
  EXPECT_FALSE(known(to_faces(rho, weight(q), extrapolate)));
}

}  // namespace
}  // namespace fuse::testing
