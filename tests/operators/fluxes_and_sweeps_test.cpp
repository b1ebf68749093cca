// CTest label: reference-operators
// Advective fluxes, and folds, scans and integrals, on bounded columns.
#include "operators/batch.hpp"
#include "operators/inputs.hpp"
#include "operators/own_operators.hpp"
#include "support/devices.hpp"

namespace fuse::testing {
namespace {

using Bounded = Inputs<Grid<double, Terrain>>;

template <Expression Flux>
auto zero_ends(const Flux& flux) {
  return set_boundary(flux, set_value(zero));
}

void run_fluxes(Batch& batch, const Bounded& in) {
  const auto& a = in.a_c;
  const auto& w = in.w_f;
  const auto high = top(set_value(in.high));
  const auto sloped = [&](auto slope, auto ends) { return zero_ends(van_leer(w, a, in.dt, slope, ends)); };
  const auto limited = [&](auto limiter) { return zero_ends(tvd(in.A_f, a, w, limiter, first_order)); };
  batch.run(
      FUSE_CASE("upwind1", zero_ends(upwind1(w, a))),
      FUSE_CASE("upwind1__value_value", upwind1(w, a, bottom(set_value(in.low)), high)),
      FUSE_CASE("upwind1__extrapolate_extrapolate", upwind1(w, a, extrapolate)),
      FUSE_CASE("upwind1__extrapolate_value", upwind1(w, a, bottom(extrapolate), high)),
      FUSE_CASE("upwind3__first_first", zero_ends(upwind3(w, a, first_order))),
      FUSE_CASE("upwind3__third_third", zero_ends(upwind3(w, a, third_order))),
      FUSE_CASE("upwind3__third_first", zero_ends(upwind3(w, a, bottom(third_order), top(first_order)))),
      FUSE_CASE("vanleer_mean__first_first", sloped(slope::mean, first_order)),
      FUSE_CASE("vanleer_mean__third_third", sloped(slope::mean, third_order)),
      FUSE_CASE("vanleer_positive__first_first", sloped(slope::positive, first_order)),
      FUSE_CASE("vanleer_positive__third_third", sloped(slope::positive, third_order)),
      FUSE_CASE("vanleer_harmonic__first_first", sloped(slope::harmonic, first_order)),
      FUSE_CASE("vanleer_harmonic__third_third", sloped(slope::harmonic, third_order)),
      FUSE_CASE("vanleer_extrema__first_first", sloped(slope::extrema, first_order)),
      FUSE_CASE("vanleer_extrema__third_third", sloped(slope::extrema, third_order)),
      FUSE_CASE("boris_book__first_first", zero_ends(boris_book(in.A_f, a, first_order))),
      FUSE_CASE("zalesak__first_first", zero_ends(zalesak(in.A_f, a, in.b_c, first_order))),
      FUSE_CASE("tvd_zero__first_first", limited(limiter::none_kept)),
      FUSE_CASE("tvd_half__first_first", limited(limiter::half_kept)),
      FUSE_CASE("tvd_one__first_first", limited(limiter::all_kept)),
      FUSE_CASE("tvd_minmod__first_first", limited(limiter::minmod)),
      FUSE_CASE("tvd_koren__first_first", limited(limiter::koren)),
      FUSE_CASE("tvd_superbee__first_first", limited(limiter::superbee)),
      FUSE_CASE("tvd_mc__first_first", limited(limiter::monotonized_central)));
}

void run_transports(Batch& batch, const Bounded& in) {
  const auto& a = in.a_c;
  const auto v = lazy(contravariant3(in.w_f));
  const auto M =
      lazy(to_faces(in.rho_c * jacobian(in.grid, centers), extrapolate) / jacobian(in.grid, faces));
  const auto T = [&](const auto& flux) { return -div_z(M * flux, zero_flux); };
  const auto F1 = lazy(upwind1(v, a));
  const auto F3 = [&] { return lazy(upwind3(v, a, third_order)); };
  const auto y = lazy(a / in.dt + T(F1) / in.rho_c);
  batch.run(FUSE_CASE("transport_central", T(v * to_faces(a))), FUSE_CASE("transport_upwind1", T(F1)),
            FUSE_CASE("transport_upwind3", T(F3())),
            FUSE_CASE("transport_vanleer", T(van_leer(v, a, in.dt, slope::extrema, first_order))),
            FUSE_CASE("transport_boris_book", T(F1 + boris_book(F3() - F1, y, first_order))),
            FUSE_CASE("transport_zalesak", T(F1 + zalesak(F3() - F1, a / in.dt, y, first_order))));
}

Outcomes fluxes(const Sample& sample, const Device& device) {
  const Bounded in(sample, device);
  Batch batch;
  run_fluxes(batch, in);
  run_transports(batch, in);
  return batch.outcomes();
}

Outcomes sweeps(const Sample& sample, const Device& device) {
  const Bounded in(sample, device);
  const auto& c = in.a_c;
  const auto& f = in.a_f;
  const Fading g;
  Batch batch;
  batch.run(FUSE_CASE("integral_definite", integrate_z(c)),
            FUSE_CASE("integral_definite_from", integrate_z(c, in.low)),
            FUSE_CASE("integral_indefinite", integrate_z(upward, c)),
            FUSE_CASE("integral_indefinite_down", integrate_z(downward, c)),
            FUSE_CASE("integral_indefinite_from", integrate_z(upward, c, in.low)),
            FUSE_CASE("integral_indefinite_from_down", integrate_z(downward, c, in.high)),
            FUSE_CASE("reduce_max", fold(upward, Highest{}, c)), FUSE_CASE("reduce_c", fold(upward, g, c)),
            FUSE_CASE("reduce_c_down", fold(downward, g, c)),
            FUSE_CASE("reduce_f_from_squared", square(fold(upward, g, f, in.low))),
            FUSE_CASE("reduce_f_from_squared_down", square(fold(downward, g, f, in.high))),
            FUSE_CASE("accumulate_c2c", scan(centers, upward, g, c)),
            FUSE_CASE("accumulate_c2c_down", scan(centers, downward, g, c)),
            FUSE_CASE("accumulate_c2c_from", scan(centers, upward, g, c, in.low)),
            FUSE_CASE("accumulate_c2c_from_down", scan(centers, downward, g, c, in.high)),
            FUSE_CASE("accumulate_f2f", scan(faces, upward, g, f)),
            FUSE_CASE("accumulate_f2f_down", scan(faces, downward, g, f)),
            FUSE_CASE("accumulate_f2f_from", scan(faces, upward, g, f, in.low)),
            FUSE_CASE("accumulate_f2f_from_down", scan(faces, downward, g, f, in.high)),
            FUSE_CASE("accumulate_c2f_from", scan(faces, upward, g, c, in.low)),
            FUSE_CASE("accumulate_c2f_from_down", scan(faces, downward, g, c, in.high)),
            FUSE_CASE("accumulate_f2c", scan(centers, upward, g, f)),
            FUSE_CASE("accumulate_f2c_down", scan(centers, downward, g, f)),
            FUSE_CASE("accumulate_f2c_from_squared", square(scan(centers, upward, g, f, in.low))),
            FUSE_CASE("accumulate_f2c_from_squared_down", square(scan(centers, downward, g, f, in.high))),
            FUSE_CASE("stencils_around_a_sweep", grad_z(scan(faces, downward, g, div_z(in.w_f), at_top(c))) *
                                                     fold(upward, Highest{}, c)));
  return batch.outcomes();
}

FUSE_DEVICE_SUITE(Fluxes);

TEST_P(Fluxes, MatchTheReference) {
  for (const char* name : {"vertical_operators", "vertical_operators_limiters"}) {
    SCOPED_TRACE(name);
    const ReferenceFile file(name);
    fused_and_unfused([&] { expect_records(fluxes(file_sample(file), device), file, {Family::fluxes}); });
    expect_limiter_records(fluxes(on_equal_cells(file), device), file);
  }
}

TEST_P(Fluxes, MatchPlainLoopsOnAnyNumberOfLevels) {
  for (const int levels : level_counts) {
    const Sample sample = random_sample(levels, false);
    fused_and_unfused([&] {
      const Outcomes outcomes = fluxes(sample, device);
      expect_whole_family(outcomes, Family::fluxes);
      expect_plain_loops(outcomes, sample, 1e-13);
    });
  }
}

FUSE_DEVICE_SUITE(Sweeps);

TEST_P(Sweeps, MatchTheReference) {
  const ReferenceFile file("vertical_operators");
  fused_and_unfused([&] { expect_records(sweeps(file_sample(file), device), file, {Family::sweeps}); });
}

TEST_P(Sweeps, MatchPlainLoopsOnAnyNumberOfLevels) {
  for (const int levels : level_counts) {
    const Sample sample = random_sample(levels, false);
    fused_and_unfused([&] {
      const Outcomes outcomes = sweeps(sample, device);
      expect_whole_family(outcomes, Family::sweeps);
      expect_plain_loops(outcomes, sample, 1e-13);
    });
  }
}

Outcomes in_float(const Sample& sample, const Device& device) {
  const Inputs<Grid<float, Terrain>> in(sample, device);
  const auto& a = in.a_c;
  const auto& w = in.w_f;
  const auto low = bottom(set_value(in.low));
  const auto high = top(set_value(in.high));
  Batch batch;
  batch.run(FUSE_CASE("winterp_c2f__value_extrapolate", to_faces(a, weight(in.q_c), low, top(extrapolate))),
            FUSE_CASE("nested_diffusion", div_z(in.q_f * grad_z(a, low, top(set_gradient(in.high))))),
            FUSE_CASE("advect_c2c__value_value", advection(w, a, low, high)),
            FUSE_CASE("own_stencil", set_boundary(smooth(a, in.q_c, in.dt), low, high)),
            FUSE_CASE("upwind3__third_third", zero_ends(upwind3(w, a, third_order))),
            FUSE_CASE("vanleer_harmonic__first_first",
                      zero_ends(van_leer(w, a, in.dt, slope::harmonic, first_order))),
            FUSE_CASE("zalesak__first_first", zero_ends(zalesak(in.A_f, a, in.b_c, first_order))),
            FUSE_CASE("tvd_koren__first_first", zero_ends(tvd(in.A_f, a, w, limiter::koren, first_order))),
            FUSE_CASE("integral_indefinite_from_down", integrate_z(downward, a, in.high)),
            FUSE_CASE("accumulate_f2c", scan(centers, upward, Fading{}, in.a_f)));
  return batch.outcomes();
}

FUSE_DEVICE_SUITE(Float);

TEST_P(Float, MatchesPlainLoopsInDouble) {
  for (const int levels : level_counts) {
    const Sample sample = random_sample(levels, false);
    fused_and_unfused([&] { expect_plain_loops(in_float(sample, device), sample, 5e-6); });
  }
}

}  // namespace
}  // namespace fuse::testing
