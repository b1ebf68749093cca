// What `compare` finds.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include <fuse/core/macros.hpp>
#include <fuse/core/text.hpp>

namespace fuse {

struct Comparison {
  struct Run {
    /// The median time of one call, planning included.
    double seconds = 0;
    int kernels = 0;
    /// Each value that a kernel reads from or writes to device memory counts once.
    std::int64_t bytes_moved = 0;
    /// Bytes moved per second, over those of a plain copy on the device.
    double bandwidth_share = 0;
  };

  struct Output {
    std::string name;
    /// The largest difference between fused and unfused, over the largest magnitude. Infinite if only one of
    /// them has a NaN or infinity somewhere.
    double difference = 0;
  };

  std::string device;
  /// In bytes per second, counting those read and those written.
  double copy_bandwidth = 0;
  Run fused;
  Run unfused;
  std::vector<Output> outputs;

  [[nodiscard]] double largest_difference() const {
    double largest = 0;
    for (const Output& output : outputs) largest = output.difference > largest ? output.difference : largest;
    return largest;
  }

  /// A table to print.
  [[nodiscard]] FUSE_DETAIL_SETUP std::string report() const {
    char line[160];
    std::snprintf(line, sizeof line, "; a plain copy moves %.1f GB/s\n%-8s %14s %8s %13s %16s\n",
                  1e-9 * copy_bandwidth, "", "time", "kernels", "moved", "copy bandwidth");
    std::string table = detail::text({device, line});
    for (const Run* run : {&fused, &unfused}) {
      const bool brief = fused.seconds < 2e-3;
      std::snprintf(line, sizeof line, "%-8s %11.1f %s %8d %10.1f MB %15.0f%%\n",
                    run == &fused ? "fused" : "unfused", run->seconds * (brief ? 1e6 : 1e3),
                    brief ? "us" : "ms", run->kernels, 1e-6 * static_cast<double>(run->bytes_moved),
                    100 * run->bandwidth_share);
      table += line;
    }
    for (const Output& output : outputs) {
      std::snprintf(line, sizeof line, "%.1e", output.difference);
      table += detail::text({"relative difference ", line, " in ", output.name, "\n"});
    }
    return table;
  }
};

}  // namespace fuse
