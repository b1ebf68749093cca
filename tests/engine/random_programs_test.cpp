// Seeded random programs give the same fields fused, unfused, and in an interpreter made of plain loops.
#include <string>
#include <vector>

#include "engine/program_generator.hpp"
#include "support/devices.hpp"
#include "support/program_share.hpp"

namespace fuse::testing {
namespace {

using generated::Generator, generated::Program;

FUSE_DEVICE_SUITE(RandomPrograms);

TEST_P(RandomPrograms, AgreeFusedUnfusedAndInterpreted) {
  constexpr int programs = 400;
  detail::poisons_scratch() = true;
  int unordered_groups = 0;
  for (int seed = 0; seed < programs; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Generator generator(seed, device);
    const Program program = generator.group(seed % 4);
    unordered_groups += generator.unordered_groups;
    if (!takes_program(seed)) continue;
    const auto want = generator.interpreted(program, false);
    for (const bool unfused : fusings()) {
      // Checks keep values alive for longer, which changes the plan.
      const ScopedOptions options({.unfused = unfused, .check_finite = seed % 5 == 0});
      generator.reset();
      materialize(program.statement);
      EXPECT_LT(generator.error_against(want), 1e-11) << explain(program.statement);
    }
    EXPECT_LT(generator.error_against(generator.interpreted(program, true)), 1e-11)
        << "an ambiguous list was accepted";
    if (HasFailure()) return;
  }
  // A library that refused most groups would leave only in_order to be tested.
  EXPECT_GT(unordered_groups, programs / 2);
}

}  // namespace
}  // namespace fuse::testing
