// The optional parts of a kernel. Code that a kernel never runs would still cost it registers on a GPU, so
// each part is compiled only into the kernels whose statements ask for it.
#pragma once

#include <fuse/core/macros.hpp>

namespace fuse::detail {

enum class Feature : unsigned {
  control = 1,       // masks, loops and active levels
  scatters = 2,      // writing one point of an extra axis
  views = 4,         // reading and writing the user's own arrays
  other_levels = 8,  // stages on a grid with other levels than the call's
  groups = 16,       // stages that read other columns
};

/// A set of features.
struct Features {
  unsigned bits = 0;

  [[nodiscard]] FUSE_HD constexpr bool has(Feature feature) const {
    return (bits & static_cast<unsigned>(feature)) != 0;
  }
};

/// An expression or a statement lists this beside its stage types, to ask for a feature.
template <Feature Wanted>
struct Needs {};

/// The bit that a member of such a list asks for, which is 0 for a stage.
template <class Member>
inline constexpr unsigned feature_bit = 0;
template <Feature Wanted>
inline constexpr unsigned feature_bit<Needs<Wanted>> = static_cast<unsigned>(Wanted);

}  // namespace fuse::detail
