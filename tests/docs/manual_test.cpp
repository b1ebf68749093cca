// Host only
// Needs Google Benchmark
// Runs the code of README.md and docs/, which cmake/extract_blocks.cmake copies out. Each test supplies the
// names that a block takes for granted. It is one file because the blocks share most of their templates.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <fuse/horizontal.hpp>
#include <fuse/reduce.hpp>
#include <numeric>
#include <string>
#include <vector>

#include "atmosphere/implicit_tendency.hpp"
#include "docs/coordinates_blocks.hpp"
#include "docs/gradients_blocks.hpp"
#include "docs/points_blocks.hpp"
#include "docs/porting_blocks.hpp"
#include "io/write_scratch.hpp"
#include "support/scaled_error.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

#ifdef FUSE_WITH_NETCDF
#include <fuse/io/checkpoint.hpp>
#include <fuse/io/read.hpp>
#include <fuse/io/write.hpp>

#include "io/read_samples.hpp"
#endif
#ifdef FUSE_WITH_MPI
#include <fuse/mpi/distribute.hpp>
#endif
#ifndef FUSE_TEST_WITHOUT_BENCHMARK
#include <fuse/benchmark.hpp>
#endif

#include "blocks/readme/your_own_program_1_declarations.inc"
#include "blocks/tutorial/a_grid_and_a_field_1_declarations.inc"

