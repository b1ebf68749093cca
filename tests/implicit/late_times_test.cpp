// Slow to compile
// On a float grid, a tendency that reads the time is as accurate after ten years as at the start.
#include <cmath>
#include <complex>
#include <numbers>

#include "support/devices.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

constexpr double decade = 3650 * 86400.0, omega = 2 * std::numbers::pi / 100;

struct Forced {
  explicit Forced(const Device& device) : grid(Columns(1), uniform_levels(1, 0, 1), device) {}

  /// Ten steps of 2.5 s, from `origin`, which is a whole number of periods.
  template <class Step>
  double from(double origin, const Step& step) {
    onset.set(origin + 1);
    y.from_host({1});
    for (int done = 0; done < 10; ++done) {
      time.set(origin + 2.5 * done);
      materialize(step(origin + 2.5 * done));
    }
    return y.to_host()[0];
  }

  [[nodiscard]] auto tendency() const {
    return
        [this](const auto& x, const auto& t) { return 0.1 * cos(omega * t) + 0.01 * (t - onset) - 0.02 * x; };
  }

  Grid<float> grid;
  Field<Grid<float>, Centers> y = make_field(grid, centers);
  Parameter<Grid<float>> time = make_parameter(grid, 0), onset = make_parameter(grid, 0),
                         dt = make_parameter(grid, 2.5);
};

struct Wave {
  template <class T>
  FUSE_HD T operator()(T amplitude, T frequency, T t) const {
    return amplitude * fuse::sin(frequency * t);
  }
};

struct Doubled {
  FUSE_HD float operator()(float t) const { return 2 * t; }
};

struct DoubleTime {
  FUSE_HD float operator()(float amplitude, double t) const {
    return amplitude * static_cast<float>(fuse::sin(omega * t));
  }
};

template <class T>
struct Phases {
  T sine;
  T cosine;
};

struct Turned {
  template <class T>
  FUSE_HD Phases<T> operator()(const Phases<T>& amplitudes, T t) const {
    return {amplitudes.sine * fuse::sin(T(omega) * t), amplitudes.cosine * fuse::cos(T(omega) * t)};
  }
};

FUSE_DEVICE_SUITE(LateTimes);

TEST_P(LateTimes, LeaveEachStepperAsAccurate) {
  Forced problem(device);
  const auto y = problem.y;
  const auto time = problem.time, dt = problem.dt;
  const auto f = problem.tendency();
  // With p(t) = 0.1 (0.02 cos + omega sin) / (0.02^2 + omega^2) + (t - 51) / 2, it is p + (1 - p(0)) e^(-0.02
  // t).
  const double gain = 0.1 / (4e-4 + omega * omega);
  const double exact = gain * omega - 13 + (26.5 - 0.02 * gain) * std::exp(-0.5);
  const auto expect = [&](const char* name, double truncation, const auto& step) {
    const double early = problem.from(0, step);
    EXPECT_NEAR(early, exact, truncation) << name;
    EXPECT_NEAR(problem.from(decade, step), early, 1e-6) << name;
  };
  expect("ssp_rk3", 2e-4, [&](double /*now*/) { return ssp_rk3(y, f, time, dt); });
  expect("a number and a parameter", 2e-4, [&](double now) { return ssp_rk3(y, f, now, dt); });
  expect("a sum of parameters", 2e-4, [&](double /*now*/) { return ssp_rk3(y, f, time + dt - 2.5, dt); });
  expect("backward_euler", 0.2, [&](double /*now*/) { return backward_euler(y, f, time, dt, 1); });
  const auto nothing = [](const auto& /*x*/) { return zero; };
  expect("ars343", 2e-4, [&](double /*now*/) { return ars343(y, nothing, f, time, dt, 1); });
  expect("rosenbrock_w", 4e-4, [&](double /*now*/) { return rosenbrock_w(y, f, time, dt); });
}

TEST_P(LateTimes, KeepTheirDigitsThroughPhasesAndChoices) {
  const Grid<float> grid(Columns(1), uniform_levels(1, 0, 1), device);
  const auto time = make_parameter(grid, 0);
  const double now = decade + 7.25;
  time.set(now);
  const auto t = detail::time_within(time, 0, 0);
  const auto z = height(grid, centers);
  const auto value = [&](const auto& x) { return materialize(x).to_host()[0]; };
  EXPECT_NEAR(value(sin(3 * z - omega * t)), std::sin(1.5 - omega * 7.25), 1e-7);
  EXPECT_NEAR(value(imag(exp(std::complex<double>(0, omega) * t))), std::sin(omega * 7.25), 1e-7);
  EXPECT_EQ(value(where(t > now - 1e-3, t, 0) - 100 * floor(t / 100) + min(-t, 0) + lazy(t)), 7.25);
  const auto wave = [&](const auto& x) { return pointwise(Wave{})(x, omega, t); };
  EXPECT_NEAR(value(wave(z)), 0.5 * std::sin(omega * 7.25), 1e-7);
  EXPECT_NEAR(value(band_entry<0>(linearize(wave, z).jacobian)), std::sin(omega * 7.25), 1e-7);
  EXPECT_EQ(value(pointwise(Doubled{})(t)), 2 * static_cast<float>(now));
  EXPECT_NEAR(value(pointwise(DoubleTime{})(z, t)), 0.5 * std::sin(omega * 7.25), 1e-7);
  const auto turned = pointwise(Turned{})(Phases<float>{2, 1}, t);
  EXPECT_NEAR(value(member(turned, &Phases<float>::sine)), 2 * std::sin(omega * 7.25), 1e-7);
  // A value that was not given to `set` replaces the digits of one that was.
  time.from_host({3});
  EXPECT_EQ(value(t), 3);
}

TEST_P(LateTimes, AreRefusedWhereOnlyAFloatCanHoldThem) {
  const Forced problem(device);
  const auto y = problem.y;
  const auto time = problem.time, dt = problem.dt;
  const auto field = make_field(problem.grid, surface);
  const auto f = [](const auto& /*x*/, const auto& t) { return pointwise(Doubled{})(t); };
  const auto g = [&](const auto& x, const auto& t) { return 0 * x + (t - decade); };
  const auto run = [&](const auto& step) {
    y.from_host({0});
    materialize(step);
    return y.to_host()[0];
  };
  time.set(100);
  EXPECT_NEAR(run(ssp_rk3(y, f, time, dt)), 506.25, 1e-4);
  time.set(decade);
  EXPECT_TRUE(throws_with<KernelError>([&] { return run(ssp_rk3(y, f, time, dt)); }, "declare it a double"));
  EXPECT_TRUE(throws_with([&] { return ssp_rk3(y, g, decade, 2.5); }, "a plain number is too coarse"));
  EXPECT_NEAR(run(ssp_rk3(y, [&](const auto& x, double t) { return g(x, t); }, decade, 2.5)), 3.125, 1e-6);
  field.from_host({10});
  EXPECT_NEAR(run(ssp_rk3(y, g, time + field, dt)), 28.125, 1e-5);
  field.from_host({1e8});
  EXPECT_TRUE(
      throws_with<KernelError>([&] { return run(ssp_rk3(y, g, time + field, dt)); }, "a float field"));
}

}  // namespace
}  // namespace fuse::testing
