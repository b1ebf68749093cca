// Shortwave radiation by two streams and the adding method, with the coefficients of Zdunkowski et al. (1980)
// and the layer solution of Meador and Weaver (1980).
#pragma once

#include <fuse/fuse.hpp>

#include "atmosphere/two_stream_layer.hpp"

namespace atmosphere {

/// Optical depth, single-scattering albedo and asymmetry, for each layer and spectral point.
template <class Depth, class Albedo, class Asymmetry>
struct Optics {
  Depth tau;
  Albedo ssa;
  Asymmetry g;
};

/// `mu0` is the cosine of the sun's zenith angle. The other members have a value for each spectral point: the
/// flux across the beam, and the ground's albedos for direct and for diffuse light.
template <class Cosine, class Flux, class Direct, class Diffuse>
struct Sunlight {
  Cosine mu0;
  Flux flux;
  Direct albedo_direct;
  Diffuse albedo_diffuse;
};

/// The fluxes on faces, summed over the spectrum. `down` includes the direct beam.
template <class Up, class Down, class Direct>
struct Fluxes {
  Up up;
  Down down;
  Direct direct;
};

// clang-format off
/// The statement that computes the `fluxes`. Columns in which the sun is down get zeros, and cost next to
/// nothing.
template <fuse::State Result, fuse::State Medium, fuse::State Sun>
auto two_stream(const Result& fluxes, const Medium& optics, const Sun& sun) {
  using namespace fuse;
  auto [R, T, t, u, d] = members(lazy(pointwise(SolveLayer{})(optics.tau, optics.ssa, optics.g, sun.mu0), "layer"));

  // B is the direct beam, and D the diffuse light that goes down.
  auto B      = scan(faces, downward, Descend{}, t, sun.mu0 * sun.flux);
  auto ground = make_record<Below>(sun.albedo_diffuse, sun.albedo_direct * at_bottom(B), 0, 0);
  auto [a, s, share, source] = members(scan(faces, upward, AddLayer{}, zip(R, T, u, d, from_above(B)), ground));
  auto D      = scan(faces, downward, Descend{}, zip(from_above(share), from_above(source)), 0);

  auto day = sun.mu0 > 0;
  return together(when(day, into(fluxes) = Fluxes{.up = axis_sum(a * D + s), .down = axis_sum(D + B), .direct = axis_sum(B)}),
                  when(!day, into(fluxes) = zero));
}
// clang-format on

}  // namespace atmosphere
