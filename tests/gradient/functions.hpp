// The point functions, sweeps and plain loops whose derivatives are tested.
#pragma once

#include <fuse/fuse.hpp>

namespace fuse::testing {

template <class T>
struct Rates {
  T of[2];
  int branch;
};

struct Factors {
  double scale;
};

struct Convert {
  template <class T>
  FUSE_HD Rates<T> operator()(T a, T b, Factors factors) const {
    const T matrix[2][2] = {{a + 3, b}, {T(1), a * b + 4}};
    Rates<T> rates{{a, T(factors.scale)}, a > b};
    solve_dense(matrix, rates.of, rates.of);
    return rates;
  }
};

/// No gradient can pass through it.
struct OnlyDoubles {
  FUSE_HD double operator()(double x) const { return x * x; }
};

struct Blur {
  double strength;

  template <class Window, class T>
  FUSE_HD T operator()(const Window& x, T weight) const {
    return x[0] + T(strength) * weight * (x[-1] - 2 * x[0] + x[1]);
  }
};

struct Fade {
  template <class T>
  FUSE_HD T operator()(T state, T x) const {
    return fuse::sin(state) / 2 + x * x;
  }
};

template <class T>
struct Parcel {
  T heat;
  T energy;
};

/// It stops early, and its output is not its state.
struct Rise {
  template <class T>
  FUSE_HD Parcel<T> operator()(Parcel<T> parcel, T around, T drag) const {
    return {parcel.heat + (around - parcel.heat) / 4, parcel.energy - drag * parcel.heat / 5};
  }

  template <class T>
  [[nodiscard]] FUSE_HD bool done(Parcel<T> parcel) const {
    return parcel.energy < 0;
  }

  template <class T>
  [[nodiscard]] FUSE_HD T output(Parcel<T> parcel) const {
    return parcel.heat * parcel.energy;
  }
};

/// Each level passes a share of its water on to the one below.
struct Seep {
  template <class T>
  FUSE_HD void operator()(ColumnView<T> water, T& runoff, ColumnView<const T> capacity, T share) const {
    for (int k = water.size() - 1; k >= 0; --k) {
      const T passed = share * water[k] / capacity[k];
      water[k] -= passed;
      (k > 0 ? water[k - 1] : runoff) += passed;
    }
  }

  template <class T>
  FUSE_HD void adjoint(ColumnView<T> water, T& /*runoff*/, ColumnView<const T> capacity, T share,
                       ColumnView<T> of_water, T& of_runoff, ColumnView<T> of_capacity, T& of_share) const {
    for (int k = water.size() - 1; k > 0; --k) water[k - 1] += share * water[k] / capacity[k];
    for (int k = 0; k < water.size(); ++k) {
      const T of_passed = ((k > 0 ? of_water[k - 1] : of_runoff) - of_water[k]) / capacity[k];
      of_water[k] += of_passed * share;
      of_capacity[k] -= of_passed * share * water[k] / capacity[k];
      of_share += of_passed * water[k];
    }
  }
};

struct Feed {
  template <class T>
  FUSE_HD void operator()(ColumnList<T> q, ListView<T> sources) const {
    for (int n = 0; n < q.size(); ++n) q[n][0] *= sources[n];
  }

  template <class T>
  FUSE_HD void adjoint(ColumnList<T> q, ListView<T> sources, ColumnList<T> of_q,
                       ListView<T&> of_sources) const {
    for (int n = 0; n < q.size(); ++n) {
      of_sources[n] += q[n][0] * of_q[n][0];
      of_q[n][0] *= sources[n];
    }
  }
};

/// It has no adjoint.
struct Stir {
  template <class T>
  FUSE_HD void operator()(ColumnList<T> q, ColumnList<T> work, T rate) const {
    const int levels = q[0].size();
    for (int index = 0; index < 2 * levels; ++index)
      work[index % 2][index / 2] = fuse::exp(rate * q[index % 2][index / 2]);
    for (int index = 0; index < 2 * levels; ++index)
      q[index % 2][index / 2] *= work[1 - index % 2][levels - 1 - index / 2];
  }
};

/// It reads more entries than one round has slopes for.
struct Convolve {
  template <class Table, class T>
  FUSE_HD T operator()(const Table& table, T x) const {
    T sum = 0;
    for (int term = 0; term < 11; ++term) sum = fuse::sin(sum) + table(term % table.extent(0)) * x;
    return sum;
  }
};

struct Filter {
  template <class T, class Table>
  FUSE_HD T operator()(T state, const Table& table, T x) const {
    return state * table(1) + table(x);
  }
};

}  // namespace fuse::testing
