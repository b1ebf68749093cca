// Levels whose cells change smoothly in thickness.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/grid/levels.hpp>

namespace fuse {

/// Makes cells that hold equal masses of air, for a density that falls by a factor e every `scale_height`.
Levels exponential_levels(int count, double bottom, double top, double scale_height);

/// Makes at least 3 cells, with the given thicknesses at the two ends. They are exponential levels whose
/// scale height changes linearly from cell to cell. One end must be thinner than the mean cell and the other
/// thicker, unless both equal it. A thin top, as in an ocean, gives the mirror image of a thin bottom.
Levels graded_levels(int count, double bottom, double top, double bottom_thickness, double top_thickness);

/// Makes cells that thicken from `bottom_thickness` and level off towards the top, so that the faces follow a
/// hyperbolic tangent. `bottom_thickness` must not exceed the mean thickness.
Levels tanh_levels(int count, double bottom, double top, double bottom_thickness);

}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/grid/stretched_levels.ipp>
#endif
