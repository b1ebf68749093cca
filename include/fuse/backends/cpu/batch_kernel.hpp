// Runs a kernel with columns across lanes on the CPU. A thread takes a batch of columns through all the steps
// before it starts the next.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <variant>

#include <fuse/backends/cpu/batch_arrays.hpp>
#include <fuse/backends/cpu/control_frame.hpp>
#include <fuse/backends/cpu/tuning.hpp>

namespace fuse::detail {

class CpuBatchKernel final : public BatchActions {
 public:
  FUSE_DETAIL_SETUP CpuBatchKernel(const Plan& plan, const Kernel& kernel, const StageTable& table)
      : BatchActions(plan, kernel, table),
        column_bytes_(round_up(own_bytes + most_work_slots * work_bytes, cache_line) | cache_line) {
    granule = lane_group;
    bool has_views = false;
    for (const ScalarArray* array : arrays) {
      has_views = has_views || array->is_view;
      if (array->view.size() == 1 && array->view[0].memory.block_columns % lane_group == 0)
        blocks_ = array->view[0].memory;
    }
    width_ = static_cast<int>(
        std::min<std::int64_t>({batch_lanes(column_bytes_, size_of(plan.grid->real), has_views),
                                blocks_.block_columns, round_up<std::int64_t>(places, lane_group)}));
    scratch_bytes = kept_bytes(kept_slots) + 2 * area_bytes() +
                    sizeof(LaneRows) * (length(values) + most_slots + most_work_slots) +
                    sizeof(void*) * (most_slots + most_work_slots) +
                    sizeof(Prefetcher::Rows) * most_prefetched();
  }

  /// The scratch holds the kept slots, the two areas of slots, the places of the values, the tables of a
  /// step's slots, and the list of prefetches.
  void run(std::int64_t begin, std::int64_t end, std::byte* scratch, FailureTicket ticket) const override {
    std::byte* kept = scratch;
    std::memset(kept, 0, kept_bytes(kept_slots));
    scratch += kept_bytes(kept_slots);
    Batch batch{values,
                {scratch, width_},
                {scratch + area_bytes(), width_},
                reinterpret_cast<LaneRows*>(scratch + 2 * area_bytes())};
    LaneRows* slots = batch.places + length(values);
    const Tables tables{slots, reinterpret_cast<std::byte**>(slots + most_slots + most_work_slots), kept,
                        ticket};
    auto* coming = reinterpret_cast<Prefetcher::Rows*>(tables.lane_slots + most_slots + most_work_slots);
    for (int value = 0; value < length(values); ++value) batch.places[value] = batch.main.slot(values[value]);
    for (batch.first = begin; batch.first < end; batch.first += batch.columns) {
      batch.columns = columns_from(batch.first, end);
      batch.lanes = round_up(batch.columns, lane_group);
      batch.shape = call_shape;
      const std::int64_t next = batch.first + batch.columns;
      batch.prefetcher.start(coming, from_memory && next < end
                                         ? list_prefetches(coming, next, columns_from(next, end))
                                         : coming);
      if (poisons) std::memset(scratch, ~0, 2 * area_bytes());
      for (const int store : direct_stores) place_in_array(batch, actions[store]);
      for (int index = 0; index < length(actions);) {
        const BatchAction& action = actions[index++];
        const LaneSet lanes = batch.lanes_where(action.mask);
        if (lanes != 0 && run_action(batch, tables, action, lanes)) index = action.jump;
      }
    }
  }

 private:
  /// Where the slots of the current step are listed, for a whole batch or for one lane, and where its checks
  /// report.
  struct Tables {
    LaneRows* slots;
    std::byte** lane_slots;
    std::byte* kept;
    FailureTicket ticket;
  };

  [[nodiscard]] std::size_t area_bytes() const { return SlotArea::bytes_before(column_bytes_, width_); }
  [[nodiscard]] int most_prefetched() const { return 2 * length(arrays); }

  /// A batch ends with a block of the views, and leaves an incomplete group of lanes to a batch of its own.
  /// All others can then use the views in place.
  [[nodiscard]] int columns_from(std::int64_t first, std::int64_t end) const {
    const std::int64_t in_block = blocks_.block_columns - (first + blocks_.skipped) % blocks_.block_columns;
    const auto count = static_cast<int>(std::min<std::int64_t>({width_, end - first, in_block}));
    return count < lane_group ? count : count / lane_group * lane_group;
  }

