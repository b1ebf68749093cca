#include "support/derivative_checks.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace fuse::testing {
namespace {

using Values = std::vector<std::vector<double>>;

template <class Visit>
void for_each_number(const detail::FieldData& field, const Visit& visit) {
  for (int scalar = 0; scalar < detail::length(field.arrays); ++scalar) {
    const detail::ScalarArray& array = *field.arrays[scalar];
    for (std::int64_t column = 0; column < array.columns; ++column) {
      for (int point = 0; point < array.points(); ++point) {
        for (int k = 0; k < array.rows; ++k) visit(scalar, column, k, point);
      }
    }
  }
}

Values get(const std::vector<HeldNumbers>& all) {
  Values values;
  for (const HeldNumbers& numbers : all) values.push_back(numbers.get());
  return values;
}

void set(const std::vector<HeldNumbers>& all, const Values& values) {
  for (std::size_t index = 0; index < all.size(); ++index) all[index].set(values[index]);
}

bool have_same_bits(const Values& a, const Values& b) {
  return std::ranges::equal(a, b, [](const auto& ours, const auto& theirs) {
    return std::ranges::equal(ours, theirs,
                              [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); });
  });
}

double largest_finite(const std::vector<double>& values) {
  double largest = 0;
  for (const double value : values)
    largest = std::isfinite(value) ? std::max(largest, std::fabs(value)) : largest;
  return largest;
}

/// Each number changes in proportion to itself, which keeps its sign. A value that is not finite has no
/// change.
Values direction_for(const std::vector<HeldNumbers>& all, std::mt19937& random) {
  Values values = get(all);
  for (std::size_t index = 0; index < all.size(); ++index) {
    for (std::size_t place = 0; place < values[index].size(); ++place) {
      double& value = values[index][place];
      value = all[index].real[place] && std::isfinite(value)
                  ? value * std::uniform_real_distribution(-1.0, 1.0)(random)
                  : 0;
    }
  }
  return values;
}

struct Product {
  double sum = 0;
  double size = 0;
};

/// A profile or a parameter has a sensitivity in each column, which all meet the same change. It must be a
/// scalar.
Product dot(const Values& sensitivities, const Values& changes) {
  Product product;
  for (std::size_t index = 0; index < changes.size(); ++index) {
    const std::size_t count = changes[index].size(), all = sensitivities[index].size();
    for (std::size_t place = 0; place < all; ++place) {
      const double term = sensitivities[index][place] * changes[index][place % count];
      product = {product.sum + term, product.size + std::fabs(term)};
    }
  }
  return product;
}

}  // namespace

HeldNumbers numbers_of(const detail::FieldPointer& field) {
  HeldNumbers numbers{[=] {
                        detail::HostField host(*field);
                        host.download();
                        std::vector<double> values;
                        for_each_number(*field, [&](int scalar, std::int64_t column, int k, int point) {
                          values.push_back(host[scalar].get(column, k, point));
                        });
                        return values;
                      },
                      [=](const std::vector<double>& values) {
                        detail::HostField host(*field);
                        auto next = values.begin();
                        for_each_number(*field, [&](int scalar, std::int64_t column, int k, int point) {
                          host[scalar].set(column, k, *next++, point);
                        });
                        host.upload();
                      },
                      {}};
  for_each_number(*field, [&](int scalar, std::int64_t, int, int) {
    numbers.real.push_back(field->arrays[scalar]->shape.type != detail::ScalarType::int32);
  });
  return numbers;
}

HeldNumbers numbers_of(const std::shared_ptr<const detail::TableData>& table) {
  const auto of_type = [=]<class Real>(Real /*type*/) {
    const std::size_t count = table->values.bytes() / sizeof(Real);
    return HeldNumbers{
        [=] {
          std::vector<Real> values(count);
          table->grid->runtime()->download(values.data(), table->values.data(), table->values.bytes());
          return std::vector<double>(values.begin(), values.end());
        },
        [=](const std::vector<double>& values) {
          const std::vector<Real> rounded(values.begin(), values.end());
          table->grid->runtime()->upload(table->values.data(), rounded.data(), table->values.bytes());
        },
        std::vector<bool>(count, true)};
  };
  return table->grid->real == detail::ScalarType::float32 ? of_type(0.0F) : of_type(0.0);
}

