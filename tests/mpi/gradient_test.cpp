// Needs MPI
// Each rank also takes the whole gradient alone, and must find the same bits in its share of it.
#include <fuse/gradient.hpp>
#include <fuse/horizontal.hpp>

#include "mpi/on_ranks.hpp"
#include "support/devices.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(DistributedGradient);

TEST_P(DistributedGradient, PassesThroughDssAndSumsOverAllRanks) {
  const auto gradient_on = [&](const Columns& columns) {
    const Grid<double> grid(columns, uniform_levels(2, 0, 1),
                            device.is_gpu() ? gpu_of_rank(MPI_COMM_WORLD) : device);
    const auto x = noise(grid, 1), weight = noise(grid, 2);
    const auto rate = make_parameter(grid, 0.01);
    const auto table = make_table(grid, {3}, {1, 2, 4});
    const auto step = into(x) = dss(x + rate * div_h(x * grad_h(x), weak));
    const auto [loss, by_x, by_rate] = value_and_gradient(over_steps(3, step), sum(weight * x), x, rate);
    const auto [looked_up, by_table] = value_and_gradient(sum(lookup(table, x)), table);
    return std::tuple{by_x.to_host(), std::vector{loss, by_rate, looked_up, by_table[1], by_table[2]}};
  };
  const Columns whole = cubed_sphere({.elements = 2, .nodes = 3, .radius = 3}),
                own = distribute(whole, MPI_COMM_WORLD);
  const auto [alone, sums_alone] = gradient_on(whole);
  const auto [shared, sums_shared] = gradient_on(own);
  EXPECT_EQ(shared, own_part(own, alone));
  EXPECT_EQ(sums_shared, sums_alone);
  for (const double total : sums_alone) EXPECT_GT(std::fabs(total), 0);
}

}  // namespace
}  // namespace fuse::testing

int main(int count, char** arguments) { return fuse::testing::run_on_all_ranks(count, arguments); }