  Prefetcher::Rows* list_prefetches(Prefetcher::Rows* list, std::int64_t first, int count) const {
    Prefetcher::Rows* next = list;
    for (const BatchAction& action : actions) {
      if (action.array == nullptr || action.array->shape.profile || action.array->shape.points != 0 ||
          action.mask != none || action.streaming)
        continue;
      for_each_patch(*action.array, values[action.slots[0]], first, count, 0, [&](const ArrayPatch& patch) {
        const Prefetcher::Rows rows = rows_to_prefetch(patch, size_of(action.array->shape.type));
        // A whole block that the stages use in place is a steady stream, which the CPU prefetches better by
        // itself.
        const bool steady = action.in_place && patch.columns == count && rows.pitch == rows.bytes &&
                            rows.pitch != patch.memory.column;
        if (!steady && next - list < most_prefetched()) *next++ = rows;
      });
    }
    return next;
  }

  /// Returns whether to jump.
  bool run_action(Batch& batch, const Tables& tables, const BatchAction& action, LaneSet lanes) const {
    switch (action.kind) {
      case StepKind::compute:
        batch.shape.centers = action.shape.centers;
        batch.shape.faces = action.shape.faces;
        action.code.run_batch_on_cpu == nullptr ? run_in_each_column(batch, tables, action, lanes)
                                                : run_stage(batch, tables, action, lanes);
        return false;
      case StepKind::fetch:
        fetch_batch(batch, action);
        return false;
      case StepKind::store:
        store_batch(batch, action, lanes);
        return false;
      case StepKind::copy:
      case StepKind::carry:
      case StepKind::choose:
        choose(batch, action, lanes);
        return false;
      case StepKind::check:
        if (!holds_in_all(batch, action, lanes)) run_in_each_column(batch, tables, action, lanes);
        return false;
      case StepKind::merge:
      case StepKind::scatter:
        run_in_each_column(batch, tables, action, lanes);
        return false;
      case StepKind::loop_test:
        return all_are_done(batch, tables, action, lanes);
      default:
        return run_control(action.kind, action.control, {}, batch.shape, chunk_points, tables.ticket);
    }
  }

  /// Tests a check's flags where they lie, in all lanes at once. Only if that leaves a doubt are the columns
  /// checked one by one.
  [[nodiscard]] static bool holds_in_all(const Batch& batch, const BatchAction& action, LaneSet lanes) {
    const auto& check = std::get<CheckArguments>(action.control);
    if (check.range.type != ScalarType::int32 || check.range.width != 1) return false;
    const LaneRows flags = batch.places[action.slots.back()];
    int fails[most_batch_lanes] = {};
    for (int row = check.undefined_bottom; row < check.range.rows - check.undefined_top; ++row) {
      const auto* holds = reinterpret_cast<const int*>(flags.start + row * flags.pitch);
      for (int lane = 0; lane < batch.lanes; ++lane) fails[lane] |= holds[lane] == 0 ? 1 : 0;
    }
    for (; lanes != 0; lanes &= lanes - 1) {
      if (fails[std::countr_zero(lanes)] != 0) return false;
    }
    return true;
  }

  void choose(const Batch& batch, const BatchAction& action, LaneSet lanes) const {
    const auto& choice = std::get<ChooseArguments>(action.control);
    const BatchValue& value = values[action.slots[choice.result]];
    const Rectangle result = batch.rectangle(action.slots[choice.result]);
    const auto copy = [&](int slot, LaneSet some) {
      if (some == 0) return;
      const Rectangle source = batch.rectangle(action.slots[slot]);
      if (source.start == result.start) return;
      for_each_stretch(some, [&](int lane, int count) {
        copy_rectangle(result.from(0, lane), source.from(0, lane), value.rows, count, value.size);
      });
    };
    const LaneSet taken = batch.lanes_where(choice.condition == none ? none : action.slots[choice.condition]);
    copy(choice.taken, lanes & taken);
    copy(choice.otherwise, lanes & ~taken);
  }

  bool all_are_done(const Batch& batch, const Tables& tables, const BatchAction& action,
                    LaneSet lanes) const {
    bool done = true;
    for (; lanes != 0; lanes &= lanes - 1) {
      point_at_lane(batch, tables, action, std::countr_zero(lanes));
      done &=
          !makes_another_pass(CpuControlFrame{tables.lane_slots, 0}, std::get<LoopArguments>(action.control));
    }
    return done;
  }

