// Richards' equation for Python: a time step, and the misfit to observed moisture with its gradient.
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <fuse/python.hpp>
#include <span>
#include <stdexcept>
#include <utility>

#include "soil/richards.hpp"

namespace {

using namespace fuse;

using Water = FieldView<Grid<double>, Centers>;
using Rain = FieldView<Grid<double>, Surface>;
/// The values of alpha, n and K_s.
using Unknowns = std::array<double, 3>;
/// A series has time as its first index, and stays on the host.
template <int Rank>
using Series =
    nanobind::ndarray<const double, nanobind::ndim<Rank>, nanobind::c_contig, nanobind::device::cpu>;

/// A loam whose unknowns are parameters, since a gradient cannot be by a plain number.
struct UncertainSoil {
  UncertainSoil(const Grid<double>& grid, const Unknowns& values)
      : alpha(make_parameter(grid, values[0], "alpha")),
        n(make_parameter(grid, values[1], "n")),
        K_s(make_parameter(grid, values[2], "K_s")) {
    if (!(values[0] > 0 && values[1] > 1 && values[2] > 0 &&
          std::isfinite(values[0] + values[1] + values[2])))
      throw std::invalid_argument("'hydraulics' must have alpha > 0, n > 1 and K_s > 0, all finite");
  }

  [[nodiscard]] auto record() const {
    const soil::Soil loam;
    return make_record<soil::Soil>(loam.theta_r, loam.theta_s, alpha, n, K_s, loam.storage);
  }

  Parameter<Grid<double>> alpha, n, K_s;
};

auto take_step(const Water& theta, const Rain& drained, const Rain& rain, const Unknowns& hydraulics,
               double dt) {
  return soil::richards_step(theta, drained, UncertainSoil(theta.grid(), hydraulics).record(), rain, dt);
}

/// Sets a field to its values at one time of a series.
template <class F, class S>
void load(const F& field, const S& series, int step) {
  field.from_host(std::span(series.data() + step * field.size(), field.size()));
}

std::pair<double, Unknowns> misfit(const Water& start, const Water& weights, const Series<2>& rain_series,
                                   const Series<3>& observed_series, const Unknowns& hydraulics, double dt) {
  const Grid<double> grid = start.grid();
  const std::size_t steps = rain_series.shape(0), columns = grid.columns().count(),
                    cells = grid.count(centers);
  if (rain_series.shape(1) != columns)
    throw std::invalid_argument("'rain' must have the shape (steps, columns)");
  if (observed_series.shape(0) != steps || observed_series.shape(1) != columns ||
      observed_series.shape(2) != cells)
    throw std::invalid_argument("'observed' must have the shape (steps, columns, cells)");

  const UncertainSoil unknown(grid, hydraulics);
  const auto theta = make_field(grid, centers, "theta"), observed = make_field(grid, centers, "observed");
  const auto rain = make_field(grid, surface, "rain"), drained = make_field(grid, surface, "drained");
  const auto squares = make_field(grid, centers, "squares");
  materialize(into(theta) = start);

  const auto step = in_order(soil::richards_step(theta, drained, unknown.record(), rain, dt),
                             into(squares) += square(weights * (theta - observed)));
  const auto before_step = [&](int index) {
    load(rain, rain_series, index);
    load(observed, observed_series, index);
  };
  const auto gradient = prepare_gradient(over_steps(static_cast<int>(steps), step, before_step), sum(squares),
                                         unknown.alpha, unknown.n, unknown.K_s);
  const auto [loss, by_alpha, by_n, by_conductivity] = gradient.run();
  return {loss, {by_alpha, by_n, by_conductivity}};
}

}  // namespace

NB_MODULE(soil, extension) {
  using namespace fuse::python;
  const Levels metre_deep = uniform_levels(20, -1, 0);
  extension.attr("cells") = metre_deep.count();
  extension.def("gpu_count", &gpu_count, "Returns how many GPUs the package can use.");
  define<double>(extension, "step", "Takes one implicit step in a soil whose hydraulics are (alpha, n, K_s).",
                 metre_deep, take_step, updated("theta", centers), updated("drained", surface),
                 input("rain", surface), value<Unknowns>("hydraulics"), value("dt"));
  define<double>(extension, "misfit",
                 "Returns the sum of (weights * (theta - observed))**2 after each step, and its gradient by "
                 "the hydraulics.",
                 metre_deep, misfit, input("start", centers), input("weights", centers),
                 value<Series<2>>("rain"), value<Series<3>>("observed"), value<Unknowns>("hydraulics"),
                 value("dt"));
}
