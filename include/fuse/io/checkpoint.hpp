// Checkpoints, which save states, numbers and texts so that a run can continue from them bit for bit. They
// need no NetCDF. docs/writing.md has the rules.
#pragma once

#include <fuse/fuse.hpp>
#include <fuse/io/checkpoints/item.hpp>
#include <fuse/io/checkpoints/save_and_load.hpp>
