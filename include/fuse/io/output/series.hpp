// Creates or continues an output file, and adds each record either whole or not at all. A record is NetCDF's
// term for the values of all variables at one time.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fuse/io/output/append.hpp>
#include <fuse/io/output/checks.hpp>
#include <fuse/io/output/claim.hpp>
#include <fuse/io/output/source.hpp>
#include <fuse/io/output/values.hpp>

namespace fuse::detail {

/// Does the work of an `Output`. Its constructor and `write` are collective, and only the first rank touches
/// the file.
class OutputSeries {
 public:
  OutputSeries(const std::string& path, std::vector<OutputSource> sources, const OutputOptions& options)
      : sources_(with_layer_altitudes(std::move(sources))),
        grid_(checked_grid(sources_, options)),
        layout_(*grid_, sources_, options),
        overwrite_after_(options.overwrite_after) {
    bool continues = false;
    on_first_rank(grid_->columns, [&] {
      continues = claim_.emplace(path, options).continues();
      if (options.latitudes > 0)
        interpolation_.emplace(grid_->columns.whole(), layout_.find("lat")->values,
                               layout_.find("lon")->values);
    });
    broadcast_bytes(grid_->columns, &continues, sizeof continues);
    continues ? continue_earlier(options) : create(options);
  }

  void write(double time) {
    on_all_ranks(grid_->columns, [&] { grid_->failures.wait_and_throw(); });
    on_first_rank(grid_->columns, [&] {
      if (!std::isfinite(time) || time <= latest_) {
        refuse({"the times of '", claim_->path(), "' must be finite and increase, but got ",
                number_text(time), std::isfinite(latest_) ? " after " + number_text(latest_) : ""});
      }
      check_untouched();
      drop_earlier_run_from(time);
      bytes_ = claim_->file().size();
    });
    try {
      add_record(time);
      on_first_rank(grid_->columns, [&] {
        if (records_ + 1 >= overwrite_after_) claim_->publish();
      });
    } catch (...) {
      // NetCDF may have counted the record although only a part of it was written, so the record is cut off.
      on_first_rank(grid_->columns, [&] { cut_output_file(claim_->file(), records_, bytes_); });
      throw;
    }
    ++records_;
    latest_ = time;
  }

 private:
  static GridPointer checked_grid(const std::vector<OutputSource>& sources, const OutputOptions& options) {
    if (sources.empty()) refuse({"an output file needs at least one variable"});
    const GridPointer& grid = stored_grid(sources[0].grid);
    for (const OutputSource& source : sources) {
      if (stored_grid(source.grid) == grid) continue;
      refuse({"an output file holds the variables of one grid, but '", source.quantities[0].name, "' and '",
              sources[0].quantities[0].name, "' lie on two"});
    }
    check_output_options(options, grid->columns.whole());
    return grid;
  }

  [[nodiscard]] OutputTransfer transfer_to(const OutputSink& sink) const {
    return {*grid_, interpolation_ ? &*interpolation_ : nullptr, sink};
  }

  /// Passes the values of every variable that has no time axis to the sink.
  void send_coordinates(const OutputSink& sink) const {
    on_first_rank(grid_->columns, [&] {
      for (const OutputArray& array : layout_.arrays()) {
        if (!array.values.empty()) sink(array, whole_slab(array), array.values);
      }
    });
    for (const Place place : {Place::centers, Place::faces}) {
      const OutputArray* array = layout_.find(OutputLayout::altitude_name(place));
      if (array == nullptr || array->has_time()) continue;
      OutputScalars scalars{{grid_->real, place}, {array}, {}};
      on_all_ranks(grid_->columns, [&] { scalars.readers.push_back(altitude_reader(*grid_, place)); });
      transfer_to(sink).send(scalars, 0);
    }
  }

  void create(const OutputOptions& options) {
    std::optional<OutputFile> file;
    on_first_rank(grid_->columns, [&] { file.emplace(claim_->present_path(), layout_, options); });
    send_coordinates([&](const auto&... slab) { file->put(slab...); });
    on_first_rank(grid_->columns, [&] {
      file->finish();
      if (!claim_->overwrites()) claim_->publish();
    });
  }

  void continue_earlier(const OutputOptions& options) {
    std::optional<EarlierOutput> earlier;
    on_first_rank(grid_->columns,
                  [&] { earlier_times_ = earlier.emplace(claim_->path(), layout_, options).times(); });
    send_coordinates([&](const auto&... slab) { earlier->compare(slab...); });
    records_ = earlier_times_.size();
  }

  /// Refuses a file that something else has moved or changed since the last record. The lock is not enough:
  /// it does not keep a file from being moved, and some file systems have no locks.
  void check_untouched() const {
    const std::string& path = claim_->present_path();
    if (!claim_->file().is_at(path)) refuse({"cannot write '", path, "': it was moved, removed or replaced"});
    if (output_record_count(claim_->file()) != records_) refuse_second_writer(path);
  }

  /// At the first `write` to a continued file, drops the earlier run's records from `time` on.
  void drop_earlier_run_from(double time) {
    const std::size_t dropped = earlier_times_.end() - std::ranges::lower_bound(earlier_times_, time);
    if (dropped > 0) {
      std::uint64_t bytes = claim_->file().size();
      for (const OutputArray& array : layout_.arrays())
        bytes -= std::min(bytes, array.has_time() ? dropped * array.bytes() : 0);
      cut_output_file(claim_->file(), records_ - dropped, bytes);
      records_ -= dropped;
    }
    earlier_times_.clear();
  }

  /// NetCDF has the file open only during this call, so every failure to write is reported here and none is
  /// left for a destructor.
  void add_record(double time) const {
    std::optional<OutputFile> file;
    on_first_rank(grid_->columns, [&] { file.emplace(claim_->present_path(), NC_WRITE); });
    const OutputTransfer transfer = transfer_to([&](const auto&... slab) { file->put(slab...); });
    for (const OutputSource& source : sources_) send_source(transfer, source);
    on_first_rank(grid_->columns, [&] {
      file->put(*layout_.find("time"), {{records_}, {1}}, {time});
      file->finish();
    });
  }

  void send_source(const OutputTransfer& transfer, const OutputSource& source) const {
    FieldPointer field;
    on_all_ranks(grid_->columns, [&] {
      field = source.evaluate();
      grid_->failures.wait_and_throw();
    });
    for (int first = 0; first < length(field->arrays); first += 2) {
      OutputScalars scalars{source.shape, {}, {}};
      on_all_ranks(grid_->columns, [&] {
        for (int scalar = first; scalar < std::min(first + 2, length(field->arrays)); ++scalar) {
          scalars.arrays.push_back(layout_.find(source.quantities[scalar].name));
          scalars.readers.push_back(array_reader(*grid_, *field->arrays[scalar]));
        }
      });
      transfer.send(scalars, records_);
    }
  }

  std::vector<OutputSource> sources_;
  GridPointer grid_;
  OutputLayout layout_;
  std::size_t overwrite_after_;
  // The remaining members matter only on the first rank.
  std::optional<OutputClaim> claim_;
  std::optional<SphereInterpolation> interpolation_;
  std::vector<double> earlier_times_;
  std::size_t records_ = 0;
  /// The length of the file before the record that is being added.
  std::uint64_t bytes_ = 0;
  double latest_ = -std::numeric_limits<double>::infinity();
};

}  // namespace fuse::detail
