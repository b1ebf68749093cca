// The fields that each misuse starts from.
#pragma once

#include <fuse/fuse.hpp>

template <class Real = double>
struct Fields {
  using Grid = fuse::Grid<Real, fuse::Terrain>;
  fuse::Field<Grid, fuse::Centers> rho;
  fuse::Field<Grid, fuse::Faces> flux;
  fuse::Field<Grid, fuse::Faces, fuse::Covariant3<Real>> u3;
  fuse::Field<Grid, fuse::Faces, fuse::Physical3<Real>> w;
};
