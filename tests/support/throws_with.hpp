// Checks an exception's message as well as its type.
#pragma once

#include <gtest/gtest.h>

#include <concepts>
#include <exception>
#include <string>

#include <fuse/core/error.hpp>

namespace fuse::testing {

/// EXPECT_TRUE(throws_with([] { return uniform_levels(0, 0, 1); }, "but got 0"));
template <std::derived_from<std::exception> Exception = Error, std::invocable Action>
::testing::AssertionResult throws_with(Action action, const std::string& text) {
  try {
    static_cast<void>(action());
  } catch (const Exception& error) {
    const std::string message = error.what();
    if (message.find(text) != std::string::npos) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "the message \"" << message << "\" lacks \"" << text << "\"";
  }
  return ::testing::AssertionFailure() << "nothing was thrown; expected \"" << text << "\"";
}

}  // namespace fuse::testing
