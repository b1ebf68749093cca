// Where in memory a loop over an extra axis can find the values that it needs.
#pragma once

#include <fuse/core/containers.hpp>
#include <fuse/core/index_map.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

/// In the columns of `mask`, `array` holds `value`.
struct StoredValue {
  int value;
  const ScalarArray* array;
  int mask;
};

/// The values that arrays are known to hold. A store makes all those of its array invalid at once.
class StoredValues {
 public:
  FUSE_DETAIL_SETUP void add(const StoredValue& source) {
    values_.item(of_value_, source.value).push_back(length(stored_));
    stored_.push_back(source);
  }
  void forget(const ScalarArray* array) { first_valid_[array] = length(stored_); }

  /// Finds an array that holds `value` in all the columns of `mask`, or returns null.
  [[nodiscard]] FUSE_DETAIL_SETUP const StoredValue* find(const Program& program, int value, int mask) const {
    if (!values_.has(value)) return nullptr;
    for (const int index : of_value_[values_.find(value)]) {
      if (is_valid(index) && program.encloses(stored_[index].mask, mask)) return &stored_[index];
    }
    return nullptr;
  }

  FUSE_DETAIL_SETUP void add_all(const StoredValues& others) {
    for (int index = 0; index < length(others.stored_); ++index) {
      if (others.is_valid(index)) add(others.stored_[index]);
    }
  }

 private:
  [[nodiscard]] bool is_valid(int index) const { return index >= first_valid_.find(stored_[index].array); }

  std::vector<StoredValue> stored_;
  IndexMap values_;
  std::vector<std::vector<int>> of_value_;
  IndexMap first_valid_;
};

}  // namespace fuse::detail
