// Both modes through the engine's seeded random programs, alone and within loops.
#include "engine/program_generator.hpp"
#include "support/derivative_checks.hpp"
#include "support/devices.hpp"
#include "support/program_share.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(RandomGradients);

TEST_P(RandomGradients, PassBothTests) {
  detail::poisons_scratch() = true;
  for (int seed = 0; seed < 200; ++seed) {
    if (!takes_program(seed)) continue;
    generated::Generator generator(seed, device);
    generator.reset();
    const auto [pair, mask, profile, spectrum] = generator.other_fields();
    const auto x = generator.field<Centers>(2);
    const auto state =
        all_of(pair, mask, x, generator.field<Centers>(3), generator.field<Faces>(0),
               generator.field<Faces>(1), generator.field<Surface>(0), generator.field<Surface>(1));
    const auto counts = make_field<int>(x.grid(), surface).fill([&](const Position& at) {
      return seed % 3 == 0 ? static_cast<int>(at.column + seed / 3) % 6 : 1;
    });
    // A gradient refuses inputs that are never read and outputs that are never written.
    const auto uses_all = in_order(into(state) = state, into(x) += profile * axis_sum(spectrum) / 4);
    const auto once = generator.group(2).statement, looped = generator.group(1).statement;
    const auto work = in_order(uses_all, once, repeat(counts, looped));
    fused_and_unfused([&] {
      EXPECT_TRUE(has_derivatives(work, all_of(state, profile, spectrum), state, 1e-7)) << "seed " << seed;
    });
  }
}

}  // namespace
}  // namespace fuse::testing
