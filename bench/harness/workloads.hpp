// Each workload's source file lists itself here, so that the program can be linked from any of them.
#pragma once

#include <vector>

#include "harness.hpp"

namespace bench {

/// Adds a workload's cases for one device.
using AddCases = void (*)(const Target&);

/// In the order of linking.
inline std::vector<AddCases>& workloads() {
  static std::vector<AddCases> listed;
  return listed;
}

/// A variable of this type at namespace scope lists a workload before `main` starts.
struct Workload {
  explicit Workload(AddCases add) { workloads().push_back(add); }
};

}  // namespace bench
