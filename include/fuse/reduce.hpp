// All of fuse, with whole-field reductions.
#pragma once

#include <fuse/fuse.hpp>
#include <fuse/run/reduce.hpp>