void scatter(const HeldNumbers& numbers, double low, double high, int seed) {
  std::mt19937 random(seed);
  std::vector<double> values = numbers.get();
  for (std::size_t place = 0; place < values.size(); ++place) {
    if (numbers.real[place]) values[place] = std::uniform_real_distribution(low, high)(random);
  }
  numbers.set(values);
}

::testing::AssertionResult check_derivatives(const DerivativeCase& tested) {
  std::mt19937 random(7);
  const Values x = get(tested.inputs), old_y = get(tested.outputs);
  set(tested.input_changes, direction_for(tested.inputs, random));
  const Values dx = get(tested.input_changes);
  const auto outputs_after = [&](const std::function<void()>& call, double step) {
    Values moved = x;
    for (std::size_t index = 0; index < x.size(); ++index) {
      for (std::size_t place = 0; place < x[index].size(); ++place)
        moved[index][place] += step * dx[index][place];
    }
    set(tested.inputs, moved);
    call();
    Values y = get(tested.outputs);
    set(tested.outputs, old_y);
    set(tested.inputs, x);
    return y;
  };

  const Values y = outputs_after(tested.work, 0), beside_tangent = outputs_after(tested.tangent, 0),
               dy = get(tested.output_changes);
  const double rounding = tested.in_float ? 0x1p-23 : 0x1p-52,
               step = tested.in_float ? 100 * tested.step : tested.step;
  const Values far = outputs_after(tested.work, step), near = outputs_after(tested.work, step / 8);
  bool changes = false;
  for (std::size_t index = 0; index < y.size(); ++index) {
    double far_rest = 0, near_rest = 0;
    const double size = largest_finite(y[index]), slope = largest_finite(dy[index]);
    for (std::size_t place = 0; place < y[index].size(); ++place) {
      const double value = y[index][place], change = dy[index][place];
      if (!tested.outputs[index].real[place] || !std::isfinite(value)) continue;
      if (!std::isfinite(change) ||
          !(std::fabs(beside_tangent[index][place] - value) <= 1000 * rounding * size))
        return ::testing::AssertionFailure()
               << "output " << index << "[" << place << "] is " << value << ", but the tangent gives "
               << beside_tangent[index][place] << " with the change " << change;
      far_rest += std::fabs(far[index][place] - value - step * change);
      near_rest += std::fabs(near[index][place] - value - step / 8 * change);
    }
    // A step that is 8 times shorter leaves 64 times less, and only 8 times less if the slope is wrong.
    const double noise = 30 * rounding * (size + slope) * static_cast<double>(y[index].size());
    if (!(near_rest <= far_rest / 40 + noise))
      return ::testing::AssertionFailure()
             << "the remainder of output " << index << " falls only from " << far_rest << " to " << near_rest
             << ", with slopes up to " << slope;
    changes = changes || slope > 0;
  }
  if (!changes) return ::testing::AssertionFailure() << "no output changes";
  if (!tested.adjoint) return ::testing::AssertionSuccess();

  // Each output counts about as much as any other.
  Values y_bar = dy, finite_dy = dy;
  for (std::size_t index = 0; index < y.size(); ++index) {
    const double slope = largest_finite(dy[index]);
    for (std::size_t place = 0; place < y[index].size(); ++place) {
      const bool counts = tested.outputs[index].real[place] && std::isfinite(y[index][place]);
      y_bar[index][place] =
          counts ? std::uniform_real_distribution(-1.0, 1.0)(random) / (slope > 0 ? slope : 1) : 0;
      if (!counts) finite_dy[index][place] = 0;
    }
  }
  set(tested.output_sensitivities, y_bar);
  tested.adjoint();
  if (!have_same_bits(get(tested.outputs), old_y) || !have_same_bits(get(tested.inputs), x))
    return ::testing::AssertionFailure() << "the adjoint has written an input or an output";
  const Product forward = dot(get(tested.output_sensitivities), finite_dy),
                reverse = dot(get(tested.input_sensitivities), dx);
  if (!(std::fabs(forward.sum - reverse.sum) <=
        (tested.in_float ? 1e-5 : 1e-12) * std::max(forward.size, reverse.size)))
    return ::testing::AssertionFailure()
           << "forward mode gives " << forward.sum << ", and reverse mode differs by "
           << reverse.sum - forward.sum << ", among terms of " << forward.size;
  return ::testing::AssertionSuccess();
}

}  // namespace fuse::testing
