// Needs NetCDF
// Output and checkpoints of what kernels compute, on either device.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fuse/io/checkpoint.hpp>
#include <fuse/io/read.hpp>
#include <fuse/io/write.hpp>
#include <optional>

#include "io/write_reading_back.hpp"
#include "io/write_scratch.hpp"
#include "support/devices.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(Files);

Grid<double> sphere_on(const Device& device) {
  return {cubed_sphere({.elements = 2}), uniform_levels(5, 0, 10), device};
}

TEST_P(Files, ARestartContinuesBitForBitAndOpensOnACpu) {
  const ScratchFolder folder;
  const auto advance = [](const Field<Grid<double>, Centers>& x) {
    for (int step = 0; step < 40; ++step) materialize(into(x) = 3.9 * x * (1 - x));
  };
  const auto x =
      make_field(sphere_on(device), centers).fill([](const Position& at) { return 0.5 + at.latitude / 200; });
  advance(x);
  save_checkpoint(folder / "half", {{"x", x}});

  const auto on_cpu = make_field(sphere_on(cpu()), centers);
  load_checkpoint(folder / "half", {{"x", on_cpu}});
  EXPECT_EQ(on_cpu.to_host(), x.to_host());
  save_checkpoint(folder / "from_cpu", {{"x", on_cpu}});
  EXPECT_TRUE(contents_of(folder / "from_cpu") == contents_of(folder / "half"));

  const auto restarted = make_field(sphere_on(device), centers);
  load_checkpoint(folder / "from_cpu", {{"x", restarted}});
  advance(x);
  advance(restarted);
  EXPECT_EQ(restarted.to_host(), x.to_host());
}

TEST_P(Files, ExpressionsAndVectorsFollowTheState) {
  const ScratchFolder folder;
  const Grid<double> grid = sphere_on(device);
  const auto T = make_field(grid, centers);
  const auto u = make_field<Covariant12>(grid, centers).fill([&](const Position& at) {
    const auto frame = grid.columns().site(at.column).frame;
    return Covariant12<double>{{3 * frame[0][0] + 4 * frame[1][0], 3 * frame[0][1] + 4 * frame[1][1]}};
  });
  const auto w =
      make_field<Covariant3>(grid, faces).fill([](const Position&) { return Covariant3<double>{{10}}; });
  Output output(folder / "out.nc",
                {output_variable(1 / T, {"coldness", "K-1"}),
                 output_variable(u, {"ua", "m s-1"}, {"va", "m s-1"}), output_variable(w, {"wa", "m s-1"})});
  T.fill([](const Position&) { return 2; });
  output.write(0);
  {
    const ScopedOptions options({.check_finite = true});
    T.fill([](const Position&) { return 0; });
    EXPECT_TRUE(throws_with<KernelError>([&] { output.write(1); }, "coldness"));
    materialize(into(T) = 1 / T);
    EXPECT_TRUE(throws_with<KernelError>([&] { save_checkpoint(folder / "bad", {{"T", T}}); }, "column"));
    EXPECT_EQ(folder.names().size(), 1U);
  }
  T.fill([](const Position&) { return 4; });
  output.write(2);

  const WrittenFile file(folder / "out.nc");
  EXPECT_EQ(file["time"], (std::vector<double>{0, 2}));
  std::vector<double> coldness(T.size(), 0.5);
  coldness.resize(2 * T.size(), 0.25);
  EXPECT_EQ(file["coldness"], coldness);
  for (const double east : file["ua"]) ASSERT_NEAR(east, 3, 1e-13);
  for (const double north : file["va"]) ASSERT_NEAR(north, 4, 1e-13);
  EXPECT_EQ(file["wa"], std::vector<double>(2 * w.size(), 5));
}

