// Host only
// Needs NetCDF
// Files and reductions in a program that traps floating-point exceptions, or that runs out of memory.
#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>
#include <cstddef>
#include <functional>
#include <fuse/io/checkpoint.hpp>
#include <fuse/io/read.hpp>
#include <fuse/io/write.hpp>
#include <fuse/reduce.hpp>
#include <string>
#include <vector>

#include "io/write_scratch.hpp"
#include "support/scarce_memory.hpp"

namespace fuse::testing {
namespace {

class HostState : public ::testing::Test {
 protected:
  /// A call to each entry point, in an order in which they can run. Their arguments are made beforehand.
  [[nodiscard]] std::vector<std::function<void()>> calls() {
    return {[this] { static_cast<void>(output_variable(x, quantity)); },
            [this] { Output(path, variables, output_options).write(0); },
            [this] { read_netcdf(y, path, quantity.name); },
            [this] { interpolate_netcdf(y, path, quantity.name); },
            [this] { static_cast<void>(interpolate_netcdf(grid.columns(), path, quantity.name)); },
            [this] {
              const NetcdfVariable variable(path, quantity.name);
              static_cast<void>(variable.values());
              static_cast<void>(variable.heights());
              static_cast<void>(variable.times());
              static_cast<void>(variable.columns());
              static_cast<void>(variable.describe());
            },
            [this] { save_checkpoint(checkpoint, items); },
            [this] { load_checkpoint(checkpoint, items); },
            [this] { static_cast<void>(checkpoint_items(checkpoint)); },
            [this] { const CheckpointReservation reservation(checkpoint); },
            [this] { total = reduce(sum(x).where(is_finite(x))); }};
  }

  void expect_results() const {
    EXPECT_EQ(y.to_host()[1], 1e308);
    EXPECT_EQ(total, HUGE_VAL);
  }

  ScratchFolder folder;
  std::string path = folder / "out.nc", checkpoint = folder / "saved";
  Grid<double> grid{Columns(1), uniform_levels(3, 0, 1), cpu()};
  Field<Grid<double>, Centers> x = make_field(grid, centers).from_host({1e308, 1e308, NAN}), y = make_like(x);
  Quantity quantity{"q", "1"};
  OutputOptions output_options{.overwrite = true,
                               .attributes = {{"note", "a text too long for a short string"}}};
  std::vector<OutputVariable> variables{output_variable(x, quantity)};
  std::vector<CheckpointItem> items{{"x", x}, {"path", &path}};
  double total = 0;
};

TEST_F(HostState, KeepsItsTrapsAndFlags) {
  constexpr int traps = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW;
  int index = 0;
  for (const auto& call : calls()) {
    std::feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(traps);
    call();
    const int flags = std::fetestexcept(FE_ALL_EXCEPT), trapped = fedisableexcept(traps);
    EXPECT_EQ(flags, 0) << "call " << index;
    EXPECT_EQ(trapped, traps) << "call " << index;
    ++index;
  }
  expect_results();
}

TEST_F(HostState, GetsAnErrorWheneverMemoryRunsOut) {
  int index = 0;
  for (const auto& call : calls()) {
    bool done = false;
    for (int allowed = 0; !done && !HasFailure(); ++allowed) {
      allocations_left = allowed;
      try {
        call();
        allocations_left = -1;
        done = true;
      } catch (const std::exception& error) {
        allocations_left = -1;
        EXPECT_STREQ(error.what(), "fuse: out of memory on the host")
            << "call " << index << " at " << allowed;
      }
    }
    ++index;
  }
  expect_results();
}

}  // namespace
}  // namespace fuse::testing
