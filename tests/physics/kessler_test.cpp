// CTest label: reference-physics
// The Kessler example against the values of the DCMIP2016 Fortran.
#include "atmosphere/kessler.hpp"

#include <cstddef>
#include <string>
#include <vector>

#include "support/devices.hpp"
#include "support/reference_file.hpp"

namespace fuse::testing {
namespace {

std::vector<double> column_of(const std::vector<double>& values, int column, int levels) {
  const auto start = values.begin() + static_cast<std::ptrdiff_t>(column) * levels;
  return {start, start + levels};
}

FUSE_DEVICE_SUITE(Kessler);

TEST_P(Kessler, MatchesTheReferenceInEachColumn) {
  const ReferenceFile file("kessler");
  const int levels = file.shape("rho")[0];
  const int columns = file.shape("rho")[1];
  const Grid<double> grid{Columns(columns), Levels(file["z_f"]), device};
  const auto load = [&](const std::string& name) {
    return make_field(grid, centers, name).from_host(file[name]);
  };
  fused_and_unfused([&] {
    const atmosphere::Moisture Y{
        .theta = load("theta"), .qv = load("qv"), .qc = load("qc"), .qr = load("qr")};
    const auto precipitation = make_field(grid, surface, "precipitation");
    const auto before = kernels_launched();
    materialize(atmosphere::kessler(Y, precipitation, load("rho"), load("exner"), file.scalar("dt")));
    EXPECT_EQ(kernels_launched() - before == 1, !detail::thread_options().unfused);

    EXPECT_LE(scaled_error(precipitation.to_host(), file["precip"]), 1e-10);
    for (const auto& field : {Y.theta, Y.qv, Y.qc, Y.qr}) {
      const std::vector<double> got = field.to_host();
      const std::vector<double>& want = file[field.name() + "_out"];
      for (int column = 0; column < columns; ++column) {
        EXPECT_LE(scaled_error(column_of(got, column, levels), column_of(want, column, levels)), 1e-10)
            << field.name() << " in column " << column;
      }
    }
  });
}

}  // namespace
}  // namespace fuse::testing
