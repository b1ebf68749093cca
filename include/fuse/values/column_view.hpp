// A column, and a list of columns, as the function of `for_each_column` sees them. They are valid only until
// that function returns.
#pragma once

#include <type_traits>

#include <fuse/core/macros.hpp>
#include <fuse/values/scalars.hpp>

namespace fuse {
namespace detail {

/// Whether a `T` is stored as it is, so that there can be a reference to it.
template <class T>
concept StoredWhole = (Scalar<std::remove_const_t<T>> && !std::is_same_v<const T, const bool>) ||
                      is_sloped<std::remove_const_t<T>>;

/// An index outside the `count` values sets `strayed`, and reaches the first of them instead.
struct IndexGuard {
  int count;
  bool* strayed;

  FUSE_HD int operator()(int index) const {
    const bool inside = index >= 0 && index < count;
    if (!inside) *strayed = true;
    return inside ? index : 0;
  }
};

/// One scalar of a column, whose levels lie `stride` values apart.
struct ScalarRows {
  void* lowest;
  int stride;

  template <class T>
  [[nodiscard]] FUSE_HD T& at(int k) const {
    return static_cast<T*>(lowest)[k * stride];
  }
};

}  // namespace detail

/// The active levels of one column, numbered from 0 at the lowest.
template <class T>
class ColumnView {
  using Value = std::remove_const_t<T>;

 public:
  /// `find(scalar, index)` gives the `ScalarRows` of each scalar of a value. The guard's count is at least 1.
  template <class Find>
  FUSE_HD ColumnView(detail::IndexGuard guard, const Find& find) : guard_(guard) {
    const Value value{};
    detail::for_each_scalar(
        value, [&](auto scalar, int index) FUSE_DETAIL_FORCE_INLINE { rows_[index] = find(scalar, index); });
  }

  [[nodiscard]] FUSE_HD int size() const { return guard_.count; }

  FUSE_HD T& operator[](int k) const
    requires detail::StoredWhole<T>
  {
    return rows_[0].template at<T>(guard_(k));
  }

  /// The scalars of a record or a vector lie apart, so this gives a copy. It is const, since a change to it
  /// would be lost; `set` writes a level.
  FUSE_HD const Value operator[](int k) const
    requires(!detail::StoredWhole<T>)
  {
    Value value{};
    k = guard_(k);
    detail::for_each_scalar(value, [&](auto& scalar, int index) FUSE_DETAIL_FORCE_INLINE {
      using Scalar = std::remove_reference_t<decltype(scalar)>;
      scalar = static_cast<Scalar>(rows_[index].template at<detail::Stored<Scalar>>(k));
    });
    return value;
  }

  FUSE_HD void set(int k, const Value& value) const
    requires(!std::is_const_v<T>)
  {
    if constexpr (detail::StoredWhole<T>) {
      (*this)[k] = value;
    } else {
      k = guard_(k);
      detail::for_each_scalar(value, [&](auto scalar, int index) FUSE_DETAIL_FORCE_INLINE {
        rows_[index].template at<detail::Stored<decltype(scalar)>>(k) = scalar;
      });
    }
  }

 private:
  detail::IndexGuard guard_;
  detail::ScalarRows rows_[detail::scalar_count<Value>];
};

/// A list whose length is known only at run time. Each `Item` is what its field would be as an argument of
/// its own.
template <class Item>
class ListView {
 public:
  /// Only `find` knows the device's slots. The compiler sees through the call once all is inlined.
  FUSE_HD ListView(int count, const void* source, Item (*find)(const void* source, int index))
      : count_(count), source_(source), find_(find) {}

  [[nodiscard]] FUSE_HD int size() const { return count_; }
  FUSE_HD Item operator[](int index) const { return find_(source_, index); }

 private:
  int count_;
  const void* source_;
  Item (*find_)(const void*, int);
};

/// A list of columns. `q[n][k]` is level k of item n.
template <class T>
using ColumnList = ListView<ColumnView<T>>;

}  // namespace fuse
