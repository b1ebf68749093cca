// Host only
#include "support/reference_file.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

/// Points FUSE_REFERENCE_DIR at a folder of the test's own.
class ReferenceFolder : public ::testing::Test {
 protected:
  void SetUp() override {
    if (const char* previous = std::getenv(variable)) previous_ = previous;
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    setenv(variable, folder_.c_str(), 1);
  }

  void TearDown() override {
    setenv(variable, previous_.c_str(), 1);
    std::filesystem::remove_all(folder_);
  }

  [[nodiscard]] ReferenceFile read(const std::string& text) const {
    std::ofstream(folder_ + "/case.txt") << text;
    return ReferenceFile("case");
  }

 private:
  static constexpr const char* variable = "FUSE_REFERENCE_DIR";
  std::string folder_ = std::filesystem::temp_directory_path() / "fuse-reference-XXXXXX";
  std::string previous_;
};

TEST_F(ReferenceFolder, GivesShapesAndValues) {
  const ReferenceFile file = read("# comment\n\nx 2 2 3 1 2 3 4 5 6e-1\ng 1 1 9.81\n");
  EXPECT_EQ(file.names(), (std::vector<std::string>{"g", "x"}));
  EXPECT_EQ(file["x"], (std::vector<double>{1, 2, 3, 4, 5, 0.6}));
  EXPECT_EQ(file.shape("x"), (std::vector<int>{2, 3}));
  EXPECT_EQ(file.scalar("g"), 9.81);
  EXPECT_TRUE(file.has("x"));
  EXPECT_FALSE(file.has("y"));
}

TEST_F(ReferenceFolder, NamesWhatIsMissingOrMalformed) {
  using std::runtime_error;
  EXPECT_TRUE(throws_with<runtime_error>([] { return ReferenceFile("absent"); }, "absent.txt"));
  EXPECT_TRUE(throws_with<runtime_error>([&] { return read("x 1 1 0")["y"]; }, "no record y"));
  EXPECT_TRUE(throws_with<runtime_error>([&] { return read("x 1 2 0 0").scalar("x"); }, "not a scalar"));
  EXPECT_TRUE(throws_with<runtime_error>([&] { return read("x"); }, "x has no rank"));
  EXPECT_TRUE(throws_with<runtime_error>([&] { return read("x 2 1"); }, "x has a bad shape"));
  EXPECT_TRUE(throws_with<runtime_error>([&] { return read("x 1 3 0 0"); }, "2 values, not 3"));
  EXPECT_TRUE(throws_with<runtime_error>([&] { return read("x 1 1 1o"); }, "no number: 1o"));
  EXPECT_TRUE(throws_with<runtime_error>([&] { return read("x 1 1 0\nx 1 1 0"); }, "x appears twice"));
}

}  // namespace
}  // namespace fuse::testing
