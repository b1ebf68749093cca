// Levels whose cells change smoothly in thickness.
#pragma once

#include <fuse/grid/levels.hpp>

namespace fuse {

/// Cells that hold equal masses of air whose density falls by a factor e every `scale_height`.
Levels exponential_levels(int count, double bottom, double top, double scale_height);

/// At least 3 cells, with the given thicknesses at the two ends: exponential levels whose scale height
/// changes linearly from cell to cell. One end must be thinner than the mean cell and the other thicker,
/// unless both equal it. A thin top, as in an ocean, gives the mirror image of a thin bottom.
Levels graded_levels(int count, double bottom, double top, double bottom_thickness, double top_thickness);

/// Cells that thicken from `bottom_thickness`, at most the mean thickness, and level off towards the top: the
/// faces follow a hyperbolic tangent.
Levels tanh_levels(int count, double bottom, double top, double bottom_thickness);

}  // namespace fuse

#ifndef FUSE_COMPILED_LIBRARY
#include <fuse/grid/stretched_levels.ipp>
#endif
