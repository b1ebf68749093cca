// Reads the variable "v" of a sample file.
#pragma once

#include <gtest/gtest.h>

#include <fuse/io/read.hpp>
#include <string>

#include "io/read_samples.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {

inline Numbers values_of(Sample& file, const ReadOptions& options = {}) {
  return NetcdfVariable(file.path(), "v", options).values();
}

inline ::testing::AssertionResult refuses(Sample& file, const std::string& message,
                                          const ReadOptions& options = {}) {
  return throws_with([&] { return values_of(file, options); }, message);
}

}  // namespace fuse::testing
