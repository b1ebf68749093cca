// Rewrites a kernel over nodes so that it runs on a border. Each array is replaced by a small one, which
// holds this rank's columns of the border and then the *ghosts*, the other ranks' copies of the same nodes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/grid/shares/border.hpp>
#include <fuse/kernel/column_move.hpp>
#include <fuse/kernel/failure_record.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

class BorderKernel {
 public:
  FUSE_DETAIL_SETUP BorderKernel(const GridData& grid, const Kernel& whole)
      : kernel(whole), record_bytes(whole.column_bytes_read()), grid_(grid), border_(*whole.groups.border) {
    kernel.groups = border_.groups;
    for (Load& load : kernel.loads) replace(load.array, true);
    for (Step& step : kernel.steps) {
      if (step.kind == StepKind::fetch || step.kind == StepKind::store || step.kind == StepKind::scatter)
        replace(step.array, step.kind == StepKind::fetch);
    }
    find_mailbox();
    list_moves();
    exchange = border_.share.ranks->exchange_with(border_.share.neighbours, record_bytes);
  }

  [[nodiscard]] FailureTicket with_columns(FailureTicket ticket) const {
    ticket.columns = reinterpret_cast<const int*>(border_.columns.data());
    return ticket;
  }
  [[nodiscard]] std::size_t bytes_out() const { return length(border_.share.sent) * record_bytes; }
  [[nodiscard]] std::size_t bytes_in() const { return length(border_.share.ghosts) * record_bytes; }

  Kernel kernel;
  /// The bytes that are sent for one column.
  int record_bytes;
  std::shared_ptr<Mailbox> mailbox;
  std::unique_ptr<Exchange> exchange;
  /// These fill the outgoing messages, and this rank's columns of the small arrays.
  std::vector<ColumnMove> packing;
  /// These fill the ghosts from the incoming messages.
  std::vector<ColumnMove> unpacking;
  /// These copy the results from the small arrays to the fields.
  std::vector<ColumnMove> storing;

 private:
  static constexpr int word_bytes = 4;

  struct Twin {
    const ScalarArray* array = nullptr;
    const ScalarArray* small = nullptr;
    bool read = false;
    bool written = false;
  };

  static int bytes_of(const ScalarArray& array) { return array.chunks * array.column_bytes; }

  static ViewPart words(std::byte* start, int column_bytes, std::int64_t columns) {
    return {
        {start, word_bytes, column_bytes}, 0, static_cast<unsigned>(columns), 0, column_bytes / word_bytes};
  }

  FUSE_DETAIL_SETUP static void add_moves(std::vector<ColumnMove>& moves, const ScalarArray& array,
                                          const Buffer& columns, int count, std::byte* packed, int pitch,
                                          bool packs) {
    const auto* list = reinterpret_cast<const int*>(columns.data());
    if (!array.is_view)
      moves.push_back({words(array.buffer.data(), bytes_of(array), array.columns), word_bytes, list, count,
                       packed, pitch, packs});
    for (const ViewPart& part : array.view)
      moves.push_back({part, size_of(array.shape.type), list, count, packed, pitch, packs});
  }

  FUSE_DETAIL_SETUP void find_mailbox() {
    if (!border_.mailbox || border_.mailbox->record_bytes < record_bytes) {
      border_.mailbox =
          std::make_shared<Mailbox>(Mailbox{record_bytes,
                                            Buffer(grid_.runtime(), bytes_out(), Purpose::message),
                                            Buffer(grid_.runtime(), bytes_in(), Purpose::message),
                                            {}});
    }
    mailbox = border_.mailbox;
  }

  FUSE_DETAIL_SETUP void list_moves() {
    const auto sent = static_cast<int>(length(border_.share.sent)),
               ghosts = static_cast<int>(length(border_.share.ghosts));
    int offset = 0;
    for (const Twin& twin : twins_) {
      const int bytes = bytes_of(*twin.small);
      std::byte* small = twin.small->buffer.data();
      // Even an array that is only written is filled, since a mask leaves some of it as it is.
      add_moves(packing, *twin.array, border_.columns, border_.own, small, bytes, true);
      if (twin.written) add_moves(storing, *twin.array, border_.columns, border_.own, small, bytes, false);
      if (!twin.read) continue;
      add_moves(packing, *twin.array, border_.sent, sent, mailbox->out.data() + offset, record_bytes, true);
      unpacking.push_back({words(small + std::int64_t{border_.own} * bytes, bytes, ghosts), word_bytes,
                           nullptr, ghosts, mailbox->in.data() + offset, record_bytes, false});
      offset += bytes;
    }
  }

  FUSE_DETAIL_SETUP void replace(const ScalarArray*& array, bool reads) {
    if (array->shape.profile) return;
    Twin& twin = arrays_.item(twins_, array);
    if (twin.array == nullptr) twin = {array, small_like(*array)};
    (reads ? twin.read : twin.written) = true;
    array = twin.small;
  }

  /// Finds or makes a small array of the same shape, which this kernel does not use yet.
  FUSE_DETAIL_SETUP const ScalarArray* small_like(const ScalarArray& array) {
    int& last = last_taken_[key_of(array.shape)];
    while (std::cmp_less(++last, length(border_.arrays))) {
      const ScalarArray& small = *border_.arrays[last];
      if (small.shape == array.shape && small.rows == array.rows && small.column_bytes == array.column_bytes)
        return &small;
    }
    ScalarArray small{
        array.shape,        array.rows,
        array.column_bytes, array.width,
        array.chunks,       border_.own + static_cast<std::int64_t>(length(border_.share.ghosts)),
        "the border",       {}};
    small.buffer = Buffer(grid_.runtime(), small.bytes());
    return border_.arrays.emplace_back(std::make_unique<const ScalarArray>(std::move(small))).get();
  }

  const GridData& grid_;
  Border& border_;
  IndexMap arrays_;
  std::vector<Twin> twins_;
  /// For each shape, the last of the border's arrays that was taken. They are handed out in order, so none is
  /// taken twice.
  IndexMap last_taken_;
};

}  // namespace fuse::detail
