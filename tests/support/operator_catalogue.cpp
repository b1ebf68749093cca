// Host only
#include "support/operator_catalogue.hpp"

#include <functional>
#include <utility>

#include "support/plain_operators.hpp"

namespace fuse::testing {
namespace {

using plain::By;
using plain::End;

struct Needs {
  const char* refuser = "";
  int levels = 1;
  int periodic_levels = 1;
};

class Catalogue : plain::Operators {
 public:
  Catalogue(const PlainColumn& column, bool climacore_limiters) : Operators(column, climacore_limiters) {
    interpolations();
    derivatives();
    biased_and_advective();
    nested();
    family_ = Family::boundary_values;
    boundary_values();
    family_ = Family::fluxes;
    fluxes();
    transports();
    family_ = Family::sweeps;
    sweeps(true, "");
    sweeps(false, "_down");
  }

  std::map<std::string, Expectation> cases;

 private:
  void add(const std::string& name, const Line& values) {
    add(name, {}, [&] { return values; });
  }

  void add(const std::string& name, Needs needs, const std::function<Line()>& loop) {
    const bool enough = cells >= (periodic ? needs.periodic_levels : needs.levels);
    cases[periodic ? name.substr(0, name.find("__")) : name] = {
        family_, needs.refuser, needs.levels, needs.periodic_levels, enough ? loop() : Line()};
  }

  void interpolations() {
    for (const auto& [name, q] :
         {std::pair{std::string("interp_c2f__"), Line(1.0, cells)}, {"winterp_c2f__", q_c}}) {
      add(name + "value_value", to_faces(q, a_c, low_, high_));
      add(name + "gradient_gradient", to_faces(q, a_c, low_gradient_, high_gradient_));
      add(name + "covgradient_covgradient",
          to_faces(q, a_c, {By::gradient, bc_bottom}, {By::gradient, bc_top}));
      add(name + "extrapolate_extrapolate", to_faces(q, a_c, inward_, inward_));
      add(name + "value_extrapolate", to_faces(q, a_c, low_, inward_));
      add(name + "extrapolate_gradient", to_faces(q, a_c, inward_, high_gradient_));
    }
    add("interp_f2c", to_centers(a_f));
    add("winterp_f2c", to_centers(q_f, a_f));
    add("set_boundary__value_value", set(a_f, low_, high_));
    add("set_boundary__value_none", set(a_f, low_, {}));
    add("set_boundary__extrapolate_extrapolate", {"set_boundary", 2},
        [&] { return copy_inward(a_f, inward_, inward_); });
  }

  void derivatives() {
    add("grad_c2f__value_value", grad_c2f(a_c, low_, high_));
    add("grad_c2f__gradient_gradient", grad_c2f(a_c, low_gradient_, high_gradient_));
    add("grad_c2f__covgradient_covgradient",
        grad_c2f(a_c, {By::gradient, bc_bottom}, {By::gradient, bc_top}));
    add("grad_c2f__value_gradient", grad_c2f(a_c, low_, high_gradient_));
    add("grad_f2c", grad_f2c(a_f));
    add("grad_f2c__value_value", grad_f2c(a_f, low_, high_));
    add("grad_f2c__extrapolate_extrapolate", {"grad_z", 3}, [&] { return grad_f2c(a_f, inward_, inward_); });
    add("grad_f2c__none_value", grad_f2c(a_f, {}, high_));
    add("div_c2f__physvalue_physvalue", div_c2f(v_c_, low_flow_, high_flow_));
    add("div_c2f__convalue_convalue", div_c2f(v_c_, low_, high_));
    add("div_c2f__divergence_divergence", div_c2f(v_c_, low_result_, high_result_));
    add("div_c2f__divergence_physvalue", div_c2f(v_c_, low_result_, high_flow_));
    add("div_f2c", div_f2c(v_));
    add("div_f2c__physvalue_physvalue", div_f2c(v_, low_flow_, high_flow_));
    add("div_f2c__convalue_convalue", div_f2c(v_, low_, high_));
    add("div_f2c__divergence_divergence", {"div_z", 2},
        [&] { return div_f2c(v_, low_result_, high_result_); });
    add("div_f2c__extrapolate_extrapolate", {"div_z", 3}, [&] { return div_f2c(v_, inward_, inward_); });
    add("div_f2c__physvalue_extrapolate", {"div_z", 2}, [&] { return div_f2c(v_, low_flow_, inward_); });
    add("div_f2c__none_physvalue", div_f2c(v_, {}, high_flow_));
    add("div_f2c_of_cov", div_f2c(g33_f * w_f));
    add("div_f2c_of_con", div_f2c(w_f));
    add("curl_c2f__vecvalue_vecvalue", curl(By::value));
    add("curl_c2f__curl_curl", curl(By::result));
  }

