// The index of nothing.
#pragma once

namespace fuse::detail {

/// Stands for a step, a slot or any other index that does not exist.
inline constexpr int none = -1;

}  // namespace fuse::detail
