// A sample's columns as a grid and fields.
#pragma once

#include <fuse/fuse.hpp>
#include <type_traits>
#include <vector>

#include "support/plain_column.hpp"

namespace fuse::testing {

template <AnyGrid G>
G grid_for(const Sample& sample, const Device& device) {
  std::vector<Site> sites;
  std::vector<Ground> ground;
  for (const PlainColumn& column : sample.columns) {
    sites.push_back(column.site);
    ground.push_back(column.ground);
  }
  if constexpr (std::is_same_v<typename G::Geometry, Terrain>) {
    return G(Columns(sites), Levels(sample.edges), ground, device);
  } else {
    return G(Columns(sites), Levels(sample.edges), device);
  }
}

/// The boundary data are surface fields at the bottom and numbers at the top, so that each case tests both.
template <AnyGrid G>
class Inputs {
  const Sample& sample_;

  template <LevelLocation L>
  [[nodiscard]] Field<G, L> field(L location, Line PlainColumn::* line) const {
    return make_field(grid, location).fill([&](const Position& at) {
      return (sample_.columns[at.column].*line)[at.level];
    });
  }

  [[nodiscard]] Field<G, Surface> field(double PlainColumn::* value) const {
    return make_field(grid, surface).fill([&](const Position& at) {
      return sample_.columns[at.column].*value;
    });
  }

  template <template <class> class V, LevelLocation L>
  [[nodiscard]] auto vertical(L location, Line PlainColumn::* line) const {
    return make_field<V>(grid, location).fill([&](const Position& at) {
      return V<double>{(sample_.columns[at.column].*line)[at.level]};
    });
  }

 public:
  using Real = typename G::Real;

  Inputs(const Sample& sample, const Device& device) : sample_(sample), grid(grid_for<G>(sample, device)) {
    u_c.fill([&](const Position& at) {
      const PlainColumn& column = sample.columns[at.column];
      return Covariant12<double>{column.u1_c[at.level], column.u2_c[at.level]};
    });
  }

  G grid;
  Field<G, Centers> a_c = field(centers, &PlainColumn::a_c);
  Field<G, Centers> b_c = field(centers, &PlainColumn::b_c);
  Field<G, Centers> q_c = field(centers, &PlainColumn::q_c);
  Field<G, Centers> rho_c = field(centers, &PlainColumn::rho_c);
  Field<G, Faces> a_f = field(faces, &PlainColumn::a_f);
  Field<G, Faces> q_f = field(faces, &PlainColumn::q_f);
  Field<G, Centers, Covariant12<Real>> u_c = make_field<Covariant12>(grid, centers);
  Field<G, Centers, Physical3<Real>> w_c = vertical<Physical3>(centers, &PlainColumn::w_c);
  Field<G, Faces, Physical3<Real>> w_f = vertical<Physical3>(faces, &PlainColumn::w_f);
  Field<G, Faces, Contravariant3<Real>> A_f = vertical<Contravariant3>(faces, &PlainColumn::A_f);
  Field<G, Surface> low = field(&PlainColumn::bc_bottom);
  Field<G, Surface> low2 = field(&PlainColumn::bc2_bottom);
  double high = sample_.columns.front().bc_top;
  double high2 = sample_.columns.front().bc2_top;
  double dt = sample_.columns.front().dt;
};

}  // namespace fuse::testing
