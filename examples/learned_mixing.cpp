// Trains a small network inside a mixing scheme, through the time steps, from the final profiles alone.
#include <cmath>
#include <cstdio>
#include <fuse/gradient.hpp>
#include <random>
#include <vector>

#include "learning/adam.hpp"
#include "learning/boundary_layer.hpp"
#include "support/command_line.hpp"

namespace {

struct Settings {
  int columns = 32;
  int steps = 60;
  int epochs = 400;
  int seed = 1;
};

constexpr double dt = 60;

/// The winds and the stratifications differ between columns. Each `batch` has other ones.
auto evening(const fuse::Grid<double>& grid, int batch) {
  using namespace fuse;
  const auto noise = [=](const Position& at, double number) {
    return std::sin(number * static_cast<double>(at.column + batch * grid.columns().count() + 1));
  };
  return learning::Layer{make_field(grid, centers, "u").fill([&](const Position& at) {
                           return (9 + 4 * noise(at, 1.3)) * std::tanh(at.z / 150);
                         }),
                         make_field(grid, centers, "b").fill([&](const Position& at) {
                           return (1.2e-4 + 1e-4 * noise(at, 2.9)) * at.z;
                         })};
}

bool run(const Settings& settings, const fuse::Device& device) {
  using namespace fuse;
  const Grid<double> grid(Columns(settings.columns), uniform_levels(24, 0, 400), device);
  const auto cooling = make_parameter(grid, 3e-4, "cooling");
  const auto truth = [](const auto& Ri) { return 1 / square(1 + 5 * Ri); };

  std::mt19937 random(settings.seed);
  learning::Trained w1(grid, {8, 1}, random), w2(grid, {1, 8}, random);
  learning::Trained b1(grid, {8}, random), b2(grid, {1}, random);
  const auto network = make_network(dense_layer<8>(w1.table(), b1.table(), activation::Tanh{}),
                                    dense_layer(w2.table(), b2.table(), activation::Sigmoid{}));
  const auto learned = [&](const auto& Ri) { return network(log(Ri + 0.05) + 1); };

  const auto Y = evening(grid, 0), observed = make_like(Y);
  const auto observe = [&] {
    materialize(in_order(into(observed) = Y, repeat(settings.steps, mix(observed, cooling, truth, dt))));
  };
  const auto misfit = square(Y.u - observed.u) + square(100 * (Y.b - observed.b));
  const auto loss = sum(misfit / static_cast<double>(Y.u.size()));
  const auto hour = over_steps(settings.steps, mix(Y, cooling, learned, dt));
  const auto gradient = prepare_gradient(hour, loss, w1.table(), b1.table(), w2.table(), b2.table());
  const auto loss_on = [&](int batch) {
    materialize(Y, evening(grid, batch));
    observe();
    return std::get<0>(gradient.run());
  };

  const double untrained = loss_on(1);
  loss_on(0);
  std::printf("%8s %12s\n", "epoch", "loss");
  for (int epoch = 0; epoch < settings.epochs; ++epoch) {
    const auto [value, by_w1, by_b1, by_w2, by_b2] = gradient.run();
    const double rate = 0.05 * (1 - static_cast<double>(epoch) / settings.epochs);
    w1.descend(by_w1, rate);
    b1.descend(by_b1, rate);
    w2.descend(by_w2, rate);
    b2.descend(by_b2, rate);
    if (epoch % 10 == 0) std::printf("%8d %12.4e\n", epoch, value);
  }

  const auto Ri = make_profile(grid, centers).fill([](const Position& at) { return at.z / 400; });
  const auto at_first_column = [&](const auto& x) {
    const auto field = make_field(grid, centers);
    materialize(field, x);
    return field.to_host();
  };
  const std::vector<double> numbers = Ri.to_host(), wanted = at_first_column(truth(Ri)),
                            found = at_first_column(learned(Ri));
  std::printf("\n%8s %12s %12s\n", "Ri", "true", "learned");
  for (std::size_t k = 0; k < numbers.size(); ++k)
    std::printf("%8.4f %12.5f %12.5f\n", numbers[k], wanted[k], found[k]);

  const double trained = loss_on(1);
  std::printf("\nOn evenings that it has not seen, the loss falls from %.3g to %.3g.\n", untrained, trained);
  if (!(trained < untrained / 10)) std::puts("FAILED: the network has not learned enough.");
  return trained < untrained / 10;
}

}  // namespace

int main(int count, char** arguments) {
  Settings settings;
  examples::CommandLine flags("learned_mixing", "Trains a network inside a boundary layer's mixing.");
  flags.add_whole_number("--columns", settings.columns, "evenings to learn from");
  flags.add_whole_number("--steps", settings.steps, "steps of a minute until the profiles are compared");
  flags.add_whole_number("--epochs", settings.epochs, "steps of the optimiser");
  flags.add_whole_number("--seed", settings.seed, "the seed of the first weights", 0);
  flags.add_device();
  flags.add_shortcut("--quick", {"--columns", "3", "--steps", "6", "--epochs", "60"}, "a short run");
  return flags.run(count, arguments, [&] { return run(settings, flags.device()); });
}
