// Random chains of sweeps and stencils, which a specialised kernel deals out to shared loops, keeps in
// windows of registers, and writes over their own inputs.
#include <algorithm>
#include <array>
#include <functional>
#include <random>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/menu_functions.hpp"
#include "support/devices.hpp"
#include "support/program_share.hpp"
#include "support/scaled_error.hpp"

namespace fuse::testing {
namespace {

using Line = std::vector<double>;
/// A line of levels for each column and each point of the extra axis.
using Lines = std::vector<Line>;

/// One column of each operand of a form.
struct PlainOperands {
  Line c, other_c, f, other_f;
  double s;
};

Line line_of(int count, const std::function<double(int)>& value) {
  Line line(count);
  for (int k = 0; k < count; ++k) line[k] = value(k);
  return line;
}

/// The states of `Decay` before and after each value, listed from the bottom up.
Line decayed(Line x, double start, bool up) {
  if (!up) std::ranges::reverse(x);
  Line states{start};
  for (const double value : x) states.push_back(0.5 * (value - states.back()));
  if (!up) std::ranges::reverse(states);
  return states;
}

Line without(const Line& x, int lowest, int highest) { return {x.begin() + lowest, x.end() - highest}; }
Line means(const Line& x) {
  return line_of(static_cast<int>(x.size()) - 1, [&](int k) { return (x[k] + x[k + 1]) / 2; });
}
Line with_copied_ends(Line x) {
  x.insert(x.begin(), x.front());
  x.push_back(x.back());
  return x;
}
Line mixed(const Line& x, const Line& y, double shift) {
  return line_of(static_cast<int>(x.size()), [&](int k) { return 0.6 * x[k] - 0.4 * y[k] + shift; });
}

template <class G, bool WithAxis>
class Chains {
 public:
  Chains(unsigned seed, const Device& device)
      : random_(seed),
        grid_(Columns(WithAxis ? 3 : 35), uniform_levels(std::array{3, 4, 9, 17, 40}[below(5)], 0, 1),
              device),
        axis_(WithAxis ? 11 : 1) {
    for (int copy = 0; copy < 2; ++copy) {
      add_field(centers);
      add_field(faces);
      add_field(surface);
    }
  }

  /// Each round overwrites the fields with values that it has made from them.
  void expect_plain_results(int rounds) {
    const auto total = make_field(grid_, faces);
    using Statement =
        decltype(together(every_form(centers), every_form(faces), every_form(surface), sum_into(total)));
    std::vector<Statement> program;
    Lines summed;
    for (int round = 0; round < rounds; ++round) {
      std::apply([](auto&... pool) { (pool.restart(), ...); }, pools_);
      for (int count = 4 + below(14); count > 0; --count) {
        const int kind = below(7);
        kind < 3 ? add_value(centers) : (kind < 6 ? add_value(faces) : add_value(surface));
      }
      std::vector<Statement> stores{Statement(sum_into(total).node)};
      summed = pool(faces).values.back().lines;
      std::apply([&](auto&... pool) { (store(pool, stores), ...); }, pools_);
      program.push_back(together(stores));
    }
    materialize(in_order(program));
    const auto want = make_like(total, "").fill([&](const Position& at) {
      double sum = 0;
      for (int point = 0; point < axis_.count(); ++point)
        sum += summed[at.column * axis_.count() + point][at.level];
      return sum;
    });
    EXPECT_LE(scaled_error(total.to_host(), want.to_host(), 1), 1e-13);
    std::apply([&](auto&... pool) { (expect_fields(pool), ...); }, pools_);
  }

 private:
  /// An expression that no longer says which stages it needs, so that any can be wired to any other.
  template <class L>
  using Wire =
      detail::Expr<G, detail::Read<double, L::place, 0, 0, false, WithAxis ? detail::axis_width<G> : 1>>;

  template <class L>
  struct Value {
    Wire<L> wire;
    Lines lines;
  };

  template <class L>
  struct Pool {
    std::vector<std::conditional_t<WithAxis, AxisField<G, L>, Field<G, L>>> fields;
    std::vector<Lines> held;
    std::vector<Value<L>> values;

    void restart() {
      values.clear();
      for (std::size_t index = 0; index < fields.size(); ++index)
        values.push_back({Wire<L>(detail::lift(fields[index]).capture), held[index]});
    }
  };

  int below(int count) { return std::uniform_int_distribution(0, count - 1)(random_); }