namespace {

using fuse::testing::holds, fuse::testing::holds_ramp, fuse::testing::ramp, fuse::testing::ramp_field;
using fuse::testing::scaled_error, fuse::testing::small_grid, fuse::testing::table_like;
using Values = std::vector<double>;

struct Gas {
  double R, cv;
};

#include "blocks/diffusion/implicit_diffusion_1_declarations.inc"
#include "blocks/expressions/point_functions_1_declarations.inc"
#include "blocks/fields/states_1_declarations.inc"
#include "blocks/operators/your_own_stencil_1_declarations.inc"
#include "blocks/physics/plain_loops_1_declarations.inc"
#include "blocks/physics/plain_loops_2_declarations.inc"
#include "blocks/physics/sweeps_1_declarations.inc"
#include "blocks/tutorial/states_and_lazy_1_declarations.inc"

/// Whether `field` is `value(column, k)`, to within `tolerance` of the largest of those.
template <class F, class Function>
::testing::AssertionResult is_near(const F& field, const Function& value, double tolerance = 1e-12) {
  const double error = scaled_error(field.to_host(), table_like(field, value));
  if (error <= tolerance) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "'" << field.name() << "' is off by " << error;
}

template <class L = Centers>
auto constant(const Grid<double>& grid, double value, L location = {}) {
  const auto field = make_field(grid, location);
  return field.from_host(Values(field.size(), value));
}

// These stand in for `Columns` and `cubed_sphere`, since the manual's sizes are too slow without
// optimisation.
struct TwoColumns : Columns {
  explicit TwoColumns(int /*count*/) : Columns(2) {}
};

Columns small_sphere(CubedSphere sphere) {
  sphere.elements = 4;
  return cubed_sphere(sphere);
}

/// The convergence of the flux in each cell of one insulated column.
Values plain_heating(const Values& T, const Values& conductivity, double dz) {
  Values heating(T.size());
  for (std::size_t k = 1; k < T.size(); ++k) {
    const double down = (conductivity[k - 1] + conductivity[k]) / 2 * (T[k] - T[k - 1]) / (dz * dz);
    heating[k - 1] += down;
    heating[k] -= down;
  }
  return heating;
}

/// The column from which a step of backward Euler leads to `T`, with the conductivity 0.01 (1 + T^2).
Values step_back(Values T, double dt, double dz) {
  Values conductivity = T;
  for (double& value : conductivity) value = 0.01 * (1 + value * value);
  const Values heating = plain_heating(T, conductivity, dz);
  for (std::size_t k = 0; k < T.size(); ++k) T[k] -= dt * heating[k];
  return T;
}

Values first_column(const Field<Grid<double>, Centers>& field) {
  Values values = field.to_host();
  values.resize(field.grid().count(centers));
  return values;
}

/// In the tutorial's form, so that it is compiled once.
const auto nonlinear_conductivity = [](const auto& T) { return 0.01 * (1 + square(T)); };

TEST(Readme, Tendency) {
  using namespace atmosphere;
  const Air air;
  const auto grid = small_grid(cpu());
  const auto Y = make_atmosphere(grid), Yt = make_atmosphere(grid);
  // Air of one density and temperature has one pressure, and falls freely.
  Y.rho.fill([](const Position& /*p*/) { return 1; });
  Y.rho_e.fill([&](const Position& p) { return air.g * p.z; });
#include "blocks/readme/a_tendency_1.inc"
  EXPECT_TRUE(holds(Yt.rho, [](int, int) { return 0; }));
  EXPECT_NEAR(Yt.u3.to_host()[5][0], -air.g, 1e-9);
}

TEST(Readme, Program) {
  using Columns = TwoColumns;
#include "blocks/readme/your_own_program_1.inc"
  Values plain(50);
  for (int k = 0; k < 50; ++k) plain[k] = 280 + 10 * (k + 0.5) / 50;
  for (int step = 0; step < 1000; ++step) {
    Values rate = plain_heating(plain, Values(50, 1e-4), 0.02);
    rate[0] += 1e-4 * 2 * (300 - plain[0]) / (0.02 * 0.02);
    for (int k = 0; k < 50; ++k) plain[k] += 0.5 * rate[k];
  }
  EXPECT_LT(scaled_error(result, table_like(T, [&](int, int k) { return plain[k]; })), 1e-12);
}

TEST(Tutorial, FromStartToEnd) {
#include "blocks/tutorial/a_grid_and_a_field_1.inc"
#include "blocks/tutorial/an_explicit_step_1.inc"
  // The sine is an eigenvector of the discrete operator too.
  const double dz = 0.02, rate = 4 * kappa * std::pow(std::sin(pi * dz / 2) / dz, 2), s = rate * dt;
  double amplitude = std::pow(1 - s, 1000);
  const auto sine = [&](int, int k) { return amplitude * std::sin(pi * (k + 0.5) * dz); };
  EXPECT_TRUE(is_near(T, sine));
#include "blocks/tutorial/the_exact_decay_1.inc"
  EXPECT_NEAR(error, 6.0e-5, 0.05e-5);

  const double heat = reduce(integral(T));
#include "blocks/tutorial/states_and_lazy_1.inc"
  EXPECT_GT(Y.lost.to_host()[0], 0);
#include "blocks/tutorial/explain_and_prepare_1.inc"
  amplitude *= std::pow(1 - s + s * s / 2 - s * s * s / 6, 1000);
  EXPECT_TRUE(is_near(T, sine));
  EXPECT_NEAR(reduce(integral(Y.T)) + 4 * Y.lost.to_host()[0], heat, 1e-12);

#include "blocks/tutorial/an_implicit_step_1.inc"
  amplitude /= std::pow(1 + rate * long_dt, 10);
  EXPECT_TRUE(is_near(T, sine));

#include "blocks/tutorial/a_nonlinear_conductivity_1.inc"
  const Values last = first_column(T);
  EXPECT_NEAR(std::accumulate(last.begin(), last.end(), 0.0), 50, 1e-9);
  EXPECT_TRUE(std::ranges::is_sorted(last, std::greater{}));
  EXPECT_LT(last.front() - last.back(), 0.5);
  materialize(backward_euler(T, heating, 10 * long_dt, long_dt));
  EXPECT_LT(scaled_error(step_back(first_column(T), long_dt, dz), last), 1e-9);
}

TEST(Fields, Grids) {
  const auto cubed_sphere = small_sphere;
#include "blocks/fields/grids_1.inc"
  EXPECT_EQ(column.count(faces), 64);
  EXPECT_EQ(many.columns().count(), 100'000);
  // The lowest cell is 30 m thick before the ground squeezes it.
  const auto misfit = [](const Position& p) {
    const double ground = 20 * p.latitude + 1800;
    return p.level > 0 ? 0 : p.z - (ground + 15 * (1 - ground / 30'000));
  };
  EXPECT_LT(fuse::testing::max_magnitude(make_field(earth, centers).fill(misfit).to_host()), 1e-9);
  EXPECT_LT(fuse::testing::max_magnitude(make_field(written_out, centers).fill(misfit).to_host()), 1e-9);
}

TEST(Fields, FieldsAndStates) {
  const auto grid = small_grid(cpu(), 2, 2);
  const Values rates{1, 2, 3};
#include "blocks/fields/fields_1.inc"
  EXPECT_LT(scaled_error(values, {299.99675, 299.99025, 299.99675, 299.99025}), 1e-15);
  EXPECT_EQ(wind.size(), 4U);
  EXPECT_EQ(land.size(), 2U);
  EXPECT_EQ(rate.to_host(), rates);
  EXPECT_EQ(make_like(Soil{T, std::vector{T, T, T}}).salts.size(), 3U);
}

TEST(Expressions, PointFunctions) {
  const Gas gas{.R = 2, .cv = 4};
  const auto grid = small_grid(cpu());
  const auto rho = constant(grid, 3), e = ramp_field(grid);
#include "blocks/expressions/point_functions_1.inc"
  EXPECT_TRUE(holds_ramp(materialize(p), 1.5));
}

TEST(Expressions, Reductions) {
  const auto grid = small_grid(cpu());
  const auto rho = constant(grid, 2), T = ramp_field(grid), w = ramp_field(grid, "w", -1),
             q = constant(grid, 0);
  const auto land = make_field<bool>(grid, surface).fill([](const Position& p) { return p.column > 1; });
#include "blocks/expressions/reductions_1.inc"
  EXPECT_EQ(mass, 2 * 5 * 11);
  EXPECT_EQ(coldest, ramp(2, 0));
  EXPECT_EQ(fastest, ramp(4, 10));
  EXPECT_FALSE(bad);
}

TEST(Operators, OwnStencil) {
  const auto q = ramp_field(small_grid(cpu()));
#include "blocks/operators/your_own_stencil_1.inc"
  EXPECT_TRUE(holds(materialize(smooth), [](int c, int k) { return ramp(c, k) + (k % 10 == 0 ? 0 : 0.5); }));
}

TEST(Horizontal, Hyperdiffusion) {
  const auto cubed_sphere = small_sphere;
  const double radius = CubedSphere{}.radius, dt = 0.1, nu = std::pow(radius, 4) / 4;
  // The block makes its own grid, and takes a field on it for granted.
  const Grid<double> shared(cubed_sphere({}), uniform_levels(2, 0, 30e3), cpu());
  const auto T =
      make_field(shared, centers).fill([](const Position& p) { return std::sin(p.latitude * pi / 180); });
  const auto before = make_like(T).from_host(T.to_host());
#include "blocks/horizontal/horizontal_operators_1.inc"
  // The Laplacian of this harmonic is -2 / radius^2 times itself, though only in the mean on so few nodes.
  const auto overlap = [&](const auto& field) { return reduce(integral(field * before)); };
  EXPECT_NEAR(overlap(T) / overlap(before), 0.9, 1e-3);
}

TEST(Horizontal, Limiter) {
  const Grid<double> grid(small_sphere({}), uniform_levels(2, 0, 1), cpu());
  const auto wave = [&](double height) {
    return make_field(grid, centers).fill([=](const Position& p) { return height * std::sin(p.latitude); });
  };
  const auto q_old = wave(1), rho_new = constant(grid, 2), rho_q = make_like(q_old);
  const auto rho_q_new = wave(3);
#include "blocks/horizontal/limiting_a_tracer_1.inc"
  EXPECT_LE(fuse::testing::max_magnitude(rho_q.to_host()), 2 + 1e-12);
  EXPECT_GT(fuse::testing::max_magnitude(rho_q.to_host()), 1.9);
  EXPECT_NEAR(reduce(integral(rho_q)), reduce(integral(rho_q_new)), 1e-12 * reduce(integral(rho_new)));
}

TEST(Programs, Statements) {
  const auto grid = small_grid(cpu());
  const auto Y = ramp_field(grid), x = ramp_field(grid), y = ramp_field(grid), u = ramp_field(grid);
  const auto rho = constant(grid, 2), T = constant(grid, 5);
  const auto Yt = make_like(Y), a = make_like(Y), b = constant(grid, 1), K = make_like(Y);
  const auto qc = ramp_field(grid), qr = make_like(Y);
  const auto land = make_field<bool>(grid, surface).fill([](const Position& p) { return p.column > 1; });
  const double R = 3, heating = 1;
  const auto rate = 0.25 * qc;
  const auto tendency = [](const auto& field) { return 2.0 * field; };
  const auto kinetic = tendency, pressure = tendency;
#include "blocks/programs/statements_1.inc"
  EXPECT_TRUE(holds_ramp(Yt, 2));
  EXPECT_TRUE(holds_ramp(a, 1));
  EXPECT_TRUE(holds_ramp(b, 1, 1));
  EXPECT_TRUE(holds_ramp(qc, 0.75));
  EXPECT_TRUE(holds_ramp(qr, 0.25));
  EXPECT_TRUE(holds_ramp(p, 4));
  EXPECT_TRUE(holds(T, [](int column, int) { return column > 1 ? 6 : 5; }));
}

TEST(Programs, ChosenAtRunTime) {
  const auto rain = [](const auto& field) { return into(field) += 1.0; };
  const auto mixing = [](const auto& field) { return into(field) = 2.0 * field; };
  struct Settings {
    bool rain, mixing;
  };
  for (const Settings settings : {Settings{true, true}, {true, false}, {false, true}}) {
    const auto Y = ramp_field(small_grid(cpu()));
#include "blocks/programs/statements_2.inc"
    const double factor = settings.mixing ? 2 : 1;
    EXPECT_TRUE(holds_ramp(Y, factor, settings.rain ? factor : 0));
  }
}

TEST(Physics, Sweeps) {
  const Grid<double> grid(Columns(2), uniform_levels(10, 0, 1000), cpu());
  const auto theta = make_field(grid, centers).fill([](const Position& p) { return 300 + 0.5 * p.level; });
#include "blocks/physics/sweeps_1.inc"
  std::vector<Parcel<double>> plain{{300.5, 1}};
  for (int k = 0; k < 10; ++k)
    plain.push_back(plain[k].w2 <= 0 ? plain[k] : Rise{}(plain[k], 300 + 0.5 * k, 100.0));
  ASSERT_LT(plain[8].w2, 0);
  EXPECT_TRUE(is_near(materialize(theta_up), [&](int, int k) { return plain[k].theta; }));
  EXPECT_TRUE(is_near(materialize(w2), [&](int, int k) { return plain[k].w2; }));
}

TEST(Physics, PlainLoops) {
  const auto grid = small_grid(cpu());
  const auto water = constant(grid, 3), dz = constant(grid, 4);
  const auto runoff = make_field(grid, surface);
  const double porosity = 0.5;
#include "blocks/physics/plain_loops_1.inc"
  EXPECT_TRUE(holds(water, [](int, int) { return 2; }));
  EXPECT_EQ(runoff.to_host(), Values(5, 11));
}

TEST(Physics, Lists) {
  const auto grid = small_grid(cpu());
  const std::vector tracers{constant(grid, 3), constant(grid, 4)};
  const std::vector emissions{constant(grid, 2, surface), constant(grid, 6, surface)};
#include "blocks/physics/plain_loops_2.inc"
  EXPECT_TRUE(holds(tracers[0], [](int, int k) { return k < 2 ? 4 : 3; }));
  EXPECT_TRUE(holds(tracers[1], [](int, int k) { return k < 2 ? 7 : 4; }));
}

TEST(Physics, ExtraAxis) {
  const auto grid = small_grid(cpu());
  const auto flux = make_field(grid, faces);
  const Values irradiance(224, 2);
  const double mu = 0.5;
#include "blocks/physics/an_extra_axis_1.inc"
  EXPECT_TRUE(holds(flux, [](int, int) { return 448; }));
  tau.from_host(Values(tau.size(), 0.1));
  materialize(flux, axis_sum(beam));
  EXPECT_TRUE(is_near(flux, [&](int, int k) { return 448 * std::exp(-0.1 * (11 - k) / mu); }));
}

TEST(Implicit, Step) {
  const auto T = ramp_field(small_grid(cpu()), "T", 0.02);
  const auto conductivity = nonlinear_conductivity;
  const double time = 0, dt = 10;
  const Values before = first_column(T);
#include "blocks/implicit/implicit_solves_and_time_steps_1.inc"
  EXPECT_LT(scaled_error(step_back(first_column(T), dt, 1), before), 1e-9);
}

TEST(Diffusion, StateAndBudget) {
  // Two cells of 1 m, with masses of 2.
  const Grid<double> grid(Columns(1), uniform_levels(2, 0, 2), cpu());
  const auto T = constant(grid, 280), rho = constant(grid, 2);
  const auto T_ground = constant(grid, 290, surface), gained = make_field(grid, surface);
  const auto wind =
      make_field<Physical12>(grid, centers).from_host(std::vector(2, Physical12<double>{5, 10}));
  const std::vector tracers{constant(grid, 0), constant(grid, 5)};
  const double K = 1, dt = 1, velocity = 1;
#include "blocks/diffusion/implicit_diffusion_1.inc"
  // 3 y0 - y1 = x + b and 2 y1 - y0 = x, so the cells go 2/5 and 1/5 of the way to the ground's value.
  EXPECT_LT(scaled_error(T.to_host(), {284, 282}), 1e-15);
  EXPECT_NEAR(wind.to_host()[0][1], 6, 1e-14);
  EXPECT_LT(scaled_error(tracers[0].to_host(), {0.008, 0.004}), 1e-15);
  EXPECT_LT(scaled_error(tracers[1].to_host(), {3, 4}), 1e-15);
#include "blocks/diffusion/budgets_1.inc"
  const Values after = T.to_host();
  EXPECT_NEAR(gained.to_host()[0], 2 * (290 - after[0]) - 0.1, 1e-12);
  EXPECT_NEAR(gained.to_host()[0], 2 * (after[0] + after[1] - 284 - 282), 1e-12);
}

TEST(Implicit, Ensembles) {
  using Columns = TwoColumns;
  const std::complex<double> i(0, 1);
  const double A = 0.01, w = 0.05;
  std::vector<MatrixEntry<std::complex<double>>> entries;
  std::vector<std::complex<double>> values(64 * 64);
  for (int k = 0; k < 64; ++k) {
    entries.push_back({k, k, -0.01});
    values[65 * k] = i;
  }
#include "blocks/implicit/ensembles_1.inc"
  const std::complex<double> exact = std::exp(-1.0 + i * A * (1 - std::cos(100 * w)) / w);
  EXPECT_NEAR(rho.to_host()[0].re, exact.real(), 1e-8);
  EXPECT_NEAR(rho.to_host()[0].im, exact.imag(), 1e-8);
}

TEST(Embedding, Concatenation) {
  const auto column = small_grid(cpu(), 2, 5);
  const auto soil = small_grid(cpu(), 2, 3), snow = small_grid(cpu(), 2, 2);
  const auto T_soil = constant(soil, 280), theta = constant(soil, 0.5);
  const auto T_snow = constant(snow, 270), rho_snow = constant(snow, 2);
  const auto soil_conductivity = [](const auto& wetness) { return 2.0 * wetness; };
  const double dt = 0.1;
#include "blocks/embedding/slices_and_concatenation_1.inc"
  // The face between them has the conductivity 1.1.
  EXPECT_TRUE(is_near(T_soil, [](int, int level) { return level == 2 ? 278.9 : 280; }));
  EXPECT_TRUE(is_near(T_snow, [](int, int level) { return level == 0 ? 271.1 : 270; }));
}

TEST(Embedding, Parameters) {
  const auto grid = small_grid(cpu());
  const auto T = ramp_field(grid);
  const auto tendency = [](const auto& field) { return -0.5 * field; };
  const Values lengths{2, 6};
#include "blocks/embedding/your_stream_1.inc"
  EXPECT_TRUE(is_near(T, [](int c, int k) { return ramp(c, k) / (2 * 4); }));
}

TEST(Embedding, Benchmarks) {
#ifdef FUSE_TEST_WITHOUT_BENCHMARK
  GTEST_SKIP() << "this build does not link Google Benchmark";
#else
  const auto grid = small_grid(cpu());
  const auto T = constant(grid, 0);
  const auto heating = [](const auto& /*T*/) { return 1.0; };
  const double dt = 1;
#include "blocks/embedding/your_benchmarks_1.inc"
  char program[] = "test", brief[] = "--benchmark_min_time=0.001";
  char* arguments[] = {program, brief};
  int count = 2;
  benchmark::Initialize(&count, arguments);
  EXPECT_EQ(benchmark::RunSpecifiedBenchmarks("^diffusion/(fused|unfused|floor)"), 3U);
  benchmark::ClearRegisteredBenchmarks();
  EXPECT_GE(T.to_host()[0], 2);
#endif
}

TEST(Architecture, OneCall) {
  const auto grid = small_grid(cpu());
  const auto rho = constant(grid, 2), rho_q = constant(grid, 5), rain = make_field(grid, centers, "rain");
  const auto q_face = make_field(grid, faces, "q_face");
#include "blocks/architecture/one_call_from_start_to_end_1.inc"
  EXPECT_TRUE(holds(q_face, [](int, int) { return 2.5; }));
  EXPECT_TRUE(holds(rain, [](int, int) { return 0.25; }));
  EXPECT_NE(explain(work).find("#2 the statement into 'q_face' <- q\n  write q_face <- #2\n  #3"),
            std::string::npos);
}

TEST(Debugging, Compare) {
  const auto Y = ramp_field(small_grid(cpu())), Yt = make_like(Y);
  const auto tendency = [](const auto& field) { return 2.0 * lazy(2.0 * field); };
#include "blocks/debugging/does_fusing_pay_compare_1.inc"
  EXPECT_EQ(result.largest_difference(), 0);
  EXPECT_EQ(result.fused.kernels, 1);
  EXPECT_EQ(result.unfused.kernels, 2);
  EXPECT_TRUE(holds_ramp(Yt, 0));
}

TEST(Mpi, OneRank) {
#ifndef FUSE_WITH_MPI
  GTEST_SKIP() << "this build does not link MPI";
#else
  // Without mpirun, Open MPI would start a daemon.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  ASSERT_EQ(MPI_Init(nullptr, nullptr), MPI_SUCCESS);
  {
    const auto cubed_sphere = small_sphere;
    const auto gpu_of_rank = [](MPI_Comm ranks) {
      return gpu_count() > 0 ? fuse::gpu_of_rank(ranks) : cpu();
    };
#include "blocks/mpi/many_ranks_1.inc"
    EXPECT_EQ(grid.columns().count(), grid.columns().whole().count());
    const double volume = 4 * pi * std::pow(CubedSphere{}.radius, 2) * 30e3;
    EXPECT_NEAR(reduce(integral(constant(grid, 1))), volume, 1e-4 * volume);
  }
  EXPECT_EQ(MPI_Finalize(), MPI_SUCCESS);
#endif
}

#ifndef FUSE_WITH_NETCDF

TEST(Files, NeedNetcdf) { GTEST_SKIP() << "netCDF-C was not found"; }

#else

using fuse::testing::evenly, fuse::testing::Sample;

/// Works in an empty folder, since the blocks name their files.
class Files : public ::testing::Test {
 protected:
  void SetUp() override { std::filesystem::current_path(folder_ / ""); }
  void TearDown() override { std::filesystem::current_path(before_); }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  fuse::testing::ScratchFolder folder_;
};

TEST_F(Files, Interpolating) {
  const auto add_globe = [](Sample& sample) -> Sample& {
    return sample.axis("lat", evenly(91, -90, 2), "degrees_north")
        .axis("lon", evenly(180, 0, 2), "degrees_east");
  };
  constexpr std::size_t points = 91 * 180;
  Sample relief, analysis;
  Values elevation(points, -4000), t;
  std::fill(elevation.begin() + 45 * 180, elevation.end(), 500);
  add_globe(relief).variable("elevation", {"lat", "lon"}).values(elevation);
  // 10 K for each time, and the logarithm of the pressure.
  for (int time = 0; time < 4; ++time) {
    for (const double hectopascals : {1.0, 1100.0})
      t.insert(t.end(), points, 10 * time + std::log(100 * hectopascals));
  }
  add_globe(analysis).axis("time", evenly(4, 0, 6), "hours since 2000-01-01").axis("level", {1, 1100}, "hPa");
  analysis.variable("t", {"time", "level", "lat", "lon"}).values(t);
  std::filesystem::copy_file(relief.path(), "relief.nc");
  std::filesystem::copy_file(analysis.path(), "analysis.nc");
  const auto cubed_sphere = small_sphere;
#include "blocks/reading/reading_netcdf_1.inc"
  EXPECT_NEAR(std::ranges::min(heights), 0, 1e-9);
  EXPECT_NEAR(std::ranges::max(heights), 500, 1e-9);
  const Values pressures = p.to_host();
  EXPECT_TRUE(is_near(T, [&](int c, int k) { return 30 + std::log(pressures[30 * c + k]); }));
}

TEST_F(Files, OwnColumns) {
  Sample sample;
  sample.dimension("ncol", 2)
      .axis("z", {10, 20, 30}, "m")
      .variable("q", {"ncol", "z"})
      .values(evenly(6, 0, 1));
  std::filesystem::copy_file(sample.path(), "columns.nc");
#include "blocks/reading/a_file_s_own_columns_1.inc"
  EXPECT_TRUE(holds(humidity, [](int column, int k) { return 3 * column + k; }));
}

template <class Density, class Wind>
struct Flow {
  Density rho;
  Wind uh;
};

TEST_F(Files, OutputAndRestart) {
  const Grid<double> grid(small_sphere({}), uniform_levels(2, 0, 1), cpu());
  const double R = 2, dt = 60;
  const auto p = constant(grid, 8670);
  const auto advance = [](const auto& Y) { materialize(into(Y.rho) += 1.0); };
  for (const bool restart : {false, true}) {
    const Flow Y{.rho = constant(grid, 1), .uh = make_field<Covariant12>(grid, centers)};
    const std::int64_t last = restart ? 288 : 150;
#include "blocks/writing/output_and_checkpoints_1.inc"
    EXPECT_EQ(Y.rho.to_host()[0], 1 + last);
  }
  const NetcdfVariable written("run.nc", "ta", {.time = 1});
  EXPECT_EQ(written.times(), (Values{144 * dt, 288 * dt}));
  EXPECT_LT(scaled_error(written.values(), Values(2 * 181 * 360, 8670 / (R * 289))), 1e-12);
}

#endif

}  // namespace
