// The two-stream scheme, written by hand for the CPU. Every sweep is a vector loop over a group of spectral
// points. The fluxes are tiny beside the optics, so they are written with ordinary stores.
#pragma once

#include <concepts>
#include <cstddef>
#include <fuse/values/math.hpp>

#include "../harness/prefetch.hpp"
#include "hand_written_formulas.hpp"

namespace bench::hand_written::two_stream {

/// Each lane's part of the fluxes, summed over the groups so far.
template <std::floating_point Real>
struct LaneSums {
  alignas(64) Real up[faces][lanes], down[faces][lanes], direct[faces][lanes];
};

/// Adds to `sums` the fluxes of the group of spectral points that starts at `first`.
template <std::floating_point Real>
void add_group(const Arrays<Real>& a, std::size_t column, int first, LaneSums<Real>& sums) {
  using Row = Real[lanes];
  const auto rows = [&](const Real* values) {
    return reinterpret_cast<const Row*>(values + optics_index(column, first, 0));
  };
  const Row *tau = rows(a.tau), *ssa = rows(a.ssa), *g = rows(a.g);
  const std::size_t at_surface = column * points + first;
  const Real mu = a.mu0[column];
  alignas(64) Row t[layers], beam[faces], albedo[faces], source[faces], gain[layers], offset[layers];

  for (int j = 0; j < lanes; ++j) beam[layers][j] = mu * a.flux[at_surface + j];
  for (int k = layers - 1; k >= 0; --k) {
    for (int j = 0; j < lanes; ++j) {
      t[k][j] = fuse::exp(-tau[k][j] / mu);
      beam[k][j] = t[k][j] * beam[k + 1][j];
    }
  }

  for (int j = 0; j < lanes; ++j) {
    albedo[0][j] = a.albedo_diffuse[at_surface + j];
    source[0][j] = a.albedo_direct[at_surface + j] * beam[0][j];
  }
  // The next group's optics follow this group's in memory. They are prefetched during the sweep that has the
  // most arithmetic.
  const bool last = column + 1 == static_cast<std::size_t>(a.columns) && first + lanes == points;
  const int ahead = last ? 0 : layers;
  for (int k = 0; k < layers; ++k) {
    prefetch<lanes>(tau[ahead + k]);
    prefetch<lanes>(ssa[ahead + k]);
    prefetch<lanes>(g[ahead + k]);
    for (int j = 0; j < lanes; ++j) {
      const AddedLayer<Real> layer = add_layer<Real>({albedo[k][j], source[k][j]}, tau[k][j], ssa[k][j],
                                                     g[k][j], mu, t[k][j], beam[k + 1][j]);
      albedo[k + 1][j] = layer.top.albedo;
      source[k + 1][j] = layer.top.source;
      gain[k][j] = layer.gain;
      offset[k][j] = layer.offset;
    }
  }

  Row diffuse = {};
  for (int k = layers; k >= 0; --k) {
    if (k < layers) {
#pragma omp simd
      for (int j = 0; j < lanes; ++j) diffuse[j] = gain[k][j] * diffuse[j] + offset[k][j];
    }
#pragma omp simd
    for (int j = 0; j < lanes; ++j) {
      sums.up[k][j] += albedo[k][j] * diffuse[j] + source[k][j];
      sums.down[k][j] += diffuse[j] + beam[k][j];
      sums.direct[k][j] += beam[k][j];
    }
  }
}

template <std::floating_point Real>
Real sum_of(const Real (&row)[lanes]) {
  Real sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int j = 0; j < lanes; ++j) sum += row[j];
  return sum;
}

template <std::floating_point Real>
void run_on_cpu(const Arrays<Real>& a) {
#pragma omp parallel for schedule(static)
  for (int column = 0; column < a.columns; ++column) {
    LaneSums<Real> sums{};
    if (a.mu0[column] > 0) {
      for (int first = 0; first < points; first += lanes) add_group(a, column, first, sums);
    }
    const std::size_t start = static_cast<std::size_t>(column) * faces;
    for (int k = 0; k < faces; ++k) {
      a.up[start + k] = sum_of(sums.up[k]);
      a.down[start + k] = sum_of(sums.down[k]);
      a.direct[start + k] = sum_of(sums.direct[k]);
    }
  }
}

}  // namespace bench::hand_written::two_stream
