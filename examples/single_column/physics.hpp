// The physics of the single-column model. Each scheme takes the air and gives it back after the time step, as
// expressions, so that all three run in one kernel. docs/single_column.md has the equations.
#pragma once

#include <array>
#include <functional>
#include <fuse/fuse.hpp>
#include <tuple>

#include "single_column/clouds.hpp"
#include "single_column/model.hpp"
#include "single_column/plumes.hpp"
#include "single_column/similarity.hpp"

namespace single_column {

using namespace fuse;

// clang-format off
auto virtual_temperature(const State auto& air) { return air.T * (1 + lightness * air.qv - air.ql - air.qi - air.qr - air.qs); }

/// The model's grid, with its hybrid pressures and its hydrostatic heights above the ground.
template <Precision Real>
auto hydrostatic_grid(const Model<Real>& model) {
  return with_hydrostatic_heights(on_grid(with_pressure(model.A + model.B * model.ps), Rd / g * virtual_temperature(model.air)), 0);
}

/// What the schemes share, which keeps its values from the start of the step. `Cm` and `Ch` are the velocities of exchange with
/// the ground, `Ts` and `qs` are its temperature and humidity, and `B` is its flux of buoyancy.
template <class Height, class Mass, class Density, class Drag, class Heat, class Warmth, class Humidity, class Speed, class Flux>
struct Setting { Height z; Mass mass; Density rho; Drag Cm; Heat Ch; Warmth Ts; Humidity qs; Speed ustar; Flux B; };

template <Precision Real, State Start>
auto setting_of(const Model<Real>& model, const Start& air) {
  const auto [ps, Ts, z0, wetness] = on_grid(air.T.grid(), std::array{model.ps, model.Ts, model.z0, model.wetness});
  auto z    = lazy(height(ps.grid(), centers), "z");
  auto mass = pressure_thickness(z.grid(), centers) * (1 / g);
  auto qs   = lazy(at_bottom(air.qv + wetness * (member(pointwise(Saturate{})(Ts, ps), &Saturation<Real>::q) - air.qv)), "qs");
  auto b    = lazy(at_bottom(g * ((Ts - air.T - g / cp * z) / air.T + lightness * (qs - air.qv))), "buoyancy");
  // Gusts of 0.1 m/s keep up some exchange in a calm.
  auto U    = lazy(at_bottom(sqrt(square(air.u) + square(air.v) + 0.01)), "wind");
  auto [Cm, Ch] = members(lazy(at_bottom(pointwise(SurfaceLayer{})(-b * z / square(U), U, z0 / z)), "exchange"));
  return Setting{z, mass, lazy(mass / thickness(z.grid(), centers), "rho"), Cm, Ch, Ts, qs, lazy(sqrt(Cm * U), "ustar"), Ch * b};
}

/// What rises through a face, beyond what the sinking air takes back down.
template <class Mass, class Energy, class Water> struct Carried { Mass mass; Energy energy; Water water; };

/// Four plumes carry static energy and vapour up, and the air around them sinks to make room. Each starts faster and warmer than
/// the one before it, and entrains half as fast. Over ground that cools the air, they have no mass.
auto convect(const State auto& air, const State auto& at, double dt) {
  auto s          = lazy(cp * air.T + g * at.z, "s");
  auto saturation = lazy(pointwise(Saturate{})(air.T, pressure(s.grid(), centers)), "saturation");
  // In free convection, sigma^3 / B is 130 m at the top of a surface layer of 50 m.
  auto sigma      = lazy(cbrt(130 * max(at.B, 0)), "sigma");
  const auto plume = [&](int j) {
    auto w     = (1.3 + 0.3 * j) * sigma;
    auto start = at_bottom(make_record<Plume>(s + cp / g / 130 * air.T * w * sigma, air.qv, w * w, plume_area * at.rho * w));
    auto cell  = zip(4e-3 / (1 << j), s, air.qv, saturation, at.rho, thickness(s.grid(), centers));
    auto [s_up, q_up, w2, M] = members(scan(faces, upward, Rise{}, cell, start));
    return Carried{M, M * (s_up - from_above(s)), M * (q_up - from_above(air.qv))};
  };
  const auto add = [](const auto& a, const auto& b) { return map_state(a, b, std::plus{}); };
  auto [M, energy, water] = add(add(plume(0), plume(1)), add(plume(2), plume(3)));

  // The step is explicit, so the plumes are weakened if they would take more air from a cell than it has.
  auto weight = lazy(lazy(dt / max(column_max(2 * dt * to_centers(M) / at.mass), 1), "duration") / at.mass, "weight");
  auto after  = [&](const auto& x, const auto& flux) { return lazy(x - weight * component<3>(grad_z(flux, set_value(0)))); };
  return Air{after(air.T, energy * (1 / cp)), air.u, air.v, air.e, after(air.qv, water), air.ql, air.qi, air.qr, air.qs};
}

template <class Energy, class Vapour, class Liquid, class Ice> struct Scalars { Energy s; Vapour qv; Liquid ql; Ice qi; };

/// Gives the air after turbulent mixing, the eddy viscosity, and the energy and water from the ground.
auto mix(const State auto& air, const State auto& at, double dt) {
  auto per_dz = lazy(1 / thickness(at.z.grid(), faces), "per_dz");
  auto d_dz   = [&](const auto& x) { return component<3>(grad_z(x)) * per_dz; };
  auto Tv     = lazy(virtual_temperature(air), "Tv");
  // Turbulence cannot grow from nothing, so the closure gets a little more energy than there is.
  auto eddies = pointwise(Closure{})(to_faces(air.e) + 1e-6, square(d_dz(air.u)) + square(d_dz(air.v)),
                                     g * (d_dz(Tv) + g / cp) / to_faces(Tv), height(at.z.grid(), faces));
  auto [Km, Kh, gain, loss] = members(lazy(set_boundary(eddies, set_value(zero)), "eddies"));

  // The lowest cell lies in the surface layer, whose turbulent energy follows from the friction velocity.
  auto e = set_boundary((air.e + dt * to_centers(gain)) / (1 + dt * to_centers(loss)), bottom(set_value(square(at.ustar / c_m))));

  auto rho_f  = lazy(to_faces(at.rho, extrapolate), "rho_f");
  auto [u, v] = diffuse_z(std::array{air.u, air.v}, rho_f * Km, dt, with_density(at.rho), bottom(set_exchange(at.rho * at.Cm, 0)));
  auto ground = bottom(set_exchange(at.rho * at.Ch, Scalars{cp * at.Ts, at.qs, 0, 0}));
  auto before = Scalars{cp * air.T + g * at.z, air.qv, air.ql, air.qi};
  auto [mixed, in, out] = diffuse_z_with_budget(before, rho_f * Kh, dt, with_density(at.rho), ground);

  // The kinetic energy that a cell loses stays there as heat.
  auto T = lazy((mixed.s - g * at.z + 0.5 * ((air.u - u) * (air.u + u) + (air.v - v) * (air.v + v))) * (1 / cp), "T");
  return std::tuple{Air{T, u, v, diffuse_z(e, rho_f * Km, dt, with_density(at.rho)), mixed.qv, mixed.ql, mixed.qi, air.qr, air.qs},
                    Km, in.s + Lv * in.qv - Lf * in.qi, in.qv + in.ql + in.qi};
}

/// Gives the air after the cloud scheme, and the rain and the snow that reached the ground.
auto precipitate(const State auto& air, const State auto& at, double dt) {
  const auto& [T, u, v, e, qv, ql, qi, qr, qs] = air;
  auto cell = zip(T, qv, ql, qi, qr, qs, pressure(T.grid(), centers), at.mass, thickness(T.grid(), centers), dt);
  auto settled = scan(centers, downward, Precipitate{}, cell, Settled<NumberOf<decltype(air.T)>>{});
  auto [T_new, q, ice_out, rain_out, snow_out] = members(settled);
  return std::tuple{Air{T_new, u, v, e, q[vapour], q[liquid], q[ice], q[rain], q[snow]},
                    at_bottom(rain_out), at_bottom(ice_out + snow_out)};
}

/// The statement that takes one time step of all the physics.
template <Precision Real>
auto physics(const Model<Real>& model, double dt) {
  const auto air = on_grid(hydrostatic_grid(model), model.air);
  const auto at  = setting_of(model, air);
  const auto [mixed, Km, heating, evaporation] = mix(convect(air, at, dt), at, dt);
  const auto [settled, rainfall, snowfall]     = precipitate(mixed, at, dt);
  // fuse computes a value when a statement first needs it, so the budget comes before the clouds, while its inputs are at hand.
  return together(require(model.z0 > 0 && on_grid(model.grid, at_bottom(at.z)) > model.z0,
                          "the roughness length must lie between 0 and the height of the lowest level"),
                  into(model.Km) = Km, into(model.ustar) = at.ustar, into(model.heating) = heating, into(model.evaporation) = evaporation,
                  into(model.air) = settled, into(model.rainfall) = rainfall, into(model.snowfall) = snowfall);
}
// clang-format on

}  // namespace single_column