  template <class L>
  Pool<L>& pool(L /*location*/) {
    return std::get<Pool<L>>(pools_);
  }

  /// Favours the latest values, which makes long chains.
  template <class L>
  const Value<L>& pick(L location) {
    const auto& values = pool(location).values;
    const int count = static_cast<int>(values.size());
    return values[count - 1 - below(below(2) == 0 ? count : 2)];
  }

  template <class F>
  F filled(const F& field, const Lines& lines) const {
    return field.fill([&](const Position& at) {
      return lines[at.column * axis_.count() + at.point][std::max(at.level, 0)];
    });
  }

  template <class L>
  void add_field(L location) {
    Lines& lines = pool(location).held.emplace_back(grid_.columns().count() * axis_.count());
    for (Line& line : lines)
      line = line_of(grid_.count(location), [&](int) { return below(2001) / 1000.0 - 1; });
    if constexpr (WithAxis) {
      pool(location).fields.push_back(filled(make_field(grid_, location, axis_), lines));
    } else {
      pool(location).fields.push_back(filled(make_field(grid_, location), lines));
    }
  }

  template <class X>
  static auto form(const X& expression, Line (*plain)(const PlainOperands&)) {
    return std::pair{expression, plain};
  }

  template <class L>
  static auto forms(const Wire<Centers>& c, const Wire<Centers>& other_c, const Wire<Faces>& f,
                    const Wire<Faces>& other_f, const Wire<Surface>& s) {
    using O = const PlainOperands&;
    if constexpr (std::is_same_v<L, Centers>) {
      return std::tuple{
          form(0.6 * c - 0.4 * other_c + 0.0, [](O o) { return mixed(o.c, o.other_c, 0); }),
          form(0.6 * c - 0.4 * from_above(f) + at_bottom(other_c),
               [](O o) { return mixed(o.c, without(o.f, 1, 0), o.other_c.front()); }),
          form(to_centers(f), [](O o) { return means(o.f); }),
          form(to_centers(to_faces(c, extrapolate)), [](O o) { return means(means(with_copied_ends(o.c))); }),
          form(set_boundary(c, extrapolate), [](O o) { return with_copied_ends(without(o.c, 1, 1)); }),
          form(scan(centers, upward, Decay{}, c, s),
               [](O o) { return without(decayed(o.c, o.s, true), 1, 0); }),
          form(scan(centers, upward, Decay{}, f, s),
               [](O o) { return without(decayed(o.f, o.s, true), 2, 0); }),
          form(scan(centers, downward, Decay{}, f, s),
               [](O o) { return without(decayed(o.f, o.s, false), 0, 2); }),
          form(scan(centers, downward, Decay{}, from_above(f), at_top(f)),
               [](O o) { return without(decayed(without(o.f, 1, 0), o.f.back(), false), 0, 1); })};
    } else if constexpr (std::is_same_v<L, Faces>) {
      return std::tuple{
          form(0.6 * f - 0.4 * other_f + s, [](O o) { return mixed(o.f, o.other_f, o.s); }),
          form(to_faces(c, extrapolate), [](O o) { return means(with_copied_ends(o.c)); }),
          form(scan(faces, upward, Decay{}, c, s), [](O o) { return decayed(o.c, o.s, true); }),
          form(scan(faces, downward, Decay{}, c, s), [](O o) { return decayed(o.c, o.s, false); }),
          form(scan(faces, upward, Decay{}, from_above(f), at_bottom(f)),
               [](O o) { return decayed(without(o.f, 1, 0), o.f.front(), true); }),
          form(scan(faces, downward, Decay{}, from_above(f), s),
               [](O o) { return decayed(without(o.f, 1, 0), o.s, false); }),
          form(scan(faces, downward, Decay{}, f, s),
               [](O o) { return without(decayed(o.f, o.s, false), 0, 1); })};
    } else {
      return std::tuple{
          form(at_top(c) - at_top(from_below(f)), [](O o) { return Line{o.c.back() - o.f[o.f.size() - 2]}; }),
          form(fold(upward, Decay{}, c, s), [](O o) { return Line{decayed(o.c, o.s, true).back()}; }),
          form(fold(downward, Decay{}, f, s), [](O o) { return Line{decayed(o.f, o.s, false).front()}; })};
    }
  }

