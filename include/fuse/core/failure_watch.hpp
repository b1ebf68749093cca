// Follows the checks of one thread's calls, and turns the first that fails into a `KernelError`.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include <fuse/core/error.hpp>
#include <fuse/core/failure_record.hpp>
#include <fuse/core/list.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/core/runtime.hpp>

namespace fuse::detail {

struct Failure {
  /// Earlier calls have lower numbers.
  FailureRecord::Word call;
  KernelError error;
};

class FailureWatch {
 public:
  /// Any thread can launch a graph, so the failures of captured calls belong to no one thread.
  static constexpr std::uint64_t any_thread = 0;

  explicit FailureWatch(std::shared_ptr<Runtime> runtime)
      : runtime_(std::move(runtime)), record_(runtime_, sizeof(FailureRecord)) {}

  /// For a call whose checks fail with `messages`.
  FUSE_DETAIL_SETUP FailureTicket issue(const List<std::string>& messages) {
    static std::atomic<FailureRecord::Word> calls{0};
    const std::lock_guard lock(mutex_);
    // A time loop makes the same calls again and again, so equal tables are kept once.
    int table = tables_.size() - 1;
    while (table >= 0 && tables_[table] != messages) --table;
    if (table < 0) {
      if (tables_.size() >= most_tables && thread != any_thread) read_record();
      table = tables_.size();
      tables_.add(messages);
    }
    return {reinterpret_cast<FailureRecord*>(record_.data()), (++calls << table_bits) | table};
  }

  /// Waits for the device, and gives the first failure since this was last asked.
  FUSE_DETAIL_SETUP std::optional<Failure> take() {
    const std::lock_guard lock(mutex_);
    read_record();
    return std::exchange(first_, std::nullopt);
  }

  /// For when nobody is left to throw it to.
  FUSE_DETAIL_SETUP void print() noexcept {
    try {
      if (const auto failure = take())
        std::fprintf(stderr, "%s (no synchronize or host read collected this failure)\n",
                     failure->error.what());
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s (so the last checks on a grid could not be read)\n", error.what());
    }
  }

  std::uint64_t thread = any_thread;

 private:
  static constexpr int table_bits = 24;
  /// Messages that differ from call to call would otherwise pile up until the next wait.
  static constexpr int most_tables = 256;

  static FailureRecord::Word low_bits(FailureRecord::Word word, int count) {
    return word & ((FailureRecord::Word{1} << count) - 1);
  }

  FUSE_DETAIL_SETUP void read_record() {
    if (tables_.empty()) return;
    FailureRecord found{};
    runtime_->download(&found, record_.data(), sizeof found);
    if (found.call != 0 && !first_) {
      const FailureRecord::Word place = ~found.rank;
      const FailureRecord::Word column = place >> FailureRecord::level_bits;
      first_ = {found.call,
                KernelError(tables_[static_cast<int>(low_bits(found.call, table_bits))]
                                   [static_cast<int>(column >> FailureRecord::column_bits)],
                            static_cast<std::int64_t>(low_bits(column, FailureRecord::column_bits)),
                            static_cast<int>(low_bits(place, FailureRecord::level_bits)) - 1)};
    }
    const FailureRecord clear{};
    if (found.call != 0) runtime_->upload(record_.data(), &clear, sizeof clear);
    // A graph may run its kernels at any time, so their messages must stay.
    if (thread != any_thread) tables_.truncate(0);
  }

  std::shared_ptr<Runtime> runtime_;
  std::mutex mutex_;
  Buffer record_;
  /// The messages of the calls since the record was last read.
  List<List<std::string>> tables_;
  std::optional<Failure> first_;
};

}  // namespace fuse::detail
