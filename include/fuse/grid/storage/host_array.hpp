// An array's contents on the host, in the array's own layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <fuse/grid/grid_data.hpp>

namespace fuse::detail {

class HostArray {
 public:
  explicit HostArray(const ScalarArray& array)
      : array_(&array), bytes_(Access::inside(cpu()), array.bytes()) {}

  FUSE_DETAIL_SETUP void download(const GridData& grid) {
    if (array_->is_view) return copy_view(grid, false);
    grid.runtime()->download(bytes_.data(), array_->buffer.data(), bytes_.bytes());
  }
  FUSE_DETAIL_SETUP void upload(const GridData& grid) const {
    if (array_->is_view) return copy_view(grid, true);
    grid.runtime()->upload(array_->buffer.data(), bytes_.data(), bytes_.bytes());
  }

  /// Every stored type fits in a double.
  [[nodiscard]] double get(std::int64_t column, int row, int point = 0) const {
    const std::byte* from = address(column, row, point);
    if (array_->shape.type == ScalarType::float64) return load<double>(from);
    if (array_->shape.type == ScalarType::float32) return load<float>(from);
    return load<int>(from);
  }

  void set(std::int64_t column, int row, double value, int point = 0) {
    const int end = point + 1 == array_->points() ? array_->chunks * array_->width : point + 1;
    for (; point < end; ++point) {
      std::byte* to = address(column, row, point);
      if (array_->shape.type == ScalarType::float64) store(to, value);
      if (array_->shape.type == ScalarType::float32) store(to, static_cast<float>(value));
      if (array_->shape.type == ScalarType::int32) store(to, static_cast<int>(value));
    }
  }

 private:
  FUSE_DETAIL_SETUP void copy_view(const GridData& grid, bool to_view) const {
    if (to_view) array_->check_writable();
    for (const ViewPart& part : array_->view) copy_part(*grid.runtime(), part, to_view);
    grid.runtime()->wait();
    const std::size_t size = size_of(array_->shape.type);
    for (const ViewPart& part : array_->view) {
      for (unsigned column = 1; part.shares_columns() && column < part.columns; ++column) {
        std::memcpy(address(part.first_column + column, part.first_row, 0),
                    address(part.first_column, part.first_row, 0), part.rows * size);
      }
    }
  }

  /// A level of a block at a time, so that nothing between the values is touched.
  FUSE_DETAIL_SETUP void copy_part(Runtime& runtime, const ViewPart& part, bool to_view) const {
    const Strided& view = part.memory;
    const std::int64_t columns = part.shares_columns() ? 1 : part.columns;
    for (std::int64_t column = 0, count = 0; column < columns; column += count) {
      count = view.block_columns - (column + view.skipped) % view.block_columns;
      if (count > columns - column) count = columns - column;
      const int size = size_of(array_->shape.type);
      const std::int64_t pitch = count == 1 ? size : view.column;
      for (int row = 0; row < part.rows; ++row) {
        std::byte* there = view.column_start(column) + row * view.level;
        std::byte* here = address(part.first_column + column, part.first_row + row, 0);
        runtime.copy_strided(to_view ? StridedCopy{there, pitch, here, array_->column_bytes, size, count}
                                     : StridedCopy{here, array_->column_bytes, there, pitch, size, count});
      }
    }
  }

  [[nodiscard]] std::byte* address(std::int64_t column, int row, int point) const {
    const int width = array_->width;  // a power of two
    const std::int64_t chunk = column * array_->chunks + (point >> __builtin_ctz(width));
    const std::int64_t index = row * width + (point & (width - 1));
    return bytes_.data() + chunk * array_->column_bytes + index * size_of(array_->shape.type);
  }

  template <class T>
  static T load(const std::byte* from) {
    T value;
    std::memcpy(&value, from, sizeof(T));
    return value;
  }
  template <class T>
  static void store(std::byte* to, T value) {
    std::memcpy(to, &value, sizeof(T));
  }

  const ScalarArray* array_;
  Buffer bytes_;
};

}  // namespace fuse::detail
