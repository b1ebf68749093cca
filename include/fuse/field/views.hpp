// Fields that view the user's arrays without copying them.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>

#include <fuse/field/state.hpp>

namespace fuse {

/// How an array is laid out, in elements. Fortran's `a(ncol, nlev)` is `{.column = 1, .level = ncol}`, and
/// its `a(nproma, nlev, nblocks)` adds `.block_columns = nproma, .block = nproma * nlev`.
struct Strides {
  std::int64_t column = 0;
  std::int64_t level = 1;
  /// The first level in memory is the highest.
  bool top_down = false;
  /// 0 if the columns do not come in blocks.
  int block_columns = 0;
  std::int64_t block = 0;
  /// From one scalar of a vector or a record to the next.
  std::int64_t component = 0;
  /// Allows a column or level stride of 0, with which one value stands for all. Such a view cannot be
  /// written.
  bool broadcast = false;
};

/// Where a field's values lie on its device, in the terms that `make_view` takes.
template <class T>
struct ArrayOf {
  T* data;
  Strides strides;
};

namespace detail {

FieldPointer view_data(const GridPointer& grid, ArrayShape shape, int scalars, const void* data,
                       bool read_only, const Strides& strides, const std::string& name);

/// Returns the array of a field of scalars, and notes that the user can now reach its memory.
const ScalarArray& expose_to_user(const FieldData& field);

void prefetch_arrays(const FieldData& field, bool to_host);

template <class V, class Element>
inline constexpr bool made_of =
    std::is_same_v<RealOf<ScalarOf<V>>, Element> && sizeof(V) == scalar_count<V> * sizeof(Element);

}  // namespace detail

/// A field of scalars, or of `V`, in the user's memory on the grid's device. `data` is the first value in
/// memory of the first column, past any halo; through a pointer to const, the view is read-only. The memory
/// must outlive the work.
template <class V = void, AnyGrid G, Location L, class Element>
  requires(!std::is_class_v<Element>)
[[nodiscard]] auto make_view(const G& grid, L /*location*/, Element* data, const Strides& strides,
                             const std::string& name = {}) {
  using Plain = std::remove_const_t<Element>;
  using Value = std::conditional_t<std::is_void_v<V>, Plain, V>;
  static_assert(
      (std::same_as<Plain, typename G::Real> || std::same_as<Plain, int>) && detail::made_of<Value, Plain>,
      "fuse::make_view takes a pointer to ints, or to reals of the grid's precision, of which the field's "
      "values are made");
  return detail::Access::make<FieldView<G, L, Value>>(
      detail::view_data(detail::Access::inside(grid), {detail::scalar_type<Plain>, L::place},
                        detail::scalar_count<Value>, data, std::is_const_v<Element>, strides, name));
}

/// The memory of a field of scalars, for other code to use. The host can do so on the CPU, or in unified
/// memory after `synchronize`. On the CPU this is a host read, and later calls that write the field throw
/// their failures at once.
template <AnyGrid G, Location L, detail::Number V>
  requires(!std::same_as<V, bool>)
[[nodiscard]] ArrayOf<V> array_of(const Field<G, L, V>& field) {
  const detail::ScalarArray& array = detail::expose_to_user(*detail::Access::inside(field));
  return {reinterpret_cast<V*>(array.buffer.data()),
          Strides{.column = array.column_bytes / std::int64_t{sizeof(V)}}};
}

/// Queues the move of a state's unified memory: to the host for `cpu()`, and otherwise to its own GPU. Other
/// memory, and that of views, stays where it is.
template <State S>
void prefetch(const S& state, const Device& destination) {
  static_cast<void>(map_state(state, [&](const auto& field) {
    detail::prefetch_arrays(*detail::Access::inside(field), !destination.is_gpu());
    return field;
  }));
}

}  // namespace fuse

#ifndef FUSE_COMPILED_LIBRARY
#include <fuse/field/views.ipp>
#endif