  /// The columns of a mask are first gathered into a batch of their own, so that a stage never meets the
  /// values of the others.
  void run_stage(Batch& batch, const Tables& tables, const BatchAction& action, LaneSet lanes) const {
    LaneRows* table = tables.slots;
    const int slots = length(action.slots), count = std::popcount(lanes);
    const bool gathers = count < batch.lanes;
    for (int slot = 0; slot < slots; ++slot) {
      const BatchValue& value = values[action.slots[slot]];
      table[slot] = gathers && !value.profile ? batch.side.slot(value) : batch.places[action.slots[slot]];
      const Rectangle gathered = rectangle_of(table[slot], value);
      // A slot that is used again still holds another value of these columns.
      for (int row = 0; poisons && slot >= action.inputs && row < value.rows; ++row)
        std::memset(gathered.from(row, 0).start, ~0, std::size_t{1} * batch.lanes * value.size);
      if (!gathers || value.profile || slot >= action.inputs) continue;
      batch.move_gathered(action.slots[slot], gathered, lanes, true);
      pad_lanes(gathered, value, count);
    }
    for (int slot = 0; slot < action.code.work_slots + action.code.batch_work_slots; ++slot)
      table[slots + slot] = batch.main.slot(own_bytes + slot * work_bytes, sizeof(double));
    for (int slot = 0; slot < action.code.kept_slots; ++slot)
      table[slots + slot].start = tables.kept + kept_bytes(action.first_kept + slot);
    action.code.run_batch_on_cpu(table, action.constants, batch.shape, round_up(count, lane_group),
                                 batch.prefetcher);
    for (int slot = action.first_written; gathers && slot < slots; ++slot)
      batch.move_gathered(action.slots[slot], rectangle_of(table[slot], values[action.slots[slot]]), lanes,
                          false);
  }

  /// Lists a step's slots for one lane. A single value needs no gathering, and the others lie in the column
  /// `gathered` of the side area.
  void point_at_lane(const Batch& batch, const Tables& tables, const BatchAction& action, int lane,
                     int gathered = 0) const {
    for (int slot = 0; slot < length(action.slots); ++slot) {
      const BatchValue& value = values[action.slots[slot]];
      tables.lane_slots[slot] = value.profile  ? batch.places[action.slots[slot]].start
                                : value.single ? batch.rectangle(action.slots[slot]).from(0, lane).start
                                               : single_columns(batch, value).from(0, gathered).start;
    }
  }

  [[nodiscard]] Rectangle single_columns(const Batch& batch, const BatchValue& value) const {
    return {batch.side.start + value.offset, value.size, column_bytes_};
  }

  /// Runs a step in its form for levels across lanes.
  void run_in_each_column(Batch& batch, const Tables& tables, const BatchAction& action,
                          LaneSet lanes) const {
    lanes &= first_lanes(batch.columns);
    const auto move = [&](int begin, int end, bool inward) {
      for (int slot = begin; slot < end; ++slot) {
        const BatchValue& value = values[action.slots[slot]];
        if (!value.profile && !value.single)
          batch.move_gathered(action.slots[slot], single_columns(batch, value), lanes, inward);
      }
    };
    move(0, action.inputs, true);
    int gathered = 0;
    for (LaneSet left = lanes; left != 0; left &= left - 1) {
      point_at_lane(batch, tables, action, std::countr_zero(left), gathered++);
      if (action.kind != StepKind::compute) {
        run_control(action.kind, action.control, {tables.lane_slots, batch.first + std::countr_zero(left)},
                    batch.shape, chunk_points, tables.ticket);
        continue;
      }
      for (int slot = action.inputs; poisons && slot < length(action.slots); ++slot)
        std::memset(tables.lane_slots[slot], ~0,
                    std::size_t{1} * values[action.slots[slot]].rows * values[action.slots[slot]].size);
      for (int slot = 0; slot < action.code.work_slots; ++slot)
        tables.lane_slots[length(action.slots) + slot] =
            batch.side.start + own_bytes + std::ptrdiff_t{slot} * work_bytes;
      action.code.run_on_cpu(tables.lane_slots, action.constants, batch.shape, 0);
    }
    move(action.first_written, length(action.slots), false);
    for (int slot = action.first_written; slot < length(action.slots); ++slot)
      pad_lanes(batch.rectangle(action.slots[slot]), values[action.slots[slot]], batch.columns);
  }

  /// The bytes of all the slots of one column.
  int column_bytes_;
  /// The most lanes that a batch has.
  int width_ = 0;
  /// The blocks that batches keep to.
  Strided blocks_;
};

}  // namespace fuse::detail
