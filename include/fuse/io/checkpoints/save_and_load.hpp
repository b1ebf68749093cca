// The calls that save, load and list a checkpoint, and the reservation of its path.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include <fuse/core/macros.hpp>
#include <fuse/io/checkpoints/item.hpp>

namespace fuse {
namespace detail {
class ReplacementFile;
}  // namespace detail

/// Saves the items. The new file replaces the old one only once all of it is on the disk, so the old one
/// stays whole if anything goes wrong before then. A file at `path` that is not a checkpoint is refused. The
/// call is collective, and numbers and texts are taken from the first rank.
void save_checkpoint(const std::string& path, const std::vector<CheckpointItem>& items);

/// Sets the items, which may be fewer than were saved. Nothing changes until the grid, the items and every
/// checksum have been found right. The call is collective, unless the items are all numbers and texts.
void load_checkpoint(const std::string& path, const std::vector<CheckpointItem>& items);

/// The names of the items that a checkpoint holds. The call is not collective.
[[nodiscard]] std::set<std::string> checkpoint_items(const std::string& path);

/// Finds out at the start of a run whether it can save to a path. While the reservation lives, no other run
/// can reserve that path. A checkpoint that is already there is left alone. Make it on one rank only.
class CheckpointReservation {
 public:
  explicit CheckpointReservation(const std::string& path);
  CheckpointReservation(CheckpointReservation&&) noexcept = default;
  CheckpointReservation& operator=(CheckpointReservation&&) noexcept = default;

 private:
  /// Each save makes a new file, so the checkpoint itself cannot carry the lock. This file beside it does. It
  /// is never committed, and so is removed when the reservation ends. The file has one owner, but a
  /// `unique_ptr` would need its definition in this header.
  std::shared_ptr<detail::ReplacementFile> marker_;
};

}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/io/checkpoints/save_and_load.ipp>
#endif
