// Formats real numbers for error messages.
#pragma once

#include <array>
#include <cstdio>
#include <string>

namespace fuse::detail {

/// Unlike `std::to_string`, this keeps the digits of very small and very large numbers.
inline std::string number_text(double value) {
  std::array<char, 32> text{};
  const int length = std::snprintf(text.data(), text.size(), "%.15g", value);
  return {text.data(), static_cast<std::size_t>(length)};
}

}  // namespace fuse::detail
