// Follows the checks of one thread's calls, and turns those that fail into a `KernelError`.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/device/runtime.hpp>
#include <fuse/kernel/failure_record.hpp>

namespace fuse::detail {

/// The check that one call reports as failed.
struct Failure {
  /// Earlier calls have lower numbers.
  FailureRecord::Bits call = 0;
  std::string cause;
  std::int64_t column = 0;
  int level = 0;
};

/// The calls that have failed since the last wait. The earliest few are kept, and a flag notes that there
/// were more.
class Failures {
 public:
  [[nodiscard]] bool empty() const { return earliest_.empty(); }

  FUSE_DETAIL_SETUP void add(const Failure& failure, bool followed_by_more) {
    earliest_.push_back(failure);
    for (int index = length(earliest_) - 1; index > 0 && earliest_[index].call < earliest_[index - 1].call;
         --index)
      std::swap(earliest_[index], earliest_[index - 1]);
    more_ = more_ || followed_by_more || length(earliest_) > most_kept;
    if (length(earliest_) > most_kept) earliest_.pop_back();
  }

  FUSE_DETAIL_SETUP void add_all(const Failures& others) {
    for (const Failure& failure : others.earliest_) add(failure, others.more_);
  }

  /// Returns the error of the first failure, with a message that goes on to name the later ones.
  [[nodiscard]] FUSE_DETAIL_SETUP KernelError error() const {
    std::string sequel;
    for (int index = 1; index < length(earliest_); ++index) {
      const Failure& later = earliest_[index];
      sequel += text({"; a later call failed too: ", later.cause, place_in_words(later.column, later.level)});
    }
    if (more_) sequel += "; further calls failed as well";
    return {earliest_[0].cause, earliest_[0].column, earliest_[0].level, sequel};
  }

 private:
  static constexpr int most_kept = 8;
  std::vector<Failure> earliest_;
  bool more_ = false;
};

/// A watch keeps the messages of one thread's calls on the host, and a `FailureRecord` on the device for each
/// different list of messages. Kernels write to the records, and `take` reads them.
class FailureWatch {
 public:
  /// Any thread can launch a graph, so the failures of captured calls belong to no one thread.
  static constexpr std::uint64_t any_thread = 0;

  explicit FailureWatch(std::shared_ptr<Runtime> runtime)
      : runtime_(std::move(runtime)), records_(runtime_, most_lists * sizeof(FailureRecord)) {}

  /// Returns the ticket for a call whose checks fail with `messages`.
  FUSE_DETAIL_SETUP FailureTicket issue(const std::vector<std::string>& messages) {
    static std::atomic<FailureRecord::Bits> calls{0};
    const std::lock_guard lock(mutex_);
    // A time loop makes the same calls again and again, so equal lists are kept only once.
    int list = length(message_lists_) - 1;
    while (list >= 0 && message_lists_[list] != messages) --list;
    if (list < 0) {
      if (length(message_lists_) >= most_lists && thread != any_thread) read_records();
      list = length(message_lists_);
      message_lists_.push_back(messages);
    }
    // Only calls in graphs can have more lists than there are records, and some then share a record.
    return {reinterpret_cast<FailureRecord*>(records_.data()) + list % most_lists,
            (++calls << list_bits) | list};
  }

  /// Waits for the device, and returns the failures since the last use of this function.
  FUSE_DETAIL_SETUP Failures take() {
    const std::lock_guard lock(mutex_);
    read_records();
    return std::exchange(found_, {});
  }

  /// Prints the failures, when no caller is left to catch them.
  FUSE_DETAIL_SETUP void print() noexcept {
    try {
      if (const Failures failures = take(); !failures.empty())
        std::fprintf(stderr, "%s (no synchronize or host read collected this failure)\n",
                     failures.error().what());
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s (so the last checks on a grid could not be read)\n", error.what());
    }
  }

  std::uint64_t thread = any_thread;

 private:
  /// The low bits of a call's number are the index of its list of messages.
  static constexpr int list_bits = 24;
  /// With this many lists the records are read early. Messages that differ from call to call would otherwise
  /// pile up until the next wait.
  static constexpr int most_lists = 256;

  static FailureRecord::Bits low_bits(FailureRecord::Bits word, int count) {
    return word & ((FailureRecord::Bits{1} << count) - 1);
  }

  FUSE_DETAIL_SETUP void read_records() {
    if (message_lists_.empty()) return;
    std::vector<FailureRecord> records(length(message_lists_) < most_lists ? length(message_lists_)
                                                                           : most_lists);
    const std::size_t bytes = records.size() * sizeof(FailureRecord);
    runtime_->download(records.data(), records_.data(), bytes);
    bool any = false;
    for (FailureRecord& record : records) {
      if (record.call == 0) continue;
      const FailureRecord::Bits place = ~record.rank;
      const FailureRecord::Bits column = place >> FailureRecord::level_bits;
      const std::vector<std::string>& messages =
          message_lists_[static_cast<int>(low_bits(record.call, list_bits))];
      found_.add({record.call, messages[static_cast<int>(column >> FailureRecord::column_bits)],
                  static_cast<std::int64_t>(low_bits(column, FailureRecord::column_bits)),
                  static_cast<int>(low_bits(place, FailureRecord::level_bits)) - 1},
                 record.again != 0);
      record = {};
      any = true;
    }
    if (any) runtime_->upload(records_.data(), records.data(), bytes);
    // A graph may run its kernels at any time, so their messages must stay.
    if (thread != any_thread) message_lists_.clear();
  }

  std::shared_ptr<Runtime> runtime_;
  std::mutex mutex_;
  /// This holds one `FailureRecord` for each list of messages.
  Buffer records_;
  /// The messages of the calls since the records were last read.
  std::vector<std::vector<std::string>> message_lists_;
  Failures found_;
};

}  // namespace fuse::detail
