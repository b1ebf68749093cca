// Carries the first failure inside a kernel to the host.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <fuse/core/error.hpp>
#include <fuse/core/list.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/core/runtime.hpp>

namespace fuse::detail {

/// Lives on the device. The first launch that fails claims it; within that launch the first check wins, then
/// the lowest column and level, so the report does not depend on the order in which threads ran.
struct FailureRecord {
  using Word = unsigned long long;  // what CUDA's atomics take
  Word launch;                      // 0 while nothing has failed
  Word rank;                        // the highest wins

  static constexpr int level_bits = 17;
  static constexpr int column_bits = 31;
  static constexpr int max_checks = 1 << (64 - level_bits - column_bits);

  FUSE_HD static Word rank_of(int check, std::int64_t column, int level) {
    return ~((Word(check) << (column_bits + level_bits)) | (Word(column) << level_bits) | Word(level + 1));
  }

  FUSE_HD void report(Word failed_launch, Word failed_rank) {
#ifdef __CUDA_ARCH__
    const Word claimed = atomicCAS(&launch, Word{0}, failed_launch);
    if (claimed == 0 || claimed == failed_launch) atomicMax(&rank, failed_rank);
#else
    Word claimed = 0;
    __atomic_compare_exchange_n(&launch, &claimed, failed_launch, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    if (claimed != 0 && claimed != failed_launch) return;
    Word seen = 0;
    while (seen < failed_rank && !__atomic_compare_exchange_n(&rank, &seen, failed_rank, false,
                                                              __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
#endif
  }
};

/// What a kernel needs in order to report.
struct FailureTicket {
  FailureRecord* record = nullptr;
  FailureRecord::Word launch = 0;
  /// Unless null, the grid's column for each of the kernel's, or -1 where another rank reports.
  const int* columns = nullptr;

  FUSE_HD void report(int check, std::int64_t column, int level) const {
    if (columns != nullptr) column = columns[column];
    if (column >= 0) record->report(launch, FailureRecord::rank_of(check, column, level));
  }
};

class FailureLog {
 public:
  explicit FailureLog(std::shared_ptr<Runtime> runtime)
      : runtime_(std::move(runtime)), record_(runtime_, sizeof(FailureRecord)) {}

  /// Calls `launch(ticket)` for a kernel whose checks fail with `messages`. No other thread reads or clears
  /// the record meanwhile.
  template <class Launch>
  void with_ticket(const List<std::string>& messages, const Launch& launch) {
    if (messages.empty()) return launch(FailureTicket{});
    const std::lock_guard lock(mutex_);
    launch(issue(messages));
  }

  /// Waits for the device and throws the first failure since the last call, if there was one.
  FUSE_DETAIL_SETUP void wait_and_throw() {
    runtime_->wait();
    const std::lock_guard lock(mutex_);
    if (tables_.empty()) return;
    const auto tables = in_a_graph_ ? tables_ : std::move(tables_);
    FailureRecord found{};
    runtime_->download(&found, record_.data(), sizeof found);
    if (found.launch == 0) return;
    const FailureRecord clear{};
    runtime_->upload(record_.data(), &clear, sizeof clear);
    const FailureRecord::Word place = ~found.rank;
    const FailureRecord::Word column = place >> FailureRecord::level_bits;
    throw KernelError(tables[static_cast<int>(low_bits(found.launch, table_bits))]
                            [static_cast<int>(column >> FailureRecord::column_bits)],
                      static_cast<std::int64_t>(low_bits(column, FailureRecord::column_bits)),
                      static_cast<int>(low_bits(place, FailureRecord::level_bits)) - 1);
  }

 private:
  static constexpr int table_bits = 24;

  static FailureRecord::Word low_bits(FailureRecord::Word word, int count) {
    return word & ((FailureRecord::Word{1} << count) - 1);
  }

  FUSE_DETAIL_SETUP FailureTicket issue(const List<std::string>& messages) {
    in_a_graph_ = in_a_graph_ || runtime_->capturing();
    // A time loop launches the same kernels again and again, so equal tables are kept once.
    int table = 0;
    while (table < tables_.size() && tables_[table] != messages) ++table;
    if (table == tables_.size()) tables_.add(messages);
    return {reinterpret_cast<FailureRecord*>(record_.data()), (++launches_ << table_bits) | table};
  }

  std::shared_ptr<Runtime> runtime_;
  std::mutex mutex_;
  Buffer record_;
  List<List<std::string>> tables_;
  FailureRecord::Word launches_ = 0;
  /// A graph may run its kernels at any time, so their messages must stay.
  bool in_a_graph_ = false;
};

}  // namespace fuse::detail
