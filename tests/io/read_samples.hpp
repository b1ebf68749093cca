// Writes small NetCDF files for the tests to read, with netCDF-C alone.
#pragma once

#include <gtest/gtest.h>
#include <netcdf.h>
#include <unistd.h>

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <functional>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace fuse::testing {

using Numbers = std::vector<double>;
using Names = std::vector<std::string>;
inline constexpr double gap = std::numeric_limits<double>::quiet_NaN();

inline Numbers evenly(int count, double first, double step) {
  Numbers numbers(count);
  for (int index = 0; index < count; ++index) numbers[index] = first + index * step;
  return numbers;
}

/// Compares two lists of values. A missing value matches only another missing value.
inline ::testing::AssertionResult are_near(const Numbers& got, const Numbers& wanted,
                                           double tolerance = 1e-9) {
  if (got.size() != wanted.size()) {
    return ::testing::AssertionFailure() << got.size() << " values, not " << wanted.size();
  }
  for (std::size_t index = 0; index < got.size(); ++index) {
    if (std::isnan(wanted[index]) ? std::isnan(got[index])
                                  : std::abs(got[index] - wanted[index]) <= tolerance)
      continue;
    return ::testing::AssertionFailure()
           << "value " << index << " is " << got[index] << ", not " << wanted[index];
  }
  return ::testing::AssertionSuccess();
}

/// A temporary file. Attributes and values go to the variable that was added last.
class Sample {
 public:
  explicit Sample(int format = NC_CLOBBER) : path_(::testing::TempDir() + "fuse-sample-XXXXXX") {
    if (close(mkstemp(path_.data())) != 0) throw std::runtime_error("cannot make " + path_);
    check(nc_create(path_.c_str(), format, &file_));
    group_ = file_;
  }
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;
  ~Sample() {
    if (open_) nc_abort(file_);
    std::remove(path_.c_str());
  }

  Sample& group(const char* name) { return check(nc_def_grp(file_, name, &group_)); }

  Sample& dimension(const std::string& name, std::size_t length, bool unlimited = false) {
    int id = 0;
    lengths_.push_back(length);
    return check(nc_def_dim(group_, name.c_str(), unlimited ? NC_UNLIMITED : length, &id));
  }

  Sample& variable(const std::string& name, const Names& dimensions, nc_type type = NC_DOUBLE) {
    std::vector<int> ids(dimensions.size());
    Pending pending{.group = group_};
    for (std::size_t place = 0; place < ids.size(); ++place) {
      check(nc_inq_dimid(group_, dimensions[place].c_str(), &ids[place]));
      pending.counts.push_back(lengths_[ids[place]]);
    }
    check(nc_def_var(group_, name.c_str(), type, static_cast<int>(ids.size()), ids.data(), &pending.id));
    variables_.push_back(pending);
    return *this;
  }

  /// Adds a dimension and its coordinate variable.
  Sample& axis(const std::string& name, const Numbers& numbers, const std::string& units = "") {
    dimension(name, numbers.size()).variable(name, {name}).values(numbers);
    return units.empty() ? *this : text("units", units);
  }

  Sample& text(const char* name, const std::string& value) {
    return check(nc_put_att_text(group_, variables_.back().id, name, value.size(), value.data()));
  }

  /// Adds an attribute of NetCDF-4's string type.
  Sample& string(const char* name, const char* value) {
    return check(nc_put_att_string(group_, variables_.back().id, name, 1, &value));
  }

  Sample& numbers(const char* name, const Numbers& value, nc_type type = NC_DOUBLE) {
    return check(nc_put_att_double(group_, variables_.back().id, name, type, value.size(), value.data()));
  }

  Sample& compressed() { return check(nc_def_var_deflate(group_, variables_.back().id, 1, 1, 1)); }

  Sample& values(Numbers numbers) {
    variables_.back().values = std::move(numbers);
    return *this;
  }

  /// Sets the values from a function of the indices, which come in the order of the variable's dimensions.
  Sample& formula(const std::function<double(const std::vector<int>&)>& value) {
    Pending& pending = variables_.back();
    std::size_t total = 1;
    for (const std::size_t count : pending.counts) total *= count;
    std::vector<int> indices(pending.counts.size());
    for (std::size_t flat = 0; flat < total; ++flat) {
      for (std::size_t place = indices.size(), rest = flat; place-- > 0; rest /= pending.counts[place])
        indices[place] = static_cast<int>(rest % pending.counts[place]);
      pending.values.push_back(value(indices));
    }
    return *this;
  }

  /// Finishes the file.
  const std::string& path() {
    if (!std::exchange(open_, false)) return path_;
    check(nc_enddef(file_));
    for (const Pending& pending : variables_) {
      const std::vector<std::size_t> starts(pending.counts.size());
      if (pending.values.empty()) continue;
      check(nc_put_vara_double(pending.group, pending.id, starts.data(), pending.counts.data(),
                               pending.values.data()));
    }
    check(nc_close(file_));
    return path_;
  }

 private:
  struct Pending {
    int group = 0;
    int id = 0;
    std::vector<std::size_t> counts = {};
    Numbers values = {};
  };

  Sample& check(int status) {
    if (status != NC_NOERR) throw std::runtime_error(nc_strerror(status));
    return *this;
  }

  std::string path_;
  int file_ = 0;
  int group_ = 0;
  bool open_ = true;
  std::vector<std::size_t> lengths_;
  std::vector<Pending> variables_;
};

}  // namespace fuse::testing
