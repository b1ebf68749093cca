// CTest label: reference-physics
// The two-stream example against the values of RTE+RRTMGP.
#include "atmosphere/two_stream.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "support/devices.hpp"
#include "support/reference_file.hpp"

namespace fuse::testing {
namespace {

class Sky {
 public:
  /// The spectrum is the file's, `copies` times over; the columns in `night` hold NaN and have no sun.
  Sky(const Device& device, int copies, const std::vector<int>& night)
      : grid_(Columns(columns), uniform_levels(levels, 0, 1), device), copies_(copies), night_(night) {}

  [[nodiscard]] auto solve() const {
    const auto flux = [&](const char* name) {
      return make_field(grid_, faces, name).fill([](const Position&) { return 7.0; });
    };
    const atmosphere::Fluxes fluxes{
        .up = flux("flux_up"), .down = flux("flux_down"), .direct = flux("flux_direct")};
    const auto mu0 = make_field(grid_, surface).fill([&](const Position& p) {
      return is_night(p.column) ? -0.3 * static_cast<double>(p.column) : file["mu0"][p.column];
    });
    materialize(atmosphere::two_stream(
        fluxes,
        atmosphere::Optics{.tau = load("tau", centers), .ssa = load("ssa", centers), .g = load("g", centers)},
        atmosphere::Sunlight{.mu0 = mu0,
                             .flux = load("solar_flux", surface),
                             .albedo_direct = load("albedo_direct", surface),
                             .albedo_diffuse = load("albedo_diffuse", surface)}));
    return fluxes;
  }

  void expect_reference(const Field<Grid<double>, Faces>& flux) const {
    const std::vector<double> all = flux.to_host();
    for (int column = 0; column < columns; ++column) {
      const std::ptrdiff_t start = std::ptrdiff_t{column} * (levels + 1);
      const std::vector<double> got(all.begin() + start, all.begin() + start + levels + 1);
      std::vector<double> want(file[flux.name()].begin() + start,
                               file[flux.name()].begin() + start + levels + 1);
      for (double& value : want) value *= copies_;
      if (is_night(column)) {
        EXPECT_EQ(got, std::vector<double>(got.size(), 0.0)) << flux.name() << " in column " << column;
      } else {
        EXPECT_LE(scaled_error(got, want), column + 1 == columns ? 1e-8 : 1e-12)
            << flux.name() << " in column " << column;
      }
    }
  }

  const ReferenceFile file{"two_stream"};
  const int levels = file.shape("tau")[0];
  const int points = file.shape("tau")[1];
  const int columns = file.shape("tau")[2];

 private:
  [[nodiscard]] bool is_night(std::int64_t column) const { return std::ranges::count(night_, column) > 0; }

  template <class L>
  [[nodiscard]] AxisField<Grid<double>, L> load(const std::string& name, L location) const {
    const std::vector<double>& values = file[name];
    return make_field(grid_, location, ExtraAxis(points * copies_), name).fill([&](const Position& p) {
      return is_night(p.column)
                 ? NAN
                 : values[(p.column * points + p.point % points) * grid_.count(location) + p.level];
    });
  }

  Grid<double> grid_;
  int copies_;
  std::vector<int> night_;
};

FUSE_DEVICE_SUITE(TwoStream);

TEST_P(TwoStream, MatchesTheReferenceInOneKernel) {
  const Sky sky(device, 1, {});
  fused_and_unfused([&] {
    const auto before = kernels_launched();
    const auto [up, down, direct] = sky.solve();
    EXPECT_EQ(kernels_launched() - before == 1, !detail::thread_options().unfused);
    for (const auto& flux : {up, down, direct}) sky.expect_reference(flux);
  });
}

TEST_P(TwoStream, GivesZerosAtNightAndSumsALongSpectrum) {
  const Sky sky(device, 5, {0, 2});
  fused_and_unfused([&] {
    const auto [up, down, direct] = sky.solve();
    for (const auto& flux : {up, down, direct}) sky.expect_reference(flux);
  });
}

}  // namespace
}  // namespace fuse::testing
