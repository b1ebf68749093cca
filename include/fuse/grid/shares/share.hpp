// Deals the elements out to ranks. Each rank works out its part alone, from the whole.
#pragma once

#include <memory>

#include <fuse/core/ranks.hpp>
#include <fuse/grid/columns.hpp>

namespace fuse::detail {

Columns share_out(const Columns& whole, std::shared_ptr<const Ranks> ranks);

}  // namespace fuse::detail

#ifndef FUSE_COMPILED_LIBRARY
#include <fuse/grid/shares/share.ipp>
#endif
