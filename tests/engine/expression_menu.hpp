// The forms that random programs are wired from, each beside a plain loop that says what it means.
#pragma once

#include <cstddef>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <valarray>
#include <vector>

#include <fuse/fuse.hpp>

namespace fuse::testing {

using G = Grid<double>;
using Array = std::valarray<double>;
/// One column of every field. Columns are independent, so the interpreter takes one at a time.
using Column = std::vector<Array>;

/// An expression that no longer says which stages it needs, so that any can be wired to any other.
template <class L>
using Wire = detail::Expr<G, detail::Read<double, L::place>>;

template <class L>
struct Value {
  Wire<L> wire;
  std::function<Array(const Column&)> model;
};

template <class L>
struct Operands {
  Wire<L> x, y;
  Wire<Centers> c;
  Wire<Faces> f;
  Wire<Surface> s;
  Profile<G, Centers> profile;
  double t;
};

struct Numbers {
  Array x, y, c, f;
  double s;
  Array profile;
  double t;
};

template <class X>
struct Form {
  X expression;
  Array (*model)(const Numbers&);
};

template <class X>
Form<X> form(const X& expression, Array (*model)(const Numbers&)) {
  return {expression, model};
}

struct Decay {
  FUSE_HD double operator()(double state, double x) const { return 0.5 * (x - state); }
};

struct Pair {
  double first, second;
};

struct Rotate {
  FUSE_HD Pair operator()(double x, double y) const { return {0.6 * x + 0.8 * y, 0.6 * y - 0.8 * x}; }
};

inline Array means(const Array& x) {
  Array result(x.size() - 1);
  for (std::size_t k = 0; k < result.size(); ++k) result[k] = (x[k] + x[k + 1]) / 2;
  return result;
}

inline Array means_at_faces(const Array& x, double lowest) {
  Array result(x[x.size() - 1], x.size() + 1);
  result[0] = lowest;
  for (std::size_t k = 1; k < x.size(); ++k) result[k] = (x[k - 1] + x[k]) / 2;
  return result;
}

inline Array decay_downward(const Array& x, double start) {
  Array result(start, x.size() + 1);
  for (std::size_t k = x.size(); k-- > 0;) result[k] = 0.5 * (x[k] - result[k + 1]);
  return result;
}

// No form amplifies much, and a threshold is a fresh random number, so rounding stays small and flips no
// test.
template <class L>
auto forms(const Operands<L>& o) {
  const std::tuple anywhere{form(o.x, [](const Numbers& n) { return n.x; }),
                            form(o.t * o.x - o.y, [](const Numbers& n) -> Array { return n.t * n.x - n.y; }),
                            form(where(lazy(o.x > o.t), o.y, -o.x), [](const Numbers& n) {
                              Array result = n.y;
                              for (std::size_t k = 0; k < result.size(); ++k)
                                result[k] = n.x[k] > n.t ? n.y[k] : -n.x[k];
                              return result;
                            })};
  if constexpr (std::is_same_v<L, Centers>) {
    const auto dear = o.x / (1 + o.y * o.y);  // becomes a stage of its own under the stencil
    return std::tuple_cat(
        anywhere,
        std::tuple{
            form(to_centers(o.f), [](const Numbers& n) { return means(n.f); }),
            form(o.s * o.profile + o.x, [](const Numbers& n) -> Array { return n.s * n.profile + n.x; }),
            form(to_centers(to_faces(dear, bottom(set_value(o.t)), top(extrapolate))),
                 [](const Numbers& n) { return means(means_at_faces(n.x / (1.0 + n.y * n.y), n.t)); })});
  } else if constexpr (std::is_same_v<L, Faces>) {
    return std::tuple_cat(anywhere,
                          std::tuple{form(to_faces(o.c, bottom(set_value(o.s)), top(extrapolate)),
                                          [](const Numbers& n) { return means_at_faces(n.c, n.s); }),
                                     form(scan(faces, downward, Decay{}, o.c, o.s),
                                          [](const Numbers& n) { return decay_downward(n.c, n.s); })});
  } else {
    return std::tuple_cat(
        anywhere, std::tuple{form(at_top(o.f), [](const Numbers& n) { return Array{n.f[n.f.size() - 1]}; }),
                             form(fold(downward, Decay{}, o.c, o.s),
                                  [](const Numbers& n) { return Array{decay_downward(n.c, n.s)[0]}; })});
  }
}

template <class L>
auto every_statement(const Field<G, L>& field, const Operands<L>& o) {
  return std::apply(
      [&](const auto&... each) {
        return together((into(field) = each.expression)..., into(field) += o.x, into(field) -= o.x);
      },
      forms(o));
}

/// Never called: its type lists the stages of the one kernel that runs every program.
inline auto every_statement(const G& grid, const Operands<Centers>& c, const Operands<Faces>& f,
                            const Operands<Surface>& s) {
  return together(every_statement(make_field(grid, centers), c), every_statement(make_field(grid, faces), f),
                  every_statement(make_field(grid, surface), s),
                  into(make_field<Pair>(grid, centers)) = pointwise(Rotate{})(c.x, c.y),
                  when(!make_field<bool>(grid, surface)));
}

using AnyStatement =
    decltype(every_statement(std::declval<G>(), std::declval<Operands<Centers>>(),
                             std::declval<Operands<Faces>>(), std::declval<Operands<Surface>>()));

}  // namespace fuse::testing
