// Gradients of diffuse_z in seeded columns that are full of zero and infinite weights.
// Not in a short build
#include <cmath>
#include <fuse/gradient.hpp>
#include <random>
#include <string>
#include <vector>

#include "support/devices.hpp"

namespace fuse::testing {
namespace {

using Values = std::vector<double>;

FUSE_DEVICE_SUITE(Diffusion);

constexpr int columns = 300, cells = 4;

/// In every third column, the loss leaves out the cells that have no mass. Some of those hold NaN.
class HardColumns {
 public:
  HardColumns(const Device& device, unsigned seed)
      : grid(Columns(columns), uniform_levels(cells, 0, 1), device), random_(seed) {
    Values thickness = draw(cells, 0.5), density = draw(cells, 0.15), diffusivity = draw(cells + 1, 0.2, 0.1);
    Values old = draw(cells), weights = draw(cells), given = draw(1);
    for (int column = 0; column < columns; ++column) {
      // One face has some resistance, so that no amount is infinite.
      const int cell = static_cast<int>(random_() % cells);
      thickness[column * cells + cell] += 0.5;
      diffusivity[column * (cells + 1) + cell] = 1.5;
      double mass = 0;
      for (int at = column * cells; at < (column + 1) * cells; ++at) {
        mass += thickness[at] * density[at];
        if (thickness[at] * density[at] > 0) continue;
        if (column % 3 == 1) weights[at] = 0;
        if (column % 6 == 1 && random_() % 2 == 0) old[at] = NAN;
      }
      if (mass == 0) given[column] = 0;
    }
    dz.from_host(thickness);
    rho.from_host(density);
    K.from_host(diffusivity);
    x.from_host(old);
    counted.from_host(weights);
    takes_flux.from_host(given);
    for (const auto& end : {lower, upper}) end.from_host(draw(1));
    conductance.from_host(draw(1, 0.3, 0.3));
  }

  /// Compares both modes with one-sided differences, wherever the loss does not jump.
  template <class Bottom, class Top>
  void expect_differences(const Bottom& below, const Top& above) const {
    const auto step = diffuse_z_with_budget(x, K, 0.7, with_density(rho), bottom(below), top(above));
    // The last term makes the work read the conductance under any conditions.
    const auto work = into(loss) = step.through_bottom + 3 * step.through_top +
                                   column_sum(where(counted == 0, 0, counted * step.value)) +
                                   0 * min(conductance, 1);
    const Prepared forward = prepare(work);
    const auto expect_for = [&](const char* name, const auto& input) {
      const auto change = make_like(input), sensitivity = make_sensitivity(input);
      const auto of_loss = make_like(loss), loss_change = make_like(loss);
      materialize(of_loss, 1);
      materialize(adjoint(work, by_input(input, sensitivity), of_output(loss, of_loss)));
      const Prepared changes = prepare(tangent(work, by_input(input, change), of_output(loss, loss_change)));
      const Values start = input.to_host(), reverse = sensitivity.to_host();
      const int rows = static_cast<int>(start.size()) / columns;
      const auto loss_with = [&](int row, double step_size) {
        Values moved = start;
        for (int column = 0; column < columns; ++column) moved[column * rows + row] += step_size;
        input.from_host(moved);
        forward.run();
        return loss.to_host();
      };
      int compared = 0, wrong = 0;
      for (int row = 0; row < rows; ++row) {
        const Values far = loss_with(row, 2e-7), near = loss_with(row, 1e-7), before = loss_with(row, 0);
        Values unit(start.size());
        for (int column = 0; column < columns; ++column) unit[column * rows + row] = 1;
        change.from_host(unit);
        changes.run();
        const Values tangents = loss_change.to_host();
        for (int column = 0; column < columns && wrong < 3; ++column) {
          const double slope = (near[column] - before[column]) / 1e-7, found = reverse[column * rows + row];
          const double scale = 1 + std::abs(slope), again = (far[column] - before[column]) / 2e-7;
          const bool smooth = std::abs(again - slope) < 1e-4 * scale;
          compared += smooth ? 1 : 0;
          if (std::abs(tangents[column] - found) <= 1e-12 * (1 + std::abs(found)) &&
              (!smooth || std::abs(found - slope) < 1e-4 * scale))
            continue;
          if (!std::isfinite(before[column])) continue;
          ++wrong;
          ADD_FAILURE() << "by " << name << " at level " << row << " of column " << column << ": " << found
                        << " in reverse, " << tangents[column] << " forward, and " << slope
                        << " by differences\n"
                        << describe(column);
        }
      }
      EXPECT_GT(compared, 0.7 * columns * rows) << name;
    };
    expect_for("dz", dz);
    expect_for("rho", rho);
    expect_for("K", K);
    expect_for("x", x);
    expect_for("conductance", conductance);
    expect_for("lower", lower);
    expect_for("upper", upper);
  }

