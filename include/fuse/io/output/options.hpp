// What a user can say about an output file and its variables.
#pragma once

#include <map>
#include <string>

namespace fuse {

/// How a variable is named and described, in the terms of the CF conventions.
struct Quantity {
  std::string name = {};
  std::string units = {};          ///< As UDUNITS spells them: "m s-1", or "1" for a pure number.
  std::string long_name = {};      ///< If left out, it is the same as `name`.
  std::string standard_name = {};  ///< A name from CF's table. It may be left out.
};

struct OutputOptions {
  /// If both are set, a cubed sphere is interpolated to this many latitudes from pole to pole, and this many
  /// longitudes eastward from 0. Otherwise the file holds the columns as they are.
  int latitudes = 0;
  int longitudes = 0;
  /// Continues the file, if there is one. The first `write` drops the records from its own time on.
  bool append = false;
  /// Replaces the file, if there is one. With neither this nor `append`, an existing file is refused.
  bool overwrite = false;
  /// With `overwrite`, the old file stays until the new one has this many records.
  int overwrite_after = 1;
  std::string title = {};
  /// The date at time 0, as "YYYY-MM-DD" or "YYYY-MM-DD hh:mm:ss".
  std::string start = "2000-01-01";
  /// The other calendars are "noleap" and "360_day".
  std::string calendar = "proleptic_gregorian";
  /// Further global attributes by name, such as a run's settings. If a file that is continued has one of
  /// these attributes, its value must be the same.
  std::map<std::string, std::string> attributes = {};
};

}  // namespace fuse