  void biased_and_advective() {
    const End nought{By::value};
    add("left1_c2f__value_none", set(shifted(faces, a_c, -1), low_, {}));
    add("right1_c2f__none_value", set(shifted(faces, a_c, 0), {}, high_));
    add("left1_f2c", shifted(cells, a_f, 0));
    add("left1_f2c__value_none", set(shifted(cells, a_f, 0), low_, {}));
    add("right1_f2c", shifted(cells, a_f, 1));
    add("right1_f2c__none_value", set(shifted(cells, a_f, 1), {}, high_));
    add("left3_c2f", {"from_below3", 2, 2}, [&] {
      return zero_ends(set(each(faces, [&](int k) { return L3(a_c, k); }), nought, {}, By::value, 1));
    });
    add("right3_c2f", {"from_above3", 2}, [&] {
      return zero_ends(set(each(faces, [&](int k) { return R3(a_c, k); }), {}, nought, By::value, 1));
    });
    add("left3_f2c__value_none", set(each(cells, [&](int k) { return L3(a_f, k + 1); }), low_, {}));
    add("right3_f2c__none_value", {"from_above3", 1, 2},
        [&] { return set(each(cells, [&](int k) { return R3(a_f, k + 1); }), {}, high_); });
    add("advect_c2c__value_value", advect_c2c(v_, a_c, low_, high_));
    add("advect_c2c__extrapolate_extrapolate", {"advection", 2},
        [&] { return advect_c2c(v_, a_c, inward_, inward_); });
    add("advect_c2c__value_extrapolate", advect_c2c(v_, a_c, low_, inward_));
    add("advect_f2f", zero_ends(advect_f2f(v_, a_f)));
    add("fluxcorr_c2c__extrapolate_extrapolate", flux_correction(v_, a_c, 1));
    add("fluxcorr_f2f__extrapolate_extrapolate", flux_correction(v_c_, a_f, 0));
  }

  void nested() {
    const auto gradient = [&](const Line& x) -> Line { return g33_f * grad_c2f(x, low_, high_gradient_); };
    add("nested_diffusion", div_f2c(q_f * gradient(a_c)));
    add("nested_biharmonic", div_f2c(gradient(div_f2c(gradient(a_c)))));
    add("nested_smooth", to_centers(to_faces(to_centers(to_faces(a_c * b_c)) + a_c)));
    add("nested_face_laplacian", div_c2f(rho_c * g33_c * grad_f2c(a_f), low_result_, high_flow_));
    add("nested_flux_form", {"div_z", 2}, [&] {
      return div_f2c(to_faces(J_c, rho_c, low_, inward_) * to_faces(a_c) * v_, low_flow_, inward_);
    });
    add("own_stencil", {"stencil", 2}, [&] {
      const Line smooth = each(cells, [&](int k) {
        return a_c[k] + dt * q_c[k] * (at(a_c, k - 1) - 2 * a_c[k] + at(a_c, k + 1));
      });
      return set(smooth, low_, high_);
    });
  }

  // An expression with levels is read at its own end, and a column's total is a surface value.
  void boundary_values() {
    const double lowest = 2 * b_c[0] + bc_bottom;
    const double total = (b_c * dz_c).sum();
    const End low{By::value, lowest};
    const End high{By::value, total};
    add("interp_c2f_to_expressions", to_faces(a_c, low, {By::gradient, total * dz_top_}));
    add("grad_c2f_to_expressions", grad_c2f(a_c, {By::gradient, lowest * dz_f[0]}, high));
    add("grad_f2c_to_levels", grad_f2c(a_f, {By::value, q_f[0]}, {By::value, q_f[faces - 1]}));
    add("div_c2f_to_vectors", div_c2f(v_c_, {By::value, v_[0]}, {By::value, v_[faces - 1]}));
    add("div_f2c_to_expressions", div_f2c(v_, {By::value, lowest / dz_f[0]}, {By::result, total}));
    add("advect_c2c_to_expressions", advect_c2c(v_, a_c, low, high));
    add("upwind1_to_expressions", upwind1(v_, a_c, low, high));
    add("interp_c2f_to_integers", to_faces(a_c, {By::value, 2}, {By::gradient, -3 * dz_top_}));
    add("diffusion_to_zeros", div_f2c(g33_f * grad_c2f(a_c, {By::gradient}, {}), {}, {By::value}));
  }

