// All of fuse, except whole-field reductions: <fuse/reduce.hpp> brings in CUB, which is slow to compile.
#pragma once

#include <fuse/expr/arithmetic.hpp>
#include <fuse/expr/functions.hpp>
#include <fuse/expr/lazy.hpp>
#include <fuse/expr/loops.hpp>
#include <fuse/expr/pointwise.hpp>
#include <fuse/grid/cubed_sphere.hpp>
#include <fuse/grid/stretched_levels.hpp>
#include <fuse/ops/advection.hpp>
#include <fuse/ops/biased.hpp>
#include <fuse/ops/curl.hpp>
#include <fuse/ops/divergence.hpp>
#include <fuse/ops/flux_corrected.hpp>
#include <fuse/ops/gradient.hpp>
#include <fuse/ops/integral.hpp>
#include <fuse/ops/interpolate.hpp>
#include <fuse/ops/scan.hpp>
#include <fuse/ops/search.hpp>
#include <fuse/ops/tvd.hpp>
#include <fuse/ops/upwind.hpp>
#include <fuse/ops/van_leer.hpp>
#include <fuse/run/compare.hpp>
#include <fuse/run/explain.hpp>
#include <fuse/run/materialize.hpp>
