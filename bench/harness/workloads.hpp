// The list of workloads. Each workload's source adds itself, so the program links with any choice of them.
#pragma once

#include <vector>

#include "harness.hpp"

namespace bench {

/// Adds a workload's cases for one device.
using AddCases = void (*)(const Target&);

/// The workloads are listed in the order in which their sources were linked.
inline std::vector<AddCases>& workloads() {
  static std::vector<AddCases> listed;
  return listed;
}

/// A variable of this type at namespace scope lists a workload before `main` starts.
struct Workload {
  explicit Workload(AddCases add) { workloads().push_back(add); }
};

}  // namespace bench
