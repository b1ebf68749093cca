// An output file, as the user sees it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <fuse/core/macros.hpp>
#include <fuse/io/output/options.hpp>
#include <fuse/io/output/variable.hpp>

namespace fuse {
namespace detail {
class OutputSeries;
}  // namespace detail

/// A NetCDF file that grows by one record at each `write`. A record holds the values of all the variables at
/// one time. The file is complete after each `write`, and needs no closing. No other `Output` can write the
/// file while this one lives. Making an `Output` and writing to it are collective.
class Output {
 public:
  /// Creates a file that has no records. A file that exists is refused, unless the options say to append to
  /// it or to overwrite it.
  Output(const std::string& path, const std::vector<OutputVariable>& variables,
         const OutputOptions& options = {});
  Output(Output&&) noexcept = default;
  Output& operator=(Output&&) noexcept = default;

  /// Adds a record of the present values. The time must be later than that of the call before. If the call
  /// throws, the file holds no part of the record.
  void write(double seconds);

 private:
  /// The series has one owner, but a `unique_ptr` would need its definition in this header.
  std::shared_ptr<detail::OutputSeries> series_;
};

}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/io/output/output.ipp>
#endif
