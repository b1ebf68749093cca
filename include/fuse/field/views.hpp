// Fields that view memory without copying it: the user's arrays, and parts of other fields.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <fuse/field/state.hpp>
#include <fuse/grid/footprint.hpp>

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
};

/// Where a field's values lie on its device: that of column c and level k is `data[c * column + k * level]`.
template <class T>
struct ArrayOf {
  T* data;
  std::int64_t column;
  std::int64_t level;
};

namespace detail {

FUSE_DETAIL_SETUP void check_strides(const Strides& strides, const Plane& plane) {
  constexpr std::int64_t longest = std::int64_t{1} << 44;
  const bool blocked = strides.block_columns > 0 && strides.block_columns < plane.columns;
  const auto check = [&](const char* what, std::int64_t stride, std::int64_t count) {
    if (stride >= (count > 1 ? 1 : 0) && stride <= longest / (count > 1 ? count : 1)) return;
    refuse({"the view '", plane.name, "' has a ", what, " stride of ", stride,
            "; it must be positive and within memory, and top_down reverses the levels"});
  };
  if (strides.block_columns < 0)
    refuse({"the view '", plane.name, "' has blocks of ", strides.block_columns, " columns"});
  check("column", strides.column, blocked ? strides.block_columns : plane.columns);
  check("level", strides.level, plane.rows);
  check("block", strides.block, blocked ? (plane.columns - 1) / strides.block_columns + 1 : 1);
}

FUSE_DETAIL_SETUP FieldPointer view_data(const GridPointer& grid, PlaneShape shape, int scalars,
                                         const void* data, bool read_only, const Strides& strides,
                                         const std::string& name) {
  // The planes of a local variable have everything but memory.
  List<ScalarType> types(scalars);
  for (ScalarType& type : types) type = shape.type;
  const auto field = make_field_data(grid, types, {.place = shape.place, .local = true}, name);
  const int size = size_of(shape.type);
  for (int scalar = 0; scalar < scalars; ++scalar) {
    auto plane = std::make_shared<Plane>(grid->describe_plane(shape, field->front().name));
    check_strides(strides, *plane);
    if (plane->columns > 0 && (data == nullptr || reinterpret_cast<std::uintptr_t>(data) % size != 0))
      refuse({"the view '", plane->name, "' was given a pointer that is null, or not aligned for its type"});
    if (plane->columns > 0 && !grid->runtime()->reaches(data))
      refuse({"the view '", plane->name,
              "' was given memory of the host or of another GPU, but its grid is on ", grid->device.name()});
    const std::int64_t lowest =
        scalar * strides.component + (strides.top_down ? (plane->rows - 1) * strides.level : 0);
    plane->is_view = true;
    plane->read_only = read_only;
    plane->view = {static_cast<std::byte*>(const_cast<void*>(data)) + lowest * size,
                   (strides.top_down ? -size : size) * strides.level, strides.column * size,
                   strides.block * size, strides.block_columns == 0 ? one_block : strides.block_columns};
    bool overlaps = !footprint_of(*plane).nests();
    for (int earlier = 0; earlier < scalar; ++earlier)
      overlaps = overlaps || may_overlap(*field->planes[earlier], *plane);
    if (overlaps && !read_only && plane->columns > 0)
      refuse({"the strides of the view '", plane->name, "' may bring two of its values to one place"});
    field->planes[scalar] = std::move(plane);
  }
  return field;
}

FUSE_DETAIL_SETUP FieldPointer slice_data(const GridPointer& part, const FieldPointer& whole,
                                          std::int64_t first_column, int first_level) {
  const Plane& front = whole->front();
  if (front.shape.local) refuse({"the local variable '", front.name, "' has no memory to slice"});
  // On another stream, work on the two would not be in order.
  if (part->runtime() != whole->grid->runtime() && (part->device.is_gpu() || whole->grid->device.is_gpu()))
    refuse(
        {"slice: the grid and '", front.name, "' lie on different devices; make both grids from one Device"});
  const int rows = part->rows(front.shape.place);
  if (first_column < 0 || first_column > front.columns - part->columns.count() || first_level < 0 ||
      first_level > front.rows - rows) {
    refuse({"slice: ", part->columns.count(), " columns from ", first_column, " and ", rows, " levels from ",
            first_level, " do not lie within '", front.name, "', which has ", front.columns, " columns of ",
            front.rows});
  }
  auto slice = std::make_shared<FieldData>();
  slice->grid = part;
  for (const auto& source : whole->planes) {
    auto plane = std::make_shared<Plane>(part->describe_plane(source->shape, source->name));
    plane->is_view = true;
    plane->read_only = source->read_only;
    plane->owner = source;
    plane->view = source->layout();
    plane->view.start = plane->view.column_start(first_column) + first_level * plane->view.level;
    if (plane->view.block_columns != one_block)
      plane->view.skipped = (plane->view.skipped + first_column) % plane->view.block_columns;
    slice->planes.add(std::move(plane));
  }
  return slice;
}

template <class V, class Element>
inline constexpr bool made_of =
    std::is_same_v<RealOf<ScalarOf<V>>, Element> && sizeof(V) == scalar_count<V> * sizeof(Element);

template <class F>
concept ArrayField = is_field<F> && (F::layout == Layout::columns || F::layout == Layout::view);

}  // namespace detail

/// A field of scalars, or of `V`, in the user's memory on the grid's device. `data` is the first value in
/// memory of the first column, past any halo; through a pointer to const, the view is read-only. The memory
/// must outlive the work.
template <class V = void, AnyGrid G, Location L, class Element>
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

/// A view of part of `field`, as a field of the smaller grid `part`. Nothing is copied, and it can be
/// written.
template <AnyGrid G, detail::ArrayField F>
  requires std::same_as<typename G::Real, typename F::Grid::Real>
[[nodiscard]] auto slice(const G& part, const F& field, std::int64_t first_column, int first_level = 0) {
  return detail::Access::make<FieldView<G, typename F::Location, typename F::Value>>(detail::slice_data(
      detail::Access::inside(part), detail::Access::inside(field), first_column, first_level));
}

/// The memory of a field of scalars, for other code to use. The host can do so on the CPU, or in unified
/// memory after `synchronize`.
template <AnyGrid G, Location L, detail::Number V>
  requires(!std::same_as<V, bool>)
[[nodiscard]] ArrayOf<V> array_of(const Field<G, L, V>& field) {
  const detail::Plane& plane = detail::Access::inside(field)->front();
  if (plane.shape.local) detail::refuse({"the local variable '", plane.name, "' has no memory"});
  return {reinterpret_cast<V*>(plane.buffer.data()), plane.column_bytes / std::int64_t{sizeof(V)}, 1};
}

/// Queues the move of a state's unified memory: to the host for `cpu()`, and otherwise to its own GPU. Other
/// memory, and that of views, stays where it is.
template <State S>
void prefetch(const S& state, const Device& destination) {
  static_cast<void>(map_state(state, [&](const auto& field) {
    const detail::FieldData& data = *detail::Access::inside(field);
    for (const auto& plane : data.planes)
      data.grid->runtime()->prefetch(plane->buffer.data(), plane->buffer.bytes(), !destination.is_gpu());
    return field;
  }));
}

}  // namespace fuse
