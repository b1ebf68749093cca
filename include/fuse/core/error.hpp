// The exceptions that fuse throws.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace fuse {

/// Bad input, or a failed call to the device. Nothing was written.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : std::runtime_error("fuse: " + message) {}
};

/// Something that went wrong inside a kernel. The next `synchronize` or host read throws it.
class KernelError : public Error {
 public:
  /// `level` is -1 for a value that belongs to the whole column.
  KernelError(const std::string& cause, std::int64_t column, int level)
      : Error(cause + " in column " + std::to_string(column) +
              (level < 0 ? "" : " at level " + std::to_string(level))),
        column_(column),
        level_(level) {}

  [[nodiscard]] std::int64_t column() const { return column_; }
  [[nodiscard]] int level() const { return level_; }

 private:
  std::int64_t column_;
  int level_;
};

}  // namespace fuse
