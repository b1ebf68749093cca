// Gathers the values of all ranks' columns and puts them in the file's order, a few levels at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include <fuse/field/field_data.hpp>
#include <fuse/grid/shares/gather.hpp>
#include <fuse/io/output/file.hpp>
#include <fuse/io/output/interpolation.hpp>

namespace fuse::detail {

/// Gives the value at one of this rank's columns, a level and a point of the extra axis.
using OutputReader = std::function<double(std::int64_t, int, int)>;
/// Receives the values of one slab on the first rank, to write them or to compare them with a file's.
using OutputSink = std::function<void(const OutputArray&, const OutputSlab&, const std::vector<double>&)>;

/// The scalars that are sent together. They are a single scalar, or the eastward and northward components of
/// a vector, since interpolating either component needs both.
struct OutputScalars {
  ArrayShape shape;
  std::vector<const OutputArray*> arrays;
  std::vector<OutputReader> readers;
};

/// Downloads an array and reads from that copy. The array must outlive the result.
inline OutputReader array_reader(const GridData& grid, const ScalarArray& array) {
  const auto host = std::make_shared<HostArray>(array);
  host->download(grid);
  return [host](std::int64_t column, int k, int point) { return host->get(column, k, point); };
}

/// Reads the heights of the stored grid's points. The grid must outlive the result.
inline OutputReader altitude_reader(const GridData& grid, Place place) {
  const ScalarArray& stored = *grid.term(place, Term::height);
  if (!stored.shape.profile) return array_reader(grid, stored);
  return [&grid, place](std::int64_t column, int k, int /*point*/) {
    return expand_factors({.height = grid.ground[column].height}, reference_level(grid, place, k)).height;
  };
}

class OutputTransfer {
 public:
  /// `interpolation` is null if the file holds the columns as they are, and on all ranks but the first.
  OutputTransfer(const GridData& grid, const SphereInterpolation* interpolation, OutputSink sink)
      : grid_(grid), interpolation_(interpolation), sink_(std::move(sink)) {}

  /// Passes all the values to the sink. The call is collective. `record` is the index along the time axis,
  /// and is ignored for variables without one.
  void send(const OutputScalars& scalars, std::size_t record) const {
    const int rows = grid_.rows(scalars.shape.place);
    // All batches reuse these buffers, since getting fresh pages of memory costs as much as filling them.
    std::vector<std::vector<double>> values(scalars.readers.size());
    std::vector<double> levels;
    for (int point = 0; point < std::max(scalars.shape.points, 1); ++point) {
      for (int first = 0; first < rows; first += batch) {
        const int count = std::min(batch, rows - first);
        for (std::size_t index = 0; index < values.size(); ++index)
          collect(scalars.readers[index], scalars.shape.profile, point, first, count, values[index]);
        on_first_rank(grid_.columns, [&] {
          for (std::size_t index = 0; index < values.size(); ++index) {
            const OutputArray& array = *scalars.arrays[index];
            OutputSlab slab = whole_slab(array);
            std::size_t dimension = 0;
            const auto narrow = [&](std::size_t start, std::size_t length) {
              slab.start[dimension] = start;
              slab.count[dimension++] = length;
            };
            if (array.has_time()) narrow(record, 1);
            if (scalars.shape.points > 0) narrow(point, 1);
            if (scalars.shape.place != Place::surface) narrow(first, count);
            order_by_levels(scalars.shape, values, index, count, levels);
            sink_(array, slab, levels);
          }
        });
      }
    }
  }

 private:
  /// The number of levels that are gathered at once. It is large enough to use whole cache lines of each
  /// column, and small enough to limit the memory that the first rank needs.
  static constexpr int batch = 16;

  void collect(const OutputReader& reader, bool profile, int point, int first, int count,
               std::vector<double>& values) const {
    const std::int64_t columns = profile ? 1 : grid_.columns.count();
    on_all_ranks(grid_.columns, [&] { values.resize(columns * count); });
    for (std::int64_t column = 0; column < columns; ++column) {
      for (int k = 0; k < count; ++k) values[column * count + k] = reader(column, first + k, point);
    }
    if (!profile) values = gather_columns(grid_.columns, std::move(values), count);
  }

  /// Reorders scalar `index` from one column after another to one level after another, and interpolates it if
  /// the file has latitudes and longitudes.
  void order_by_levels(const ArrayShape& shape, const std::vector<std::vector<double>>& values,
                       std::size_t index, int rows, std::vector<double>& result) const {
    const std::vector<double>& given = values[index];
    if (interpolation_ != nullptr && !shape.profile) {
      if (values.size() == 2)
        return interpolation_->component(static_cast<int>(index), values[0], values[1], rows, result);
      if (shape.type == ScalarType::int32) return interpolation_->nearest(given, rows, result);
      return interpolation_->scalar(given, rows, result);
    }
    const std::size_t columns = given.size() / rows;
    result.resize(given.size());
    for (std::size_t column = 0; column < columns; ++column) {
      for (int k = 0; k < rows; ++k) result[k * columns + column] = given[column * rows + k];
    }
  }

  const GridData& grid_;
  const SphereInterpolation* interpolation_;
  OutputSink sink_;
};

}  // namespace fuse::detail
