// Deals the elements out to ranks. Each rank works out its share from the columns of all ranks, and passes no
// message to do so.
#pragma once

#include <memory>

#include <fuse/core/macros.hpp>
#include <fuse/core/ranks.hpp>
#include <fuse/grid/columns.hpp>

namespace fuse::detail {

/// Returns the calling rank's columns. Throws if there are fewer elements than ranks.
Columns share_out(const Columns& whole, std::shared_ptr<const Ranks> ranks);

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/grid/shares/share.ipp>
#endif
