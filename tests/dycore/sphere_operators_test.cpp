// Horizontal operators, DSS and integrals over terrain, against ClimaCore.jl.
// CTest label: reference-sphere
#include <fuse/reduce.hpp>

#include "dycore/reference_sphere.hpp"
#include "support/devices.hpp"
#include "tendency/reference_atmosphere.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(SphereOperators);

template <class G>
void expect_derivatives(const G& grid, const ReferenceFile& file) {
  const auto s = make_field(grid, centers).from_host(file["s_c"]);
  const auto part = [&](const char* record) { return make_field(grid, centers).from_host(file[record]); };
  const auto u = make_vector<Covariant123>(part("u1_c"), part("u2_c"), part("u3_c"));
  const auto gradient = make_field<Covariant12>(grid, centers);
  const auto divergence = make_field(grid, centers);
  const auto curl = make_field<Contravariant123>(grid, centers);
  for (const Form form : {Form::strong, weak}) {
    const std::string w = form == weak ? "w" : "";
    fused_and_unfused([&] {
      materialize(into(gradient) = grad_h(s, form), into(divergence) = div_h(u, form),
                  into(curl) = curl_h(u, form));
      expect_records(gradient, file, {w + "grad1_c", w + "grad2_c"});
      expect_records(divergence, file, {w + "div_c"});
      expect_records(curl, file, {w + "curl1_c", w + "curl2_c", w + "curl3_c"});
    });
  }
}

TEST_P(SphereOperators, MatchTheReference) {
  const ReferenceFile file("sphere_operators");
  const auto grid = sphere_grid(file, device);
  expect_derivatives(grid, file);
  expect_derivatives(Grid<double, PerPoint>(grid), file);
}

TEST_P(SphereOperators, DssOfAStateIsOnePassInPlace) {
  const ReferenceFile file("sphere_dss");
  const auto grid = sphere_grid(file, device);
  const auto Y = state_of(file, grid);
  const auto expect_sum = [&](const auto& x, const char* record) {
    EXPECT_NEAR(reduce(integral(x)) / file.scalar(record), 1, sphere_tolerance) << record;
  };
  expect_sum(Y.rho, "sum_rho");
  expect_sum(component<3>(Y.u3), "sum_u3");
  const auto launched = kernels_launched();
  materialize(Y, dss(Y));
  EXPECT_EQ(kernels_launched() - launched, 1);
  expect_state(Y, file, "dss_");
  expect_sum(Y.rho, "sum_dss_rho");
}

}  // namespace
}  // namespace fuse::testing
