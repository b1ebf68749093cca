// Tells the lowest run of a solve from the others, in a way that suits a vector loop over runs.
//
// If that loop compared the run's number with zero, g++ would size it for eight integers, and a column with
// four runs would get narrow vectors. So the loop compares a real number instead, the run's *mark*, which is
// written to a spare place beforehand. A back end asks for this with `marks_runs`.
#pragma once

#include <type_traits>

#include <fuse/kernel/linear/runs.hpp>
#include <fuse/kernel/stage.hpp>

namespace fuse::detail {

template <class Real, int Width>
struct RunMarks {
  /// Marks each run but the last, from index `start` of `slot` on, if a vector loop is to read them.
  template <bool InVectors, class Frame>
  FUSE_HD static void write([[maybe_unused]] const Frame& frame, [[maybe_unused]] int slot,
                            [[maybe_unused]] int start, [[maybe_unused]] int runs) {
    if constexpr (InVectors && are_needed<Frame>) {
      for (int run = 0; run < runs - 1; ++run)
        write_value<Width>(Cursor<Frame, false>{frame, 0}, slot, start + run, static_cast<Real>(run));
    }
  }

  template <bool InVectors, class C>
  FUSE_HD static bool has_run_below([[maybe_unused]] C cursor, [[maybe_unused]] int slot,
                                    [[maybe_unused]] int start, int run) {
    if constexpr (InVectors && are_needed<std::remove_cvref_t<decltype(cursor.frame)>>) {
      cursor.slot = slot;
      return Read<Real, Place::centers, 0, 0, false, Width>::at(cursor, start + run) > 0;
    } else {
      return run > 0;
    }
  }

 private:
  /// With an extra axis, the vectors run along that axis and not across runs.
  template <class Frame>
  static constexpr bool are_needed = Frame::SolveTuning::marks_runs && Width == 1;
};

}  // namespace fuse::detail
