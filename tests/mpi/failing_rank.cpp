// Host only
// Rank 1 fails in the way that the argument names, and the program handles that as carelessly as a user's
// might.
#include <mpi.h>

#include <cstdio>
#include <fuse/grid/shares/gather.hpp>
#include <fuse/horizontal.hpp>
#include <fuse/mpi/distribute.hpp>
#include <fuse/reduce.hpp>
#include <optional>
#include <stdexcept>
#include <string>

namespace {

void run(const std::string& way, std::optional<fuse::Columns>& kept) {
  using namespace fuse;
  const Grid<double> grid(distribute(cubed_sphere({2}), MPI_COMM_WORLD), uniform_levels(3, 0, 1), cpu());
  const bool fails = grid.columns().rank() == 1;
  if (way == "kept") kept = grid.columns();
  const auto x =
      make_field(grid, centers).fill([&](const Position&) { return fails && way == "kernel" ? -1 : 1; });
  materialize(require(x > 0, "the ice broke"));
  synchronize(grid);
  materialize(into(x) = dss(x));
  if (fails) throw std::runtime_error("the ice broke");
  if (way == "gather") {
    detail::scatter_columns(grid.columns(), std::vector<double>(grid.columns().whole().count() * 1000), 1000);
  } else if (way == "reduce") {
    std::printf("the sum of %g went through\n", reduce(sum(x)));
  } else {
    for (int step = 0; step < 3; ++step) materialize(into(x) = dss(x));
    std::puts("the exchanges went through");
  }
}

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): that is one of the ways
  if (count != 2 || MPI_Init(&count, &arguments) != MPI_SUCCESS) return 2;
  const std::string way = arguments[1];
  std::optional<fuse::Columns> kept;
  try {
    run(way, kept);
  } catch (const std::exception& error) {
    if (way == "uncaught") throw;
    std::fprintf(stderr, "%s\n", error.what());
  }
  return MPI_Finalize();
}
