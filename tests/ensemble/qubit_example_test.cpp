// Host only
// The driven qubit's own operators, against those of the reference file in tests/reference.
#include <cstdlib>

#include "ensemble/qubit_file.hpp"
#include "qubit/ensemble.hpp"

namespace fuse::testing {
namespace {

TEST(QubitExample, PosesTheProblemOfTheReference) {
  unsetenv("FUSE_REFERENCE_DIR");  // another folder may hold another problem
  const ReferenceFile file("ensemble");
  EXPECT_TRUE(within(1e-14, qubit::liouvillian().values(), values_of(file, "L")));
  EXPECT_TRUE(within(0, qubit::drive().values(), values_of(file, "Lt")));
  EXPECT_EQ(qubit::liouvillian().entries().size(), file["L_row"].size());
  EXPECT_EQ(qubit::drive().entries().size(), file["Lt_row"].size());
  EXPECT_TRUE(
      within(0, qubit::ground_state(qubit::ensemble_grid(1, cpu())).to_host(), numbers_of(file, "rho0")));

  const qubit::Sweep sweep;
  EXPECT_EQ(sweep.amplitude, file.scalar("A"));
  EXPECT_EQ(sweep.end, file.scalar("t_end"));
  const auto w = qubit::frequencies(qubit::ensemble_grid(file.shape("w")[0], cpu()), sweep).to_host();
  EXPECT_LE(scaled_error(w, file["w"]), 1e-15);
}

}  // namespace
}  // namespace fuse::testing
