// Where in memory a loop over an extra axis can find the values that it needs.
#pragma once

#include <fuse/core/index_map.hpp>
#include <fuse/core/list.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

/// In the columns of `guard`, `array` holds `value`.
struct Home {
  int value;
  const ScalarArray* array;
  int guard;
};

/// The homes that are known, of which an array loses all at once.
class Homes {
 public:
  FUSE_DETAIL_SETUP void add(const Home& home) {
    values_.item(of_value_, home.value).add(homes_.size());
    homes_.add(home);
  }
  void forget(const ScalarArray* array) { first_valid_[array] = homes_.size(); }

  /// One that holds in all the columns of `guard`, or null.
  [[nodiscard]] FUSE_DETAIL_SETUP const Home* find(const Program& program, int value, int guard) const {
    if (!values_.has(value)) return nullptr;
    for (const int index : of_value_[values_.find(value)]) {
      if (is_valid(index) && program.encloses(homes_[index].guard, guard)) return &homes_[index];
    }
    return nullptr;
  }

  FUSE_DETAIL_SETUP void add_all(const Homes& others) {
    for (int index = 0; index < others.homes_.size(); ++index) {
      if (others.is_valid(index)) add(others.homes_[index]);
    }
  }

 private:
  [[nodiscard]] bool is_valid(int index) const { return index >= first_valid_.find(homes_[index].array); }

  List<Home> homes_;
  IndexMap values_;
  List<List<int>> of_value_;
  IndexMap first_valid_;
};

}  // namespace fuse::detail
