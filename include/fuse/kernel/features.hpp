// The optional parts of a kernel. Code that a kernel never runs would still cost it registers on a GPU, so
// each part is compiled only into the kernels whose statements ask for it.
#pragma once

#include <fuse/core/macros.hpp>

namespace fuse::detail {

enum class Feature : unsigned {
  control = 1,       // The call has masks, loops or active levels.
  scatters = 2,      // It writes single points of an extra axis.
  views = 4,         // It reads or writes views.
  other_levels = 8,  // Some of its stages lie on a grid with other levels.
  groups = 16,       // Some of its stages read other columns.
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