  const Grid<double> grid;
  const decltype(make_field(grid, centers)) dz = make_field(grid, centers);
  const decltype(with_thickness(dz)) layered = with_thickness(dz);
  const decltype(make_field(layered, centers)) x = make_field(layered, centers), rho = make_like(x),
                                               counted = make_like(x);
  const decltype(make_field(layered, faces)) K = make_field(layered, faces);
  const decltype(make_field(layered, surface)) loss = make_field(layered, surface), lower = make_like(loss),
                                               upper = make_like(loss), conductance = make_like(loss),
                                               takes_flux = make_like(loss);

 private:
  Values draw(int rows, double zeros = 0, double infinities = 0) {
    std::uniform_real_distribution<double> uniform;
    Values values(static_cast<std::size_t>(rows) * columns);
    for (double& value : values) {
      const double kind = uniform(random_);
      value = kind < zeros ? 0 : (kind < zeros + infinities ? HUGE_VAL : 0.5 + 2 * uniform(random_));
    }
    return values;
  }

  [[nodiscard]] std::string describe(int column) const {
    const auto of = [&](const auto& field) {
      const Values all = field.to_host();
      const auto rows = static_cast<std::ptrdiff_t>(all.size()) / columns;
      return ::testing::PrintToString(Values(all.begin() + column * rows, all.begin() + (column + 1) * rows));
    };
    return "dz " + of(dz) + ", rho " + of(rho) + ", K " + of(K) + ", x " + of(x) + ", conductance " +
           of(conductance);
  }

  std::mt19937 random_;
};

TEST_P(Diffusion, BetweenValues) {
  const HardColumns all(device, 1);
  all.expect_differences(set_value(all.lower), set_value(all.upper));
}

TEST_P(Diffusion, BetweenFluxes) {
  const HardColumns all(device, 2);
  all.expect_differences(set_flux(all.takes_flux * all.lower), set_flux(all.takes_flux * all.upper));
}

TEST_P(Diffusion, FromARobinConditionToAFlux) {
  const HardColumns all(device, 3);
  all.expect_differences(set_robin(all.conductance, all.lower), set_flux(all.takes_flux * all.upper));
}

TEST_P(Diffusion, FromAFluxToAnExchange) {
  const HardColumns all(device, 4);
  all.expect_differences(set_flux(all.takes_flux * all.lower), set_exchange(all.conductance, all.upper));
}

TEST_P(Diffusion, ThinLayersHaveTheSlopesOfVanishedOnesInFloat) {
  const Grid<float> grid(Columns(1), uniform_levels(4, 0, 1), device);
  const auto dz = make_field(grid, centers);
  const auto ground = make_field(grid, surface);
  const auto x = make_field(with_thickness(dz), centers);
  const auto robin = set_robin(on_grid(x.grid(), ground), 0);
  const auto by_dz = prepare_gradient(sum(column_sum(x * diffuse_z(x, 1, 1, bottom(robin)))), dz);
  // With a thickness d in the lowest layer alone, the two thick ones solve
  //   y2 - 2 = (y3 - y2) - y2 / (1/2 + d) and y3 - 3 = y2 - y3,
  // to first order. So y2 is 7 / (3 + 2 / (1/2 + d)), and y3 changes half as much. The loss leaves out the
  // others.
  x.from_host({0, 0, 2, 3});
  const double y2_by_d = 8.0 / 7, expected = 2 * y2_by_d + 3 * y2_by_d / 2;
  for (const float thickness : {0.0F, 1e-10F, 1e-20F, 1e-25F, 1e-35F}) {
    for (const float conductance : {1e10F, 1e20F, 1e30F, HUGE_VALF}) {
      dz.from_host({thickness, thickness, 1, 1});
      ground.from_host({conductance});
      EXPECT_NEAR(std::get<1>(by_dz.run()).to_host()[0], expected, 1e-5) << thickness << ", " << conductance;
    }
  }
}

}  // namespace
}  // namespace fuse::testing
