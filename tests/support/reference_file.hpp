// Reads the files of reference values.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/scaled_error.hpp"

namespace fuse::testing {

/// A file of `#` comments and records `name rank d1 .. dn v1 v2 ...`, with the first dimension fastest. A
/// missing or malformed file, and a missing record, throw `std::runtime_error`.
class ReferenceFile {
 public:
  /// Reads `name`.txt from the folder that FUSE_REFERENCE_DIR names, or else from tests/reference.
  explicit ReferenceFile(const std::string& name);

  [[nodiscard]] const std::vector<double>& operator[](const std::string& record) const;
  /// The value of a record that has exactly one.
  [[nodiscard]] double scalar(const std::string& record) const;
  [[nodiscard]] const std::vector<int>& shape(const std::string& record) const;
  [[nodiscard]] bool has(const std::string& record) const;
  /// In alphabetical order.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  struct Record {
    std::vector<int> shape;
    std::vector<double> values;
  };

  void add_record(const std::string& line);
  [[nodiscard]] const Record& find(const std::string& record) const;

  std::string path_;
  std::map<std::string, Record> records_;
};

}  // namespace fuse::testing
