// Monin-Obukhov similarity at one point: the exchange with the ground, and the turbulence above it.
#pragma once

#include <fuse/fuse.hpp>

namespace single_column {

inline constexpr double von_karman = 0.4;
/// In stable air, the scaled gradients of wind and of heat are 1 + beta z/L, with the slopes of GABLS1.
inline constexpr double beta_m = 4.8, beta_h = 7.8;
/// In a neutral surface layer, the friction velocity is c_m times the root of the turbulent energy.
inline constexpr double c_m = 0.5164;
/// The mixing length far from the ground in neutral air, in metres.
inline constexpr double free_length = 150;

/// The ratio of the two scaled gradients at a Richardson number of at least 0.
template <class Real>
FUSE_HD Real prandtl_number(Real Ri) {
  return Real(0.5) + fuse::sqrt(Real(0.25) + Real(beta_h - beta_m) * Ri);
}

/// The flux of a quantity from the ground is its excess there times one of these velocities.
template <class Real>
struct Exchange {
  Real momentum, heat;
};

/// `Ri` is the bulk Richardson number between the ground and the height of the `wind`, and `roughness` is the
/// roughness length divided by that height.
struct SurfaceLayer {
  template <class Real>
  FUSE_HD Exchange<Real> operator()(Real Ri, Real wind, Real roughness) const {
    // Fm and Fh are the integrals of the scaled gradients over the logarithm of the height. In unstable air
    // they depend on z/L = Ri Fm^2/Fh, which a few substitutions find.
    const Real neutral = -fuse::log(roughness);
    Real Fm = neutral, Fh = neutral;
    FUSE_UNROLL
    for (int pass = 0; pass < 4; ++pass) {
      const Real zeta = fuse::min(Ri, 0) * Fm * Fm / Fh;
      const Real y = fuse::sqrt(1 - 16 * zeta), y0 = fuse::sqrt(1 - 16 * zeta * roughness);
      const Real x = fuse::sqrt(y), x0 = fuse::sqrt(y0);
      const Real heat = fuse::log((1 + y) / (1 + y0));
      Fm = neutral - heat - 2 * fuse::log((1 + x) / (1 + x0)) + 2 * fuse::atan((x - x0) / (1 + x * x0));
      Fh = neutral - 2 * heat;
    }
    // Stable air has a closed form, in which all exchange ends near Ri = beta_h/beta_m^2.
    const Real stable = fuse::max(Ri, 0) * (1 - roughness), Pr = prandtl_number(stable);
    const Real drag =
        fuse::square(Real(von_karman) * fuse::max(1 - Real(beta_m) * stable / Pr, 0)) * wind / Fm;
    return {drag / Fm, drag / (Fh * Pr)};
  }
};

/// The diffusivities of momentum and heat, and the budget of the turbulent energy e: de/dt = gain - loss e.
template <class Real>
struct Eddies {
  Real Km, Kh, gain, loss;
};

/// `S2` and `N2` are the squares of the shear and of the buoyancy frequency, at the height `z`.
struct Closure {
  template <class Real>
  FUSE_HD Eddies<Real> operator()(Real e, Real S2, Real N2, Real z) const {
    // The length l solves 1/l = 1/neutral + beta_m/(von_karman L), with the Obukhov length L of the local
    // fluxes. The small shear keeps the Richardson number finite in still air.
    const Real stable = fuse::max(N2, 0), Pr = prandtl_number(stable / (S2 + Real(1e-10)));
    const Real velocity = Real(c_m) * fuse::sqrt(e), per_product = 1 / (Pr * e);
    const Real half = Real(0.5 / von_karman) / z + Real(0.5 / free_length);
    const Real per_length =
        half + fuse::sqrt(half * half + Real(beta_m / (c_m * c_m)) * stable * per_product);
    const Real Km = velocity / per_length, Kh = Km * e * per_product;
    return {Km, Kh, Km * S2 + Kh * (stable - N2),
            Real(c_m * c_m) * velocity * per_length + Km * per_product * stable};
  }
};

}  // namespace single_column
