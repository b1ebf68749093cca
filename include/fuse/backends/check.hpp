// The test that a check step makes of one value, on either back end.
#pragma once

#include <cstdint>

#include <fuse/core/macros.hpp>
#include <fuse/values/scalars.hpp>

namespace fuse::detail {

/// A condition fails when false, and a number when it is a NaN or infinity. The test is on bits, so that a float
/// kernel holds no double arithmetic and a user's -ffast-math cannot remove it.
FUSE_HD bool fails_check(ScalarType type, const void* values, int k) {
  if (type == ScalarType::float64) {
    std::uint64_t bits = 0;
    __builtin_memcpy(&bits, static_cast<const double*>(values) + k, sizeof bits);
    return (bits >> 52 & 0x7FFU) == 0x7FFU;
  }
  std::uint32_t bits = 0;
  __builtin_memcpy(&bits, static_cast<const float*>(values) + k, sizeof bits);
  return type == ScalarType::int32 ? bits == 0 : (bits >> 23 & 0xFFU) == 0xFFU;
}

}  // namespace fuse::detail
