// Turns schemes into Python functions of NumPy, PyTorch, JAX and CuPy arrays. It needs nanobind.
#pragma once

#include <nanobind/nanobind.h>

#include <fuse/fuse.hpp>
#include <fuse/gradient.hpp>
#include <fuse/python/define.hpp>
#include <fuse/python/define_with_adjoint.hpp>
