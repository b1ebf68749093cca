// CTest label: reference-operators
// Every operator on periodic columns, where orders of convergence are also free of the closures.
#include <cmath>
#include <numbers>

#include "operators/batch.hpp"
#include "operators/inputs.hpp"
#include "operators/own_operators.hpp"
#include "support/devices.hpp"

namespace fuse::testing {
namespace {

using Ring = Inputs<Grid<double, Periodic>>;

void run_stencils(Batch& batch, const Ring& in) {
  const auto& a = in.a_c;
  const auto& f = in.a_f;
  const auto& w = in.w_f;
  batch.run(FUSE_CASE("interp_c2f", to_faces(a)), FUSE_CASE("interp_f2c", to_centers(f)),
            FUSE_CASE("winterp_c2f", to_faces(a, weight(in.q_c))),
            FUSE_CASE("winterp_f2c", to_centers(f, weight(in.q_f))), FUSE_CASE("grad_c2f", grad_z(a)),
            FUSE_CASE("grad_f2c", grad_z(f)), FUSE_CASE("div_c2f", div_z(in.w_c)),
            FUSE_CASE("div_f2c", div_z(w)),
            FUSE_CASE("div_f2c_of_cov", div_z(make_vector<Covariant3>(component<3>(w)))),
            FUSE_CASE("div_f2c_of_con", div_z(make_vector<Contravariant3>(component<3>(w)))),
            FUSE_CASE("curl_c2f", curl_z(in.u_c)), FUSE_CASE("left1_c2f", from_below(a)),
            FUSE_CASE("right1_c2f", from_above(a)), FUSE_CASE("left1_f2c", from_below(f)),
            FUSE_CASE("right1_f2c", from_above(f)), FUSE_CASE("left3_c2f", from_below3(a)),
            FUSE_CASE("right3_c2f", from_above3(a)), FUSE_CASE("left3_f2c", from_below3(f)),
            FUSE_CASE("right3_f2c", from_above3(f)), FUSE_CASE("advect_c2c", advection(w, a)),
            FUSE_CASE("advect_f2f", advection(w, f)), FUSE_CASE("fluxcorr_c2c", flux_correction(w, a)),
            FUSE_CASE("fluxcorr_f2f", flux_correction(in.w_c, f)),
            FUSE_CASE("own_stencil", smooth(a, in.q_c, in.dt)),
            FUSE_CASE("nested_diffusion", div_z(in.q_f * grad_z(a))),
            FUSE_CASE("nested_biharmonic", div_z(grad_z(div_z(grad_z(a))))),
            FUSE_CASE("nested_smooth", to_centers(to_faces(to_centers(to_faces(a * in.b_c)) + a))),
            FUSE_CASE("nested_face_laplacian", div_z(in.rho_c * grad_z(f))),
            // Code that was written for a bounded column runs unchanged: its conditions do nothing.
            FUSE_CASE("nested_flux_form",
                      div_z(to_faces(in.rho_c, weight(jacobian(in.grid, centers)), set_value(1)) *
                                to_faces(a, extrapolate) * w,
                            zero_flux)));
}

void run_fluxes_and_sweeps(Batch& batch, const Ring& in) {
  const auto& a = in.a_c;
  const auto& w = in.w_f;
  const auto& A = in.A_f;
  batch.run(FUSE_CASE("upwind1", upwind1(w, a)), FUSE_CASE("upwind3", upwind3(w, a)),
            FUSE_CASE("vanleer_mean", van_leer(w, a, in.dt, slope::mean)),
            FUSE_CASE("vanleer_positive", van_leer(w, a, in.dt, slope::positive)),
            FUSE_CASE("vanleer_harmonic", van_leer(w, a, in.dt, slope::harmonic)),
            FUSE_CASE("vanleer_extrema", van_leer(w, a, in.dt, slope::extrema)),
            FUSE_CASE("boris_book", boris_book(A, a)), FUSE_CASE("zalesak", zalesak(A, a, in.b_c)),
            FUSE_CASE("tvd_zero", tvd(A, a, w, limiter::none_kept)),
            FUSE_CASE("tvd_half", tvd(A, a, w, limiter::half_kept)),
            FUSE_CASE("tvd_one", tvd(A, a, w, limiter::all_kept)),
            FUSE_CASE("tvd_minmod", tvd(A, a, w, limiter::minmod)),
            FUSE_CASE("tvd_koren", tvd(A, a, w, limiter::koren)),
            FUSE_CASE("tvd_superbee", tvd(A, a, w, limiter::superbee)),
            FUSE_CASE("tvd_mc", tvd(A, a, w, limiter::monotonized_central)),
            FUSE_CASE("integral_definite", integrate_z(a)),
            FUSE_CASE("accumulate_f2f_down", scan(faces, downward, Fading{}, in.a_f)));
}

Outcomes operators(const Sample& sample, const Device& device) {
  const Ring in(sample, device);
  Batch batch;
  run_stencils(batch, in);
  run_fluxes_and_sweeps(batch, in);
  return batch.outcomes();
}

FUSE_DEVICE_SUITE(PeriodicColumns);

TEST_P(PeriodicColumns, MatchTheReference) {
  const ReferenceFile file("vertical_operators_periodic");
  fused_and_unfused([&] {
    expect_records(operators(file_sample(file), device), file,
                   {Family::stencils, Family::boundary_values, Family::fluxes, Family::sweeps});
  });
  expect_limiter_records(operators(on_equal_cells(file), device), file);
}

TEST_P(PeriodicColumns, MatchPlainLoopsOnAnyNumberOfLevels) {
  for (const int levels : level_counts) {
    const Sample sample = random_sample(levels, true);
    fused_and_unfused([&] { expect_plain_loops(operators(sample, device), sample, 1e-13); });
  }
}

constexpr double period = 2 * std::numbers::pi;

double wave(double z) { return std::sin(z); }
double flow(double z) { return 0.5 + std::cos(z); }

/// The waves are means over cells, which the third-order operators turn into values at points.
Sample smooth_sample(int levels) {
  const std::vector<double> edges = uniform_levels(levels, 0, period).faces();
  const double dz = period / levels;
  const auto mean = [&](double z) { return (std::cos(z - dz / 2) - std::cos(z + dz / 2)) / dz; };
  PlainColumn c = plain_column(edges, true);
  for (int k = 0; k < levels; ++k) {
    const double center = edges[k] + dz / 2;
    c.a_c[k] = c.u1_c[k] = c.u2_c[k] = mean(center);
    c.a_f[k] = mean(edges[k]);
    c.w_c[k] = flow(center);
    c.w_f[k] = flow(edges[k]);
    c.q_c[k] = 2 + wave(center);
    c.q_f[k] = 2 + wave(edges[k]);
    c.rho_c[k] = 1;
  }
  return {edges, {c}};
}

struct Limit {
  const char* name;
  int order;
  /// 0 for a result on faces, and 1/2 for one on centres.
  double offset;
  /// The result times this power of the spacing is a physical value.
  int power;
  double (*exact)(double z);
};

TEST_P(PeriodicColumns, OperatorsConvergeAtTheirOrder) {
  const auto slope = [](double z) { return std::cos(z); };
  const auto minus_wave = [](double z) { return -wave(z); };
  const auto advected = [](double z) { return flow(z) * std::cos(z); };
  const auto carried = [](double z) { return flow(z) * wave(z); };
  const auto diffused = [](double z) { return std::cos(z) * std::cos(z) - (2 + wave(z)) * wave(z); };
  const auto nothing = [](double /*z*/) { return 0.0; };
  const Limit limits[] = {{"interp_c2f", 2, 0, 0, wave},        {"interp_f2c", 2, 0.5, 0, wave},
                          {"winterp_c2f", 2, 0, 0, wave},       {"winterp_f2c", 2, 0.5, 0, wave},
                          {"grad_c2f", 2, 0, -1, slope},        {"grad_f2c", 2, 0.5, -1, slope},
                          {"div_c2f", 2, 0, 0, minus_wave},     {"div_f2c", 2, 0.5, 0, minus_wave},
                          {"curl_c2f", 2, 0, 0, slope},         {"nested_diffusion", 2, 0.5, 0, diffused},
                          {"left1_c2f", 1, 0, 0, wave},         {"right1_c2f", 1, 0, 0, wave},
                          {"left1_f2c", 1, 0.5, 0, wave},       {"right1_f2c", 1, 0.5, 0, wave},
                          {"left3_c2f", 3, 0, 0, wave},         {"right3_c2f", 3, 0, 0, wave},
                          {"left3_f2c", 3, 0.5, 0, wave},       {"right3_f2c", 3, 0.5, 0, wave},
                          {"advect_c2c", 2, 0.5, 0, advected},  {"advect_f2f", 2, 0, 0, advected},
                          {"fluxcorr_c2c", 1, 0.5, 0, nothing}, {"fluxcorr_f2f", 1, 0, 0, nothing},
                          {"upwind1", 1, 0, 1, carried},        {"upwind3", 3, 0, 1, carried},
                          {"vanleer_mean", 2, 0, 1, carried}};
  constexpr int levels = 64;
  const Outcomes coarse = operators(smooth_sample(levels), device);
  const Outcomes fine = operators(smooth_sample(2 * levels), device);
  for (const Limit& limit : limits) {
    const auto error = [&](const Outcomes& outcomes, int count) {
      const std::vector<double>& values = outcomes.at(limit.name).values;
      const double dz = period / count;
      double total = 0;
      for (int k = 0; k < count; ++k) {
        // Of a vector, the last component.
        const double value = values[values.size() - count + k] * std::pow(dz, limit.power);
        total += std::abs(value - limit.exact((k + limit.offset) * dz)) * dz;
      }
      return total;
    };
    EXPECT_NEAR(std::log2(error(coarse, levels) / error(fine, 2 * levels)), limit.order, 0.1) << limit.name;
  }
}

}  // namespace
}  // namespace fuse::testing
