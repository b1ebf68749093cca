// Where a kernel notes that a check has failed.
#pragma once

#include <cstdint>

#include <fuse/core/macros.hpp>

namespace fuse::detail {

/// A record on the device, which all calls with the same checks share. The first call that fails claims it.
/// Within that call the first check wins, then the lowest column, and then the lowest level. The report
/// therefore does not depend on the order in which threads ran.
struct FailureRecord {
  /// CUDA's atomic functions take this type.
  using Bits = unsigned long long;
  /// The call that has claimed the record, or 0 while nothing has failed.
  Bits call;
  /// The highest `rank_of` among that call's failures.
  Bits rank;
  /// This is 1 if a later call has failed as well.
  Bits again;

  static constexpr int level_bits = 17;
  static constexpr int column_bits = 31;
  static constexpr int max_checks = 1 << (64 - level_bits - column_bits);

  FUSE_HD static Bits rank_of(int check, std::int64_t column, int level) {
    return ~((Bits(check) << (column_bits + level_bits)) | (Bits(column) << level_bits) | Bits(level + 1));
  }

  FUSE_HD void report(Bits failed_call, Bits failed_rank) {
#ifdef __CUDA_ARCH__
    const Bits claimed = atomicCAS(&call, Bits{0}, failed_call);
    if (claimed == 0 || claimed == failed_call) atomicMax(&rank, failed_rank);
    if (claimed != 0 && claimed != failed_call) again = 1;
#else
    Bits claimed = 0;
    __atomic_compare_exchange_n(&call, &claimed, failed_call, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    if (claimed != 0 && claimed != failed_call) return __atomic_store_n(&again, 1, __ATOMIC_RELAXED);
    Bits seen = 0;
    while (seen < failed_rank && !__atomic_compare_exchange_n(&rank, &seen, failed_rank, false,
                                                              __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
#endif
  }
};

/// What a kernel needs in order to report.
struct FailureTicket {
  FailureRecord* record = nullptr;
  FailureRecord::Bits call = 0;
  /// If this is not null, it gives the grid's column for each of the kernel's columns, or -1 for one that
  /// another rank reports.
  const int* columns = nullptr;

  FUSE_HD void report(int check, std::int64_t column, int level) const {
    if (columns != nullptr) column = columns[column];
    if (column >= 0) record->report(call, FailureRecord::rank_of(check, column, level));
  }
};

}  // namespace fuse::detail
