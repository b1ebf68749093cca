// All of fuse, with reductions and gradients. They are apart from fuse.hpp, which compiles sooner without
// them.
#pragma once

#include <fuse/gradient/loss.hpp>
#include <fuse/gradient/statements.hpp>
#include <fuse/reduce.hpp>
