// Operators that reach across columns. They are apart from fuse.hpp, which column models compile sooner
// without them.
#pragma once

#include <fuse/fuse.hpp>
#include <fuse/grid/periodic_box.hpp>
#include <fuse/ops/dss.hpp>
#include <fuse/ops/spectral.hpp>
#include <fuse/ops/tracer_limiter.hpp>
