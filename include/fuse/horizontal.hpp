// Operators that reach across columns. They are apart from fuse.hpp, which column models compile sooner
// without them.
#pragma once

#include <fuse/fuse.hpp>
#include <fuse/grid/mesh/periodic_box.hpp>
#include <fuse/ops/horizontal/dss.hpp>
#include <fuse/ops/horizontal/spectral.hpp>
#include <fuse/ops/horizontal/tracer_limiter.hpp>
