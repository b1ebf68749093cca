// The exceptions that fuse throws.
#pragma once

#include <cstdint>
#include <new>
#include <stdexcept>
#include <string>

#include <fuse/core/text.hpp>

namespace fuse {

/// Thrown for bad input, or for a failed call to the device. The call that throws it has written nothing.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : std::runtime_error(detail::text({"fuse: ", message})) {}
};

namespace detail {
FUSE_DETAIL_SETUP std::string place_in_words(std::int64_t column, int level) {
  return level < 0 ? text({" in column ", column}) : text({" in column ", column, " at level ", level});
}
}  // namespace detail

/// Reports a failure inside a kernel. The calling thread's next `synchronize` or host read throws it.
class KernelError : public Error {
 public:
  /// `level` is -1 for a value that belongs to the whole column.
  KernelError(const std::string& cause, std::int64_t column, int level, const std::string& sequel = {})
      : Error(detail::text({cause, detail::place_in_words(column, level), sequel})),
        column_(column),
        level_(level) {}

  [[nodiscard]] std::int64_t column() const { return column_; }
  [[nodiscard]] int level() const { return level_; }

 private:
  std::int64_t column_;
  int level_;
};

namespace detail {
[[noreturn]] FUSE_DETAIL_SETUP void refuse(std::initializer_list<Fragment> message) {
  throw Error(text(message));
}

/// This error is made ahead of time, since a message needs memory too. Copying it needs none.
inline const Error no_host_memory("out of memory on the host");
}  // namespace detail

}  // namespace fuse

/// Ends the try block around a function that allocates on the host, and turns a lack of memory into an
/// `Error`.
#define FUSE_DETAIL_CATCH_NO_MEMORY                      \
  catch (const std::bad_alloc&) {                        \
    throw ::fuse::Error(::fuse::detail::no_host_memory); \
  }