  /// Never called: its type lists the stages of the forms.
  template <class L>
  auto every_form(L location) {
    const auto all = forms<L>(pick(centers).wire, pick(centers).wire, pick(faces).wire, pick(faces).wire,
                              pick(surface).wire);
    return std::apply(
        [&](const auto&... each) {
          const auto& field = pool(location).fields[0];
          return together((into(field) = each.first)..., into(field) = pick(location).wire);
        },
        all);
  }

  auto sum_into(const Field<G, Faces>& total) {
    if constexpr (WithAxis) {
      return into(total) = axis_sum(pool(faces).values.back().wire);
    } else {
      return into(total) = pool(faces).values.back().wire;
    }
  }

  template <class L>
  void add_value(L location) {
    const auto c = pick(centers), other_c = pick(centers);
    const auto f = pick(faces), other_f = pick(faces);
    const auto s = pick(surface);
    const auto all = forms<L>(c.wire, other_c.wire, f.wire, other_f.wire, s.wire);
    int left = below(std::tuple_size_v<decltype(all)>);
    const auto add = [&](const auto& form) {
      Lines lines(c.lines.size());
      for (std::size_t n = 0; n < lines.size(); ++n)
        lines[n] = form.second({c.lines[n], other_c.lines[n], f.lines[n], other_f.lines[n], s.lines[n][0]});
      pool(location).values.push_back({Wire<L>(lazy(form.first).capture), lines});
    };
    std::apply([&](const auto&... each) { ((left-- == 0 ? add(each) : void()), ...); }, all);
  }

  template <class L, class Statement>
  void store(Pool<L>& pool, std::vector<Statement>& stores) {
    for (std::size_t index = 0; index < pool.fields.size(); ++index) {
      const Value<L>& value = index == 0 ? pool.values.back() : pick(L{});
      const Statement assignment = into(pool.fields[index]) = value.wire;
      stores.push_back(assignment);
      pool.held[index] = value.lines;
    }
  }

  template <class L>
  void expect_fields(const Pool<L>& pool) const {
    for (std::size_t index = 0; index < pool.fields.size(); ++index) {
      const auto want = filled(make_like(pool.fields[index], ""), pool.held[index]);
      EXPECT_LE(scaled_error(pool.fields[index].to_host(), want.to_host(), 1), 1e-13);
    }
  }

  std::mt19937 random_;
  G grid_;
  ExtraAxis axis_;
  std::tuple<Pool<Centers>, Pool<Faces>, Pool<Surface>> pools_;
};

FUSE_DEVICE_SUITE(SweepPrograms);

TEST_P(SweepPrograms, MatchPlainLoops) {
  for (int seed = 0; seed < 240 && !HasFailure(); ++seed) {
    if (!takes_program(seed)) continue;
    SCOPED_TRACE("seed " + std::to_string(seed));
    detail::poisons_scratch() = seed % 5 != 0;
    const int rounds = 1 + seed / 3 % 2;
    if (seed % 3 == 0) Chains<Grid<double>, false>(seed, device).expect_plain_results(rounds);
    if (seed % 3 == 1)
      Chains<Grid<double, Flat, ColumnsFastest>, false>(seed, device).expect_plain_results(rounds);
    if (seed % 3 == 2) Chains<Grid<double>, true>(seed, device).expect_plain_results(rounds);
  }
}

// The sweeps of several fields share their loops, and a stencil of a sweep's result lags in that sweep's
// loop.
TEST_P(SweepPrograms, ShareOneLoopForEachDirection) {
  if (!device.is_gpu() || !detail::why_no_compiler().empty()) GTEST_SKIP() << "needs specialised kernels";
  const ScopedOptions options({.mapping = Mapping::columns_across_lanes, .engine = Engine::specialised_only});
  const Grid<double, Flat, ColumnsFastest> grid(Columns(3), uniform_levels(9, 0, 1), device);
  const auto there_and_back = [&] {
    const auto x = make_field(grid, centers);
    return into(x) =
               scan(centers, downward, Decay{}, lazy(to_centers(scan(faces, upward, Decay{}, x, 0))), 0);
  };
  const std::string source =
      explain_source(together(there_and_back(), there_and_back(), there_and_back())).at(0);
  int loops = 0;
  for (std::size_t at = 0; (at = source.find("for (int turn", at + 1)) != std::string::npos;) ++loops;
  EXPECT_EQ(loops, 2) << source;
}

}  // namespace
}  // namespace fuse::testing
