// Calls of any length on tiny grids, whose time is nearly all planning. Tests and benchmarks share them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <fuse/horizontal.hpp>
#include <memory>
#include <string>
#include <vector>

namespace fuse::testing {

/// Fields of ones to read, and as many to write.
class LongCalls {
 public:
  using Scalars = Field<Grid<double>, Centers>;

  struct Kind {
    const char* name;
    /// Builds and runs the call, and gives what `result()` must then hold at every point.
    double (LongCalls::*run)();
  };

  static std::vector<Kind> kinds() {
    return {{"statements", &LongCalls::statements},
            {"unfused", &LongCalls::unfused},
            {"increments", &LongCalls::increments},
            {"shared_sum", &LongCalls::shared_sum},
            {"masks", &LongCalls::masks},
            {"axis_sums", &LongCalls::axis_sums},
            {"views", &LongCalls::views},
            {"implicit", &LongCalls::implicit},
            {"hyperdiffusion", &LongCalls::hyperdiffusion},
            {"horizontal_steps", &LongCalls::horizontal_steps},
            {"messages", &LongCalls::messages},
            {"calls_with_messages", &LongCalls::calls_with_messages}};
  }

  LongCalls(const Device& device, int count)
      : grid_(periodic_box({.elements = {1, 1}, .nodes = 2}), uniform_levels(levels, 0, 1), device),
        count_(count),
        memory_(detail::Access::inside(device), sizeof(double) * 4 * levels * count) {
    for (int index = 0; index < count; ++index) {
      in_.push_back(make_field(grid_, centers).fill([](const Position& /*at*/) { return 1; }));
      out_.push_back(make_field(grid_, centers));
      spectra_.push_back(make_field(grid_, centers, ExtraAxis(3)));
    }
  }

  [[nodiscard]] const Scalars& result() const { return out_.back(); }

 private:
  static constexpr int levels = 2;

  template <class Make>
  auto for_each(const Make& make) const {
    std::vector<decltype(make(0))> all;
    all.reserve(count_);
    for (int index = 0; index < count_; ++index) all.push_back(make(index));
    return all;
  }

  double statements() {
    materialize(for_each([&](int i) { return into(out_[i]) = 2 * in_[i]; }));
    return 2;
  }

  double unfused() {
    const ScopedOptions options({.unfused = true});
    materialize(together(for_each([&](int i) {
      return in_order(into(out_[i]) = lazy(2 * in_[i]), into(out_[i]) += lazy(2 * in_[i]));
    })));
    return 4;
  }

  double increments() {
    materialize(in_order(into(result()) = in_[0], std::vector(count_, into(result()) += in_[0])));
    return 1 + count_;
  }

  double shared_sum() {
    auto total = lazy(in_[0] + in_[0]);
    for (const Scalars& x : in_) total = lazy(total + x);
    materialize(for_each([&](int i) { return into(out_[i]) = total + in_[i]; }));
    return 3 + count_;
  }

  double masks() {
    materialize(for_each([&](int i) { return when(at_top(in_[i]) > 0, into(result()) = 2 * in_[i]); }));
    return 2;
  }

  double axis_sums() {
    materialize(for_each(
        [&](int i) { return in_order(into(spectra_[i]) = in_[i], into(out_[i]) = axis_sum(spectra_[i])); }));
    return 3;
  }

  /// The tracers of one array, q(nproma, nlev, ntracer, nblocks), which interleave.
  double views() {
    const Strides strides{.column = 1, .level = 2, .block_columns = 2, .block = 2 * levels * count_};
    const auto q = for_each([&](int i) {
      return make_view(grid_, centers, reinterpret_cast<double*>(memory_.data()) + 2 * levels * i, strides);
    });
    materialize(q, in_);
    materialize(out_, q);
    return 1;
  }

  double implicit() {
    const auto decay = [](const auto& q) { return div_z(grad_z(q), zero_flux) - q; };
    materialize(for_each(
        [&](int i) { return in_order(into(out_[i]) = in_[i], backward_euler(out_[i], decay, 0, 1)); }));
    return 0.5;
  }

  static auto hyperdiffused(const Scalars& q) {
    const auto laplacian = [](const auto& s) { return div_h(grad_h(s), weak); };
    return dss(q - laplacian(dss(laplacian(q))));
  }

  double hyperdiffusion() {
    materialize(out_, map_state(in_, hyperdiffused));
    return 1;
  }

  double horizontal_steps() {
    materialize(
        in_order(into(result()) = in_[0], std::vector(count_, into(result()) = hyperdiffused(result()))));
    return 1;
  }

  [[nodiscard]] auto check(int i) const { return require(in_[i] > 0, "tracer " + std::to_string(i)); }

  double messages() {
    materialize(into(result()) = in_[0], for_each([&](int i) { return check(i); }));
    return 1;
  }

  double calls_with_messages() {
    for (int i = 0; i < count_; ++i) materialize(into(result()) = in_[0], check(i));
    synchronize(grid_);
    return 1;
  }

  Grid<double> grid_;
  int count_;
  detail::Buffer memory_;
  std::vector<Scalars> in_;
  std::vector<Scalars> out_;
  std::vector<AxisField<Grid<double>, Centers>> spectra_;
};

}  // namespace fuse::testing
