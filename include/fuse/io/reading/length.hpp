// Compares a file's length with what its header promises. netCDF-C reads zeros past the end of a classic
// file, and believes the counts in a damaged header, so this comes before it sees the file.
#pragma once

#include <netcdf.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/grid/number_text.hpp>

namespace fuse::detail::reading {

/// The bytes of a file, in order. Sizes are doubles, which no product of a header's numbers wraps around.
class HeaderBytes {
 public:
  explicit HeaderBytes(const std::string& path) : path_(path) {
    struct stat status = {};
    if (stat(path.c_str(), &status) != 0) cannot_open(std::strerror(errno));
    if (!S_ISREG(status.st_mode)) cannot_open("it is not a regular file");
    if (status.st_size == 0) cannot_open("it is empty");
    length_ = static_cast<double>(status.st_size);
    stream_.reset(std::fopen(path.c_str(), "rb"));
    if (!stream_) cannot_open(std::strerror(errno));
  }

  [[nodiscard]] double length() const { return length_; }

  double big_endian(int bytes) {
    double number = 0;
    for (int index = 0; index < bytes; ++index) number = 256 * number + next();
    return number;
  }

  double little_endian(int bytes) {
    double number = 0;
    for (int index = 0; index < bytes; ++index) number += std::ldexp(next(), 8 * index);
    return number;
  }

  void skip(double bytes) {
    expect(bytes);
    position_ += bytes;
    if (std::fseek(stream_.get(), static_cast<long>(position_), SEEK_SET) != 0) damaged();
  }

  /// Refuses unless so many more bytes follow.
  void expect(double bytes) const {
    if (position_ + bytes > length_) damaged();
  }

  [[noreturn]] void damaged() const {
    refuse({"'", path_, "' is truncated or damaged: its header is malformed or does not end within its ",
            number_text(length_), " bytes"});
  }

 private:
  struct Close {
    void operator()(std::FILE* stream) const { std::fclose(stream); }
  };

  [[noreturn]] void cannot_open(const char* cause) const { refuse({"cannot open '", path_, "': ", cause}); }

  int next() {
    const int byte = std::fgetc(stream_.get());
    if (byte == EOF) damaged();
    ++position_;
    return byte;
  }

  std::string path_;
  std::unique_ptr<std::FILE, Close> stream_;
  double length_ = 0;
  double position_ = 0;
};

/// Walks the header of a CDF-1, CDF-2 or CDF-5 file, from just after its first four bytes.
class ClassicHeader {
 public:
  ClassicHeader(HeaderBytes& bytes, int version)
      : bytes_(bytes), count_bytes_(version == 5 ? 8 : 4), offset_bytes_(version == 1 ? 4 : 8) {}

  double promised_length() {
    const double records = count();
    for (std::int64_t left = list_length(); left > 0; --left) {
      skip_name();
      dimensions_.push_back(count());
    }
    skip_attributes();

    double end = 0, first_record_end = 0, record_size = 0, last_size = 0;
    int record_variables = 0;
    for (std::int64_t left = list_length(); left > 0; --left) {
      const Extent extent = variable();
      double& furthest = extent.in_records ? first_record_end : end;
      furthest = std::max(furthest, extent.start + extent.size);
      if (!extent.in_records) continue;
      ++record_variables;
      record_size += padded(extent.size);
      last_size = extent.size;
    }
    if (record_variables == 1) record_size = last_size;  // the format does not pad a lone variable
    return records == 0 ? end : std::max(end, first_record_end + (records - 1) * record_size);
  }

 private:
  struct Extent {
    double start = 0;
    double size = 1;
    bool in_records = false;
  };

  static double padded(double size) { return 4 * std::ceil(size / 4); }
  double count() { return bytes_.big_endian(count_bytes_); }

  void skip_name() {
    const double length = count();
    if (length > NC_MAX_NAME) bytes_.damaged();  // netCDF-C would copy it into a buffer of that size
    bytes_.skip(padded(length));
  }

  /// Of items that take at least four bytes each.
  std::int64_t item_count() {
    const double items = count();
    bytes_.expect(4 * items);
    return static_cast<std::int64_t>(items);
  }

  std::int64_t list_length() {
    bytes_.skip(4);  // the tag
    return item_count();
  }

  double type_size() {
    static constexpr int sizes[] = {1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const double type = bytes_.big_endian(4);
    if (type < 1 || type > 11) bytes_.damaged();
    return sizes[static_cast<int>(type) - 1];
  }

  void skip_attributes() {
    for (std::int64_t left = list_length(); left > 0; --left) {
      skip_name();
      const double size = type_size();
      bytes_.skip(padded(size * count()));
    }
  }

  Extent variable() {
    Extent extent;
    skip_name();
    for (std::int64_t left = item_count(); left > 0; --left) {
      const double id = count();
      if (id >= static_cast<double>(dimensions_.size())) bytes_.damaged();
      const double length = dimensions_[static_cast<std::size_t>(id)];
      extent.in_records = extent.in_records || length == 0;
      extent.size *= std::max(length, 1.0);
    }
    skip_attributes();
    extent.size *= type_size();
    bytes_.skip(count_bytes_);  // the stored size, which is clipped for large variables
    extent.start = bytes_.big_endian(offset_bytes_);
    return extent;
  }

  HeaderBytes& bytes_;
  int count_bytes_;
  int offset_bytes_;
  std::vector<double> dimensions_;
};

/// The end of the file by an HDF5 superblock, from just after its first four bytes. 0 for unknown forms.
inline double promised_hdf5_length(HeaderBytes& bytes) {
  bytes.skip(4);
  const int version = static_cast<int>(bytes.big_endian(1));
  if (version > 3) return 0;
  if (version < 2) bytes.skip(4);
  const int address_bytes = static_cast<int>(bytes.big_endian(1));
  bytes.skip((version >= 2 ? 2 : 10 + 4 * version) + 2 * address_bytes);
  return bytes.little_endian(address_bytes);
}

/// The file's length in bytes. Files of other formats are left for netCDF-C to judge.
inline double checked_length(const std::string& path) {
  constexpr std::uint32_t classic = 0x43444600, hdf5 = 0x89484446;  // "CDF" and a version; "\x89HDF"
  HeaderBytes bytes(path);
  const auto magic = static_cast<std::uint32_t>(bytes.big_endian(4));
  double promised = magic == hdf5 ? promised_hdf5_length(bytes) : 0;
  for (const int version : {1, 2, 5}) {
    if (magic == classic + version) promised = ClassicHeader(bytes, version).promised_length();
  }
  if (promised > bytes.length()) {
    refuse({"'", path, "' is truncated or damaged: its header promises ", number_text(promised),
            " bytes, but it has ", number_text(bytes.length())});
  }
  return bytes.length();
}

}  // namespace fuse::detail::reading
