// Compares a file's length with what its header promises. This check comes before netCDF-C sees the file,
// because netCDF-C reads zeros past the end of a classic file, and believes the counts in a damaged header.
#pragma once

#include <endian.h>
#include <netcdf.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <string>
#include <vector>

#include <fuse/grid/number_text.hpp>
#include <fuse/io/system_file.hpp>

namespace fuse::detail::reading {

/// Walks through the header of a classic file, whose format is CDF-1, CDF-2 or CDF-5. HDF5 checks the length
/// of a NetCDF-4 file by itself. Sizes are held as doubles, so that products of a damaged header's numbers
/// cannot wrap around.
class LengthCheck {
 public:
  /// Refuses a classic file that is shorter than its variables need. Opening a pipe does not wait for a
  /// writer.
  explicit LengthCheck(const std::string& path) : file_(path, O_RDONLY | O_NONBLOCK) {
    if (!S_ISREG(file_.status().st_mode)) refuse({"cannot open '", path, "': it is not a regular file"});
    if (length_ == 0) refuse({"cannot open '", path, "': it is empty"});
    const double version = number(4) - 0x43444600;  // The file opens with "CDF" and its version.
    if (version != 1 && version != 2 && version != 5) return;
    count_bytes_ = version == 5 ? 8 : 4;
    const double records = count();
    walk_list([&] { dimensions_.push_back(count()); });
    skip_attributes();
    walk_list([&] { measure_variable(version == 1 ? 4 : 8); });

    double record_size = 0;  // The format pads each variable's part of a record, unless there is only one.
    for (const double part : record_parts_) record_size += record_parts_.size() == 1 ? part : padded(part);
    const double end = std::max(fixed_end_, records > 0 ? record_end_ + (records - 1) * record_size : 0);
    expect(end <= length_, "promises " + number_text(end));
  }

  /// The length of the file in bytes.
  [[nodiscard]] double length() const { return length_; }

 private:
  void expect(bool sound, const std::string& fault = "is malformed or longer") const {
    const char* verdict = "' is truncated or damaged: it has ";
    if (!sound) refuse({"'", file_.path(), verdict, number_text(length_), " bytes, and its header ", fault});
  }

  void skip(double bytes) { expect((position_ += bytes) <= length_); }

  /// Reads the next big-endian integer.
  double number(int bytes) {
    std::uint64_t stored = 0;
    skip(bytes);
    file_.read(static_cast<std::uint64_t>(position_) - bytes, &stored, bytes);
    return static_cast<double>(be64toh(stored) >> (64 - 8 * bytes));
  }

  static double padded(double size) { return 4 * std::ceil(size / 4); }
  double count() { return number(count_bytes_); }

  /// Reads the length of a list. Each item takes at least four bytes, which limits how many the file can
  /// hold.
  std::int64_t item_count() {
    const double items = count();
    expect(position_ + 4 * items <= length_);
    return static_cast<std::int64_t>(items);
  }

  /// Walks through a list of dimensions, attributes or variables. Each item starts with its name, and
  /// `walk_item` takes the rest of it.
  void walk_list(const std::invocable auto& walk_item) {
    skip(4);  // A tag says what the list holds.
    for (std::int64_t left = item_count(); left > 0; --left) {
      const double name_length = count();
      expect(name_length <= NC_MAX_NAME);  // netCDF-C would copy the name into a buffer of that size.
      skip(padded(name_length));
      walk_item();
    }
  }

  double type_size() {
    static constexpr int sizes[] = {1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const double type = number(4);
    expect(type >= 1 && type <= 11);
    return sizes[static_cast<int>(type) - 1];
  }

  void skip_attributes() {
    walk_list([&] {
      const double size = type_size();
      skip(padded(size * count()));
    });
  }

  /// Notes where a variable's values end in the file. If it has records, that is the end of the first one.
  void measure_variable(int offset_bytes) {
    double size = 1;
    bool in_records = false;
    for (std::int64_t left = item_count(); left > 0; --left) {
      const double id = count();
      expect(id < static_cast<double>(dimensions_.size()));
      const double extent = dimensions_[static_cast<std::size_t>(id)];
      in_records = in_records || extent == 0;
      size *= std::max(extent, 1.0);
    }
    skip_attributes();
    size *= type_size();
    skip(count_bytes_);  // The stored size is of no use, since it is clipped for large variables.
    double& end = in_records ? record_end_ : fixed_end_;
    end = std::max(end, number(offset_bytes) + size);
    if (in_records) record_parts_.push_back(size);
  }

  const SystemFile file_;
  const double length_ = static_cast<double>(file_.size());
  double position_ = 0;
  int count_bytes_ = 4;
  /// The length of each dimension, and the size of each variable's part of a record.
  std::vector<double> dimensions_, record_parts_;
  /// Where the variables without records end, and where the first record ends.
  double fixed_end_ = 0, record_end_ = 0;
};

}  // namespace fuse::detail::reading
