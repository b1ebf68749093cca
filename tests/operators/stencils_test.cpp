// CTest label: reference-operators
// The linear stencils on bounded columns, with every closure.
#include "operators/batch.hpp"
#include "operators/inputs.hpp"
#include "operators/own_operators.hpp"
#include "support/devices.hpp"

namespace fuse::testing {
namespace {

using Bounded = Inputs<Grid<double, Terrain>>;

void run_interpolations(Batch& batch, const Bounded& in) {
  const auto& a = in.a_c;
  const auto q = weight(in.q_c);
  const auto low = bottom(set_value(in.low));
  const auto high = top(set_value(in.high));
  const auto low_gradient = bottom(set_gradient(in.low));
  const auto high_gradient = top(set_gradient(in.high));
  const auto low_covariant = bottom(set_gradient(make_vector<Covariant3>(in.low)));
  const auto high_covariant = top(set_gradient(Covariant3<double>{in.high}));
  const auto nought = set_value(0);
  batch.run(
      FUSE_CASE("interp_c2f__value_value", to_faces(a, low, high)),
      FUSE_CASE("interp_c2f__gradient_gradient", to_faces(a, low_gradient, high_gradient)),
      FUSE_CASE("interp_c2f__covgradient_covgradient", to_faces(a, low_covariant, high_covariant)),
      FUSE_CASE("interp_c2f__extrapolate_extrapolate", to_faces(a, extrapolate)),
      FUSE_CASE("interp_c2f__value_extrapolate", to_faces(a, low, top(extrapolate))),
      FUSE_CASE("interp_c2f__extrapolate_gradient", to_faces(a, bottom(extrapolate), high_gradient)),
      FUSE_CASE("winterp_c2f__value_value", to_faces(a, q, low, high)),
      FUSE_CASE("winterp_c2f__gradient_gradient", to_faces(a, q, low_gradient, high_gradient)),
      FUSE_CASE("winterp_c2f__covgradient_covgradient", to_faces(a, q, low_covariant, high_covariant)),
      FUSE_CASE("winterp_c2f__extrapolate_extrapolate", to_faces(a, q, extrapolate)),
      FUSE_CASE("winterp_c2f__value_extrapolate", to_faces(a, q, low, top(extrapolate))),
      FUSE_CASE("winterp_c2f__extrapolate_gradient", to_faces(a, q, high_gradient, bottom(extrapolate))),
      FUSE_CASE("interp_f2c", to_centers(in.a_f)),
      FUSE_CASE("winterp_f2c", to_centers(in.a_f, weight(in.q_f))),
      FUSE_CASE("set_boundary__value_value", set_boundary(in.a_f, low, high)),
      FUSE_CASE("set_boundary__value_none", set_boundary(in.a_f, low)),
      FUSE_CASE("set_boundary__extrapolate_extrapolate", set_boundary(in.a_f, extrapolate)),
      FUSE_CASE("left1_c2f__value_none", from_below(a, low)),
      FUSE_CASE("right1_c2f__none_value", from_above(a, high)), FUSE_CASE("left1_f2c", from_below(in.a_f)),
      FUSE_CASE("left1_f2c__value_none", from_below(in.a_f, low)),
      FUSE_CASE("right1_f2c", from_above(in.a_f)),
      FUSE_CASE("right1_f2c__none_value", from_above(in.a_f, high)),
      FUSE_CASE("left3_c2f", set_boundary(set_boundary<1>(from_below3(a), bottom(nought)), nought)),
      FUSE_CASE("right3_c2f", set_boundary(set_boundary<1>(from_above3(a), top(nought)), nought)),
      FUSE_CASE("left3_f2c__value_none", from_below3(in.a_f, low)),
      FUSE_CASE("right3_f2c__none_value", from_above3(in.a_f, high)),
      FUSE_CASE("own_stencil", set_boundary(smooth(a, in.q_c, in.dt), low, high)));
}

void run_derivatives(Batch& batch, const Bounded& in) {
  const auto& a = in.a_c;
  const auto& w = in.w_f;
  const auto low = bottom(set_value(in.low));
  const auto high = top(set_value(in.high));
  const auto high_gradient = top(set_gradient(in.high));
  const auto low_contravariant = bottom(set_value(make_vector<Contravariant3>(in.low)));
  const auto high_contravariant = top(set_value(Contravariant3<double>{in.high}));
  const auto low_divergence = bottom(set_divergence(in.low));
  const auto high_divergence = top(set_divergence(in.high));
  const auto gradient = [&](const auto& x) { return grad_z(x, low, high_gradient); };
  batch.run(FUSE_CASE("grad_c2f__value_value", grad_z(a, low, high)),
            FUSE_CASE("grad_c2f__gradient_gradient", grad_z(a, bottom(set_gradient(in.low)), high_gradient)),
            FUSE_CASE("grad_c2f__covgradient_covgradient",
                      grad_z(a, bottom(set_gradient(make_vector<Covariant3>(in.low))),
                             top(set_gradient(Covariant3<double>{in.high})))),
            FUSE_CASE("grad_c2f__value_gradient", gradient(a)), FUSE_CASE("grad_f2c", grad_z(in.a_f)),
            FUSE_CASE("grad_f2c__value_value", grad_z(in.a_f, low, high)),
            FUSE_CASE("grad_f2c__extrapolate_extrapolate", grad_z(in.a_f, extrapolate)),
            FUSE_CASE("grad_f2c__none_value", grad_z(in.a_f, high)),
            FUSE_CASE("div_c2f__physvalue_physvalue", div_z(in.w_c, low, high)),
            FUSE_CASE("div_c2f__convalue_convalue", div_z(in.w_c, low_contravariant, high_contravariant)),
            FUSE_CASE("div_c2f__divergence_divergence", div_z(in.w_c, low_divergence, high_divergence)),
            FUSE_CASE("div_c2f__divergence_physvalue", div_z(in.w_c, low_divergence, high)),
            FUSE_CASE("div_f2c", div_z(w)), FUSE_CASE("div_f2c__physvalue_physvalue", div_z(w, low, high)),
            FUSE_CASE("div_f2c__convalue_convalue", div_z(w, low_contravariant, high_contravariant)),
            FUSE_CASE("div_f2c__divergence_divergence", div_z(w, low_divergence, high_divergence)),
            FUSE_CASE("div_f2c__extrapolate_extrapolate", div_z(w, extrapolate)),
            FUSE_CASE("div_f2c__physvalue_extrapolate", div_z(w, low, top(extrapolate))),
            FUSE_CASE("div_f2c__none_physvalue", div_z(w, high)),
            FUSE_CASE("div_f2c_of_cov", div_z(make_vector<Covariant3>(component<3>(w)))),
            FUSE_CASE("div_f2c_of_con", div_z(make_vector<Contravariant3>(component<3>(w)))),
            FUSE_CASE("curl_c2f__vecvalue_vecvalue",
                      curl_z(in.u_c, bottom(set_value(make_vector<Covariant12>(in.low, in.low2))),
                             top(set_value(Covariant12<double>{in.high, in.high2})))),
            FUSE_CASE("curl_c2f__curl_curl",
                      curl_z(in.u_c, bottom(set_curl(make_vector<Contravariant12>(in.low, in.low2))),
                             top(set_curl(Contravariant12<double>{in.high, in.high2})))),
            FUSE_CASE("advect_c2c__value_value", advection(w, a, low, high)),
            FUSE_CASE("advect_c2c__extrapolate_extrapolate", advection(w, a, extrapolate)),
            FUSE_CASE("advect_c2c__value_extrapolate", advection(w, a, low, top(extrapolate))),
            FUSE_CASE("advect_f2f", set_boundary(advection(w, in.a_f), set_value(0))),
            FUSE_CASE("fluxcorr_c2c__extrapolate_extrapolate", flux_correction(w, a, extrapolate)),
            FUSE_CASE("fluxcorr_f2f__extrapolate_extrapolate", flux_correction(in.w_c, in.a_f, extrapolate)),
            FUSE_CASE("nested_diffusion", div_z(in.q_f * gradient(a))),
            FUSE_CASE("nested_biharmonic", div_z(gradient(div_z(gradient(a))))),
            FUSE_CASE("nested_smooth",
                      to_centers(to_faces(to_centers(to_faces(a * in.b_c, extrapolate)) + a, extrapolate))),
            FUSE_CASE("nested_face_laplacian", div_z(in.rho_c * grad_z(in.a_f), low_divergence, high)),
            FUSE_CASE("nested_flux_form",
                      div_z(to_faces(in.rho_c, weight(jacobian(in.grid, centers)), low, top(extrapolate)) *
                                to_faces(a, extrapolate) * w,
                            low, top(extrapolate))));
}

Outcomes stencils(const Sample& sample, const Device& device) {
  const Bounded in(sample, device);
  Batch batch;
  run_interpolations(batch, in);
  run_derivatives(batch, in);
  return batch.outcomes();
}

Outcomes boundary_values(const Sample& sample, const Device& device) {
  const Bounded in(sample, device);
  const auto& a = in.a_c;
  const auto& w = in.w_f;
  const auto with_levels = 2 * in.b_c + in.low;
  const auto total = integrate_z(in.b_c);
  const auto low = bottom(set_value(with_levels));
  const auto high = top(set_value(total));
  Batch batch;
  batch.run(FUSE_CASE("interp_c2f_to_expressions", to_faces(a, low, top(set_gradient(total)))),
            FUSE_CASE("grad_c2f_to_expressions", grad_z(a, bottom(set_gradient(with_levels)), high)),
            FUSE_CASE("grad_f2c_to_levels", grad_z(in.a_f, set_value(in.q_f))),
            FUSE_CASE("div_c2f_to_vectors", div_z(in.w_c, set_value(w))),
            FUSE_CASE("div_f2c_to_expressions", div_z(w, low, top(set_divergence(total)))),
            FUSE_CASE("advect_c2c_to_expressions", advection(w, a, low, high)),
            FUSE_CASE("upwind1_to_expressions", upwind1(w, a, low, high)),
            FUSE_CASE("interp_c2f_to_integers", to_faces(a, bottom(set_value(2)), top(set_gradient(-3)))),
            FUSE_CASE("diffusion_to_zeros", div_z(grad_z(a, bottom(zero_gradient)), top(zero_flux))));
  return batch.outcomes();
}

FUSE_DEVICE_SUITE(Stencils);

TEST_P(Stencils, MatchTheReference) {
  const ReferenceFile file("vertical_operators");
  fused_and_unfused([&] { expect_records(stencils(file_sample(file), device), file, {Family::stencils}); });
}

TEST_P(Stencils, MatchPlainLoopsOnAnyNumberOfLevels) {
  for (const int levels : level_counts) {
    const Sample sample = random_sample(levels, false);
    fused_and_unfused([&] {
      const Outcomes outcomes = stencils(sample, device);
      expect_whole_family(outcomes, Family::stencils);
      expect_plain_loops(outcomes, sample, 1e-13);
    });
  }
}

TEST_P(Stencils, TakeExpressionsAsBoundaryValues) {
  for (const int levels : level_counts) {
    const Sample sample = random_sample(levels, false);
    fused_and_unfused([&] {
      const Outcomes outcomes = boundary_values(sample, device);
      expect_whole_family(outcomes, Family::boundary_values);
      expect_plain_loops(outcomes, sample, 1e-13);
    });
  }
}

}  // namespace
}  // namespace fuse::testing
