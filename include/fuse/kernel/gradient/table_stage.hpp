// The stage that adds a column's part to the sensitivities of the entries of tables.
//
// Each entry has a `Tally`, whose sum is exact and so does not depend on the order of the columns.
#pragma once

#include <fuse/kernel/gradient/pull_stages.hpp>
#include <fuse/values/tally.hpp>

namespace fuse::detail {

/// Takes the place of a table in a second copy of a tree's constants. `tallies` is null if the table is not
/// an input. The entries of all the inputs are numbered together, and this table's start at `first`.
struct TableTallies {
  Tally* tallies;
  unsigned first;
  /// With no bytes left unset, equal constants can be told by their bytes.
  int padding = 0;
};

template <int Bytes>
struct OtherConstants : Pointwise<> {
  static constexpr int bytes = Bytes;
};

/// Its only output is always true. A check of that keeps the stage in the plan.
template <class Tree, unsigned By, class Given, bool Ranged>
struct TablePullStage : SerialPull<Tree, By, Given, Ranged, 1, OtherConstants<Tree::bytes>> {
  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    constexpr int width = TablePullStage::width;
    frame.template serially<width>([&](int point) {
      write_value<width>(Cursor<Frame, false>{frame, point}, TablePullStage::inputs, 0, true);
      if (width > 1 && frame.shape().first_point + point >= frame.shape().points) return;
      Sink<Frame> sink{frame};
      TablePullStage::pull_all(frame, point, sink);
      FUSE_DETAIL_KEEP_LOOP
      for (int place = 0; place < places; ++place) sink.flush(place);
    });
  }

 private:
  /// A column adds up this many entries by itself, since an exact addition takes several atomic ones.
  static constexpr int places = 512;

  template <class Frame>
  struct Sink {
    static constexpr bool takes_entries = true;
    const Frame& frame;
    Tally* owners[places]{};
    WidestReal<typename Tree::Value> sums[places]{};

    template <class T>
    FUSE_HD static void add(int /*slot*/, int /*level*/, int /*offset*/, T /*amount*/) {}

    template <class T>
    FUSE_HD void add_entry(int byte, int entry, T amount) {
      const auto& table = frame.template constant<TableTallies>(TablePullStage::bytes - Tree::bytes + byte);
      if (table.tallies == nullptr) return;
      const int place = static_cast<int>((table.first + entry) % places);
      if (owners[place] != table.tallies + entry) {
        flush(place);
        owners[place] = table.tallies + entry;
        sums[place] = 0;
      }
      sums[place] += amount;
    }

    FUSE_HD void flush(int place) const {
      if (sums[place] == 0) return;
      Tally::Amount* counters = owners[place]->counters;
      Tally::spread(take_apart(sums[place]), [&](int counter, Tally::Amount amount) FUSE_DETAIL_FORCE_INLINE {
#ifdef __CUDA_ARCH__
        atomicAdd(counters + counter, amount);
#else
        __atomic_fetch_add(counters + counter, amount, __ATOMIC_RELAXED);
#endif
      });
    }
  };
};

}  // namespace fuse::detail
