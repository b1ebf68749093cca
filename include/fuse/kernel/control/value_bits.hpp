// The bits of values, as checks and merges see them on either back end.
#pragma once

#include <cstdint>

#include <fuse/core/macros.hpp>
#include <fuse/values/scalars.hpp>

namespace fuse::detail {

using AnyWord32 __attribute__((may_alias)) = std::uint32_t;
using AnyWord64 __attribute__((may_alias)) = std::uint64_t;

/// What every byte and word of a missing value holds: a NaN for a real number, and otherwise zero.
FUSE_HD int missing_bits(ScalarType type) { return type == ScalarType::int32 ? 0 : ~0; }

/// A condition fails when false, and a number when it is a NaN or infinity. The test is on bits, so that a
/// float kernel holds no double arithmetic and a user's -ffast-math cannot remove it.
FUSE_HD bool fails_check(ScalarType type, const void* values, int k) {
  if (type == ScalarType::float64) {
    const std::uint64_t bits = static_cast<const AnyWord64*>(values)[k];
    return (bits >> 52 & 0x7FFU) == 0x7FFU;
  }
  const std::uint32_t bits = static_cast<const AnyWord32*>(values)[k];
  return type == ScalarType::int32 ? bits == 0 : (bits >> 23 & 0xFFU) == 0xFFU;
}

}  // namespace fuse::detail