  void fluxes() {
    const auto limited = [&](const std::string& name, plain::Limiter limiter) {
      add("tvd_" + name + "__first_first", {"tvd", 3, 2}, [&] { return tvd(A_f, a_c, v_, limiter); });
    };
    add("upwind1", zero_ends(upwind1(v_, a_c)));
    add("upwind1__value_value", upwind1(v_, a_c, low_, high_));
    add("upwind1__extrapolate_extrapolate", {"upwind1", 2},
        [&] { return upwind1(v_, a_c, inward_, inward_); });
    add("upwind1__extrapolate_value", upwind1(v_, a_c, inward_, high_));
    add("upwind3__third_first", {"upwind3", 3, 2}, [&] { return upwind3(v_, a_c, By::third, By::first); });
    for (const By by : {By::first, By::third}) {
      const std::string ends = by == By::first ? "__first_first" : "__third_third";
      const auto sloped = [&](const std::string& name, plain::Slope slope) {
        add(name + ends, {"van_leer", 3, 2}, [&] { return van_leer(v_, a_c, slope, by); });
      };
      add("upwind3" + ends, {"upwind3", 3, 2}, [&] { return upwind3(v_, a_c, by, by); });
      sloped("vanleer_mean", plain::mean_slope);
      sloped("vanleer_positive", as_climacore ? plain::climacore_positive_slope : plain::positive_slope);
      sloped("vanleer_harmonic", plain::harmonic_slope);
      sloped("vanleer_extrema", plain::extrema_slope);
    }
    add("boris_book__first_first", {"boris_book", 3, 2}, [&] { return boris_book(A_f, a_c); });
    add("zalesak__first_first", {"zalesak", 3, 2}, [&] { return zalesak(A_f, a_c, b_c); });
    limited("zero", [](double) { return 0.0; });
    limited("half", [](double) { return 0.5; });
    limited("one", [](double) { return 1.0; });
    limited("minmod", plain::minmod);
    limited("koren", plain::koren);
    limited("superbee", as_climacore ? plain::climacore_superbee : plain::superbee);
    limited("mc", plain::monotonized_central);
  }

  void transports() {
    const Line M = to_faces(rho_c * J_c) / J_f;
    const auto T = [&](const Line& flux) -> Line { return -div_f2c(zero_ends(M * flux)); };
    const Line F1 = upwind1(v_, a_c);
    const Line y = a_c / dt + T(F1) / rho_c;
    const auto F3 = [&] { return upwind3(v_, a_c, By::third, By::third); };
    const Needs wide{"upwind3", 3, 2};
    add("transport_central", T(v_ * to_faces(a_c)));
    add("transport_upwind1", T(F1));
    add("transport_upwind3", wide, [&] { return T(F3()); });
    add("transport_vanleer", {"van_leer", 3, 2},
        [&] { return T(van_leer(v_, a_c, plain::extrema_slope, By::first)); });
    add("transport_boris_book", wide, [&] { return T(F1 + boris_book(F3() - F1, y)); });
    add("transport_zalesak", wide, [&] { return T(F1 + zalesak(F3() - F1, a_c / dt, y)); });
  }

  void sweeps(bool up, const std::string& way) {
    const auto squared = [](const Line& x) -> Line { return x * x; };
    const double start = up ? bc_bottom : bc_top;
    add("integral_definite", sweep(1, true, a_c * dz_c, 0, 1));
    add("integral_definite_from", sweep(1, true, a_c * dz_c, bc_bottom, 1));
    add("reduce_max", Line(a_c.max(), 1));
    add("reduce_c" + way, sweep(1, up, a_c));
    add("reduce_f_from_squared" + way, squared(sweep(1, up, a_f, start)));
    add("accumulate_c2c" + way, sweep(cells, up, a_c));
    add("accumulate_c2c_from" + way, sweep(cells, up, a_c, start));
    add("accumulate_f2f" + way, sweep(faces, up, a_f));
    add("accumulate_f2f_from" + way, sweep(faces, up, a_f, start));
    if (periodic) return;
    add("integral_indefinite" + way, sweep(faces, up, a_c * dz_c, 0, 1));
    add("integral_indefinite_from" + way, sweep(faces, up, a_c * dz_c, start, 1));
    add("accumulate_c2f_from" + way, sweep(faces, up, a_c, start));
    add("accumulate_f2c" + way, sweep(cells, up, a_f));
    add("accumulate_f2c_from_squared" + way, squared(sweep(cells, up, a_f, start)));
    add("stencils_around_a_sweep", grad_f2c(sweep(faces, false, div_f2c(v_), a_c[cells - 1])) * a_c.max());
  }

  Family family_ = Family::stencils;
  const Line v_ = w_f / dz_f;
  const Line v_c_ = w_c / dz_c;
  const double dz_top_ = dz_f[faces - 1];
  const End inward_{By::extrapolate};
  const End low_{By::value, bc_bottom}, high_{By::value, bc_top};
  const End low_result_{By::result, bc_bottom}, high_result_{By::result, bc_top};
  // The boundary data as physical components.
  const End low_gradient_{By::gradient, dz_f[0] * bc_bottom}, high_gradient_{By::gradient, dz_top_* bc_top};
  const End low_flow_{By::value, bc_bottom / dz_f[0]}, high_flow_{By::value, bc_top / dz_top_};
};

}  // namespace

std::map<std::string, Expectation> expectations(const PlainColumn& column) {
  return Catalogue(column, false).cases;
}

std::map<std::string, Expectation> climacore_expectations(const PlainColumn& column) {
  return Catalogue(column, true).cases;
}

}  // namespace fuse::testing
