// Fields as entries of a checkpoint. Each scalar array is one block of *packed* values: their exact bits,
// without padding, for the columns of all ranks in the order of the whole grid.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <fuse/field/field_data.hpp>
#include <fuse/grid/shares/gather.hpp>
#include <fuse/io/checkpoints/format.hpp>
#include <fuse/io/checkpoints/item.hpp>

namespace fuse::detail {

/// An entry, with the functions that move its block between the file and the program. `fetch` makes the block
/// for saving, and `store` puts a loaded block into the program. Both are collective, and only the first
/// rank's block counts.
struct CheckpointPart {
  CheckpointEntry entry;
  /// The entry's name in error messages.
  std::string label;
  std::function<CheckpointBlock()> fetch = [] { return CheckpointBlock(); };
  std::function<void(CheckpointBlock)> store = {};
};

inline const char* checkpoint_word(ScalarType type) {
  return type == ScalarType::float64 ? "float64" : (type == ScalarType::float32 ? "float32" : "int32");
}

inline const char* checkpoint_word(Place place) {
  return place == Place::centers ? "centers" : (place == Place::faces ? "faces" : "surface");
}

inline std::size_t packed_column_bytes(const ScalarArray& array) {
  return static_cast<std::size_t>(array.rows) * array.points() * size_of(array.shape.type);
}

/// Copies between a view and its packed values. Floats are copied as ints, because `HostArray` would widen
/// them to doubles, and that changes a signalling NaN.
inline void copy_packed_view(const GridData& grid, const ScalarArray& array, std::byte* packed,
                             bool to_array) {
  const bool wide = array.shape.type == ScalarType::float64;
  ScalarArray bits =
      grid.describe_array({wide ? ScalarType::float64 : ScalarType::int32, array.shape.place}, {});
  bits.is_view = true;
  bits.view = array.view;
  HostArray host(bits);
  if (!to_array) host.download(grid);
  const auto copy = [&](auto value, std::int64_t column, int k) {
    if (to_array) {
      std::memcpy(&value, packed, sizeof value);
      host.set(column, k, value);
    } else {
      value = static_cast<decltype(value)>(host.get(column, k));
      std::memcpy(packed, &value, sizeof value);
    }
    packed += sizeof value;
  };
  for (std::int64_t column = 0; column < array.columns; ++column) {
    for (int k = 0; k < array.rows; ++k) wide ? copy(0.0, column, k) : copy(0, column, k);
  }
  if (to_array) host.upload(grid);
}

/// Copies between an array and its packed values, which are in the order of `to_host`.
inline void copy_packed(const GridData& grid, const ScalarArray& array, std::byte* packed, bool to_array) {
  if (array.is_view) return copy_packed_view(grid, array, packed, to_array);
  CheckpointBlock padded(array.bytes());
  if (!to_array) grid.runtime()->download(padded.data(), array.buffer.data(), padded.size());
  const std::size_t size = size_of(array.shape.type);
  const int run = array.width == 1 ? array.rows : 1;
  // When an array is loaded, the last point of an extra axis also fills the unused rest of its chunk.
  const int points = to_array ? array.chunks * array.width : array.points();
  for (std::int64_t column = 0; column < array.columns; ++column) {
    for (int point = 0; point < points; ++point) {
      std::byte* chunk = padded.data() + (column * array.chunks + point / array.width) * array.column_bytes;
      std::byte* values =
          packed + (column * array.points() + std::min(point, array.points() - 1)) * array.rows * size;
      for (int k = 0; k < array.rows; k += run) {
        std::byte* there = chunk + (k * array.width + point % array.width) * size;
        std::byte* here = values + k * size;
        std::memcpy(to_array ? there : here, to_array ? here : there, run * size);
      }
    }
  }
  if (to_array) grid.runtime()->upload(array.buffer.data(), padded.data(), padded.size());
}

/// The entry for one scalar array. The grid and the array must outlive the result.
inline CheckpointPart array_part(const GridData& grid, const ScalarArray& array, const std::string& name,
                                 const std::string& form, const std::string& label) {
  const std::size_t column_bytes = packed_column_bytes(array);
  const auto fetch = [&grid, &array, column_bytes] {
    CheckpointBlock own;
    on_all_ranks(grid.columns, [&] {
      own.resize(array.columns * column_bytes);
      copy_packed(grid, array, own.data(), false);
    });
    if (array.shape.profile) return own;
    return gather_columns(grid.columns, std::move(own), column_bytes);
  };
  const auto store = [&grid, &array, column_bytes](CheckpointBlock block) {
    if (array.shape.profile) {
      block.resize(column_bytes);
      broadcast_bytes(grid.columns, block.data(), block.size());
    } else {
      block = scatter_columns(grid.columns, std::move(block), column_bytes);
    }
    on_all_ranks(grid.columns, [&] { copy_packed(grid, array, block.data(), true); });
  };
  const std::int64_t columns = array.shape.profile ? 1 : grid.columns.whole().count();
  return {{name, form, columns * column_bytes}, label, fetch, store};
}

/// Adds one entry that counts the fields of a state, and one entry for each scalar of each field.
inline void add_state_parts(std::vector<CheckpointPart>& parts, const std::string& name,
                            const std::vector<CheckpointField>& fields) {
  parts.push_back({{"data/" + name, text({"fields=", fields.size()})}, text({"'", name, "'"})});
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const auto& [data, kind] = fields[index];
    const std::string label = text({"field ", index, " of '", name, "' ('", data->front().name, "')"});
    for (int scalar = 0; scalar < length(data->arrays); ++scalar) {
      const ScalarArray& array = *data->arrays[scalar];
      const ArrayShape& shape = array.shape;
      if (shape.local) refuse({label, " is a local variable, which has no values to keep; use make_field"});
      const std::string form = text({checkpoint_word(shape.type), " ", checkpoint_word(shape.place),
                                     shape.profile ? " profile " : " columns ", kind,
                                     " scalars=", length(data->arrays), " points=", shape.points});
      parts.push_back(
          array_part(*data->grid, array, text({"data/", name, "/", index, "/", scalar}), form, label));
    }
  }
}

}  // namespace fuse::detail
