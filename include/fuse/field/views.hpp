// Fields that view the user's arrays without copying them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <fuse/field/state.hpp>
#include <fuse/grid/storage/footprint.hpp>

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

inline bool is_blocked(const Strides& strides, std::int64_t columns) {
  return strides.block_columns > 0 && strides.block_columns < columns;
}

FUSE_DETAIL_SETUP void check_strides(const Strides& strides, const ScalarArray& array) {
  constexpr std::int64_t longest = std::int64_t{1} << 44;
  const bool blocked = is_blocked(strides, array.columns);
  const auto check = [&](const char* what, std::int64_t stride, std::int64_t count) {
    if (stride >= (count > 1 && !strides.broadcast ? 1 : 0) && stride <= longest / (count > 1 ? count : 1))
      return;
    refuse({"the view '", array.name, "' has a ", what, " stride of ", stride,
            "; it must be positive and within memory; top_down reverses the levels, and broadcast allows 0"});
  };
  if (strides.block_columns < 0)
    refuse({"the view '", array.name, "' has blocks of ", strides.block_columns, " columns"});
  check("column", strides.column, blocked ? strides.block_columns : array.columns);
  check("level", strides.level, array.rows);
  check("block", strides.block, blocked ? (array.columns - 1) / strides.block_columns + 1 : 1);
}

FUSE_DETAIL_SETUP FieldPointer view_data(const GridPointer& grid, ArrayShape shape, int scalars,
                                         const void* data, bool read_only, const Strides& strides,
                                         const std::string& name) try {
  // The arrays of a local variable have everything but memory.
  List<ScalarType> types(scalars);
  for (ScalarType& type : types) type = shape.type;
  const auto field = make_field_data(grid, types, {.place = shape.place, .local = true}, name);
  const int size = size_of(shape.type);
  const bool blocked = is_blocked(strides, grid->columns.count());
  for (int scalar = 0; scalar < scalars; ++scalar) {
    auto array = std::make_shared<ScalarArray>(grid->describe_array(shape, field->front().name));
    check_strides(strides, *array);
    if (array->columns > 0 && (data == nullptr || reinterpret_cast<std::uintptr_t>(data) % size != 0))
      refuse({"the view '", array->name, "' was given a pointer that is null, or not aligned for its type"});
    if (array->columns > 0 && !grid->runtime()->reaches(data))
      refuse({"the view '", array->name,
              "' was given memory of the host or of another GPU, but its grid is on ", grid->device.name()});
    const std::int64_t lowest =
        scalar * strides.component + (strides.top_down ? (array->rows - 1) * strides.level : 0);
    array->is_view = true;
    array->expose();
    const Strided memory{static_cast<std::byte*>(const_cast<void*>(data)) + lowest * size,
                         (strides.top_down ? -size : size) * strides.level, strides.column * size,
                         blocked ? strides.block * size : 0, blocked ? strides.block_columns : one_block};
    const ViewPart whole{memory, 0, static_cast<unsigned>(array->columns), 0, array->rows};
    array->view.push_back(whole);
    if (whole.shares_columns() || whole.shares_rows()) array->read_only = shares_values;
    if (read_only) array->read_only = given_read_only;
    if (array->columns > 0 && !footprint_of(whole, size).nests())
      refuse({"the strides of the view '", array->name, "' may bring two of its values to one place"});
    for (int earlier = 0; earlier < scalar; ++earlier) {
      if (!may_overlap(*field->arrays[earlier], *array)) continue;
      refuse({"the strides of the view '", array->name,
              "' may bring two of its values to one place; component is the stride from one scalar of a "
              "value to the next"});
    }
    field->arrays[scalar] = std::move(array);
  }
  grid->failures.join_those_on_user_memory();
  return field;
}
FUSE_DETAIL_CATCH_NO_MEMORY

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
  const detail::FieldData& data = *detail::Access::inside(field);
  const detail::ScalarArray& array = data.front();
  if (array.shape.local) detail::refuse({"the local variable '", array.name, "' has no memory"});
  if (!data.grid->device.is_gpu()) data.grid->failures.wait_and_throw();
  data.grid->failures.join_those_on_user_memory();
  array.expose();
  return {reinterpret_cast<V*>(array.buffer.data()),
          Strides{.column = array.column_bytes / std::int64_t{sizeof(V)}}};
}

/// Queues the move of a state's unified memory: to the host for `cpu()`, and otherwise to its own GPU. Other
/// memory, and that of views, stays where it is.
template <State S>
void prefetch(const S& state, const Device& destination) {
  static_cast<void>(map_state(state, [&](const auto& field) {
    const detail::FieldData& data = *detail::Access::inside(field);
    for (const auto& array : data.arrays)
      data.grid->runtime()->prefetch(array->buffer.data(), array->buffer.bytes(), !destination.is_gpu());
    return field;
  }));
}

}  // namespace fuse
