// What a user can say about an output file and its variables.
#pragma once

#include <map>
#include <string>

namespace fuse {

/// How a variable is named and described, in the terms of the CF conventions.
struct Quantity {
  std::string name = {};
  std::string units = {};          ///< As UDUNITS spells them: "m s-1", or "1" for a pure number.
  std::string long_name = {};      ///< The name, if left out.
  std::string standard_name = {};  ///< From CF's table, or none.
};

struct OutputOptions {
  /// With both set, a cubed sphere is interpolated to so many latitudes from pole to pole, and so many
  /// longitudes eastward from 0. Otherwise the file holds the columns as they are.
  int latitudes = 0;
  int longitudes = 0;
  /// Continues the file, if there is one. The first `write` drops the records from its own time on.
  bool append = false;
  /// Replaces the file, if there is one. With neither this nor `append`, an existing file is refused.
  bool overwrite = false;
  /// The old file stays until the new one has so many records.
  int overwrite_after = 1;
  std::string title = {};
  /// The date at time 0, as "YYYY-MM-DD" or "YYYY-MM-DD hh:mm:ss".
  std::string start = "2000-01-01";
  /// Or "noleap" or "360_day".
  std::string calendar = "proleptic_gregorian";
  /// Further global attributes by name, such as a run's settings. A file that is continued must agree with
  /// them.
  std::map<std::string, std::string> attributes = {};
};

}  // namespace fuse