TEST_P(Files, LayersThatMoveAreWrittenAndReadAtTheirPresentHeights) {
  using Numbers = std::vector<double>;
  const ScratchFolder folder;
  const Grid<double> grid(Columns(1), uniform_levels(3, 0, 12), device);
  const auto dz = make_field(grid, centers).from_host({1, 2, 3});
  const auto z = make_field(grid, centers).from_host({2, 6, 10});
  const auto layers = with_thickness(dz);
  const auto upper = with_thickness(on_grid(with_active_levels(grid, 1, 2), dz));
  const auto x = make_field(layers, centers);
  Output output(folder / "out.nc",
                {output_variable(z, {"still", "m"}), output_variable(x, {"moved", "m"}),
                 output_variable(on_grid(upper, z), {"upper", "m"}), output_variable(x, {"again", "m"}),
                 output_variable(make_field(layers, faces), {"flux", "1"})});
  output.write(0);
  dz.from_host({6, 2, 4});
  output.write(1);

  const WrittenFile file(folder / "out.nc");
  EXPECT_EQ(file["layer_altitude"], (Numbers{0.5, 2, 4.5, 3, 7, 10}));
  EXPECT_EQ(file["layer_altitude_face"], (Numbers{0, 1, 3, 6, 0, 6, 8, 12}));
  const Numbers partial = file["layer_altitude_2"];
  EXPECT_TRUE(std::isnan(partial[0]) && std::isnan(partial[3]));
  EXPECT_EQ((Numbers{partial[1], partial[2], partial[4], partial[5]}), (Numbers{5, 7.5, 5, 8}));
  EXPECT_EQ(file.attribute("still", "coordinates"), "lat lon");
  EXPECT_EQ(file.attribute("moved", "coordinates"), "layer_altitude lat lon");
  EXPECT_EQ(file.attribute("again", "coordinates"), "layer_altitude lat lon");
  EXPECT_EQ(file.attribute("upper", "coordinates"), "layer_altitude_2 lat lon");

  // That variable equals its own height, so reading it gives the heights that it is read at.
  EXPECT_EQ(interpolate_netcdf(x, folder / "out.nc", "still").to_host(), (Numbers{3, 7, 10}));
}

double process_megabytes(const std::string& key) {
  const std::string status = contents_of("/proc/self/status");
  return std::stod(status.substr(status.find(key) + key.size())) * 1024 / 1e6;
}

/// Prints the best time of three calls, and the most memory that they took.
void measure(const char* name, const std::function<void(int)>& call) {
  require(!(std::ofstream("/proc/self/clear_refs") << "5" << std::flush).fail(), "resetting the peak");
  const double before = process_megabytes("VmRSS:");
  double best = INFINITY;
  for (int count = 0; count < 3; ++count) {
    const auto start = std::chrono::steady_clock::now();
    call(count);
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::printf("  %-24s %6.2f s %6.0f MB\n", name, best, process_megabytes("VmHWM:") - before);
}

// Measures the figures of docs/writing.md. It takes a minute, and about 4 GB each of memory and disk.
TEST_P(Files, DISABLED_Scaling) {
  for (const int elements : {30, 95}) {
    const Grid<double> grid(cubed_sphere({.elements = elements}), uniform_levels(63, 0, 30e3), device);
    const auto T = make_field(grid, centers);
    const auto u = make_field<Covariant12>(grid, centers);
    std::printf("%.0f MB of fields\n", 3 * 8e-6 * static_cast<double>(T.size()));
    for (const int steps : {0, 6 * elements}) {
      const ScratchFolder folder;
      std::optional<Output> output;
      measure(steps == 0 ? "record, native" : "record, interpolated", [&](int count) {
        if (count == 0) {
          output =
              Output(folder / "out.nc", {output_variable(T, {"T", "K"}), output_variable(u, {"u", "m s-1"})},
                     {.latitudes = steps == 0 ? 0 : steps + 1, .longitudes = 2 * steps});
        }
        output->write(count);
      });
    }
    const ScratchFolder folder;
    measure("save_checkpoint", [&](int) { save_checkpoint(folder / "state", {{"T", T}, {"u", u}}); });
    measure("load_checkpoint", [&](int) { load_checkpoint(folder / "state", {{"T", T}, {"u", u}}); });
  }
}

}  // namespace
}  // namespace fuse::testing
