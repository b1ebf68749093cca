// Remembers the result of each stage until an array that it depends on changes, so that the statements of a
// call do not each walk the whole graph behind them.
#pragma once

#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/index_map.hpp>
#include <fuse/expr/graph.hpp>

namespace fuse::detail {

/// The remembered stages that read an array, or the result of a stage.
struct Readers {
  int last_link = none;
};

struct StageResult {
  /// The step that computes the stage from the arrays as they are now, or `none`.
  int step = none;
  /// The mask under which the stage, and all that it reads, is computed and checked.
  int mask = none;
  /// The stages to visit in order to reach all the checks behind this one. They may be the stage itself, a
  /// few of those behind it, or none.
  std::vector<const StageNode*> checked;
  /// An array that the stage depends on and that was written under the current mask, or `none`.
  int masked_array = none;
  Readers readers;
};

class StageMemory {
 public:
  /// The reference is valid until a new stage is asked for.
  StageResult& of(const StageNode* stage) { return numbers_.item(results_, stage); }

  void add_reader(Readers& readers, const StageNode* stage) {
    links_.push_back({numbers_.find(stage), readers.last_link});
    readers.last_link = length(links_) - 1;
  }

  /// Forgets the results of these readers, of their readers, and so on.
  FUSE_DETAIL_SETUP void forget(Readers& readers) {
    if (readers.last_link == none) return;
    std::vector<int> pending{std::exchange(readers.last_link, none)};
    while (!pending.empty()) {
      for (int link = take_last(pending); link != none; link = links_[link].earlier) {
        StageResult& result = results_[links_[link].reader];
        result.step = none;
        pending.push_back(std::exchange(result.readers.last_link, none));
      }
    }
  }

 private:
  struct Link {
    int reader;
    int earlier;
  };

  IndexMap numbers_;
  std::vector<StageResult> results_;
  std::vector<Link> links_;
};

}  // namespace fuse::detail
