// Where the values of a generated kernel lie: in registers, in the scratch, or in the call's own arrays.
//
// Every place is an address and a pitch. A register is a local variable with a pitch of zero. Once a stage is
// inlined the compiler sees through all this, and nothing of it is left at run time.
#pragma once

#include <cstddef>
#include <cstdint>

#include <fuse/kernel/control/value_bits.hpp>
#include <fuse/kernel/strided.hpp>

namespace fuse::detail {

enum class Holder : std::uint8_t {
  memory,
  /// An array that the kernel never writes.
  read_only,
  /// A register with the value at the thread's own level.
  level_register,
  surface_register,
  /// The middle one of three registers, which hold the level below, the thread's own and the level above.
  window,
};

struct ValuePlace {
  std::byte* start;
  std::int64_t pitch;
  Holder holder;

  template <class T>
  [[nodiscard]] __device__ __forceinline__ T& at(int index) const {
    return PitchedValues<T>{start, pitch}[index];
  }

  template <class T>
  [[nodiscard]] __device__ __forceinline__ T read(int index) const {
    return holder == Holder::read_only ? __ldg(&at<T>(index)) : at<T>(index);
  }
};

template <class T>
__device__ __forceinline__ ValuePlace in_register(T& value, Holder holder) {
  return {reinterpret_cast<std::byte*>(&value), 0, holder};
}

template <class T>
__device__ __forceinline__ const T& argument_at(const std::byte* arguments, int position) {
  return *reinterpret_cast<const T*>(arguments + position);
}

/// `index` numbers a column or, with an extra axis, one of its chunks.
template <class T>
__device__ __forceinline__ ValuePlace in_array(std::byte* start, std::size_t index, int column_bytes,
                                               Holder holder) {
  __builtin_assume(__isGlobal(start));
  return {start + index * column_bytes, sizeof(T), holder};
}

/// The bytes from the start of a part to one of its columns. Views with one layout share this.
__device__ __forceinline__ std::int64_t offset_in(const ViewPart& part, unsigned column) {
  return part.memory.column_offset(column - part.first_column);
}

__device__ __forceinline__ ValuePlace in_view(std::byte* start, const ViewPart& part, std::int64_t offset,
                                              Holder holder) {
  __builtin_assume(__isGlobal(start));
  return {start + offset, part.memory.level, holder};
}

/// The row of a part that holds level k of a column, or -1 if the part does not have that point.
__device__ __forceinline__ int row_in(const ViewPart& part, unsigned column, int k) {
  return part.has(column) && k >= part.first_row && k < part.first_row + part.rows ? k - part.first_row : -1;
}

/// Starts to bring a sector into the cache. Unlike an early load, this holds no register.
__device__ __forceinline__ void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
}

/// The most that one instruction moves for a thread.
struct alignas(16) Quadword {
  unsigned words[4];
};

/// Neighbouring levels of one of fuse's own arrays, which are moved with as few instructions as can be. A
/// column has `Padded` rows with its padding, and so may end within its last strip.
template <class T, int Rows, int Padded>
struct Strip {
  alignas(Quadword) T values[Rows];

  __device__ __forceinline__ void load(ValuePlace array, int k) {
    for_each_part(k, [&](int row) { part_at(values[row]) = part_at(array.at<T>(k + row)); });
  }
  __device__ __forceinline__ void store(ValuePlace array, int k) {
    for_each_part(k, [&](int row) { part_at(array.at<T>(k + row)) = part_at(values[row]); });
  }

 private:
  static constexpr int part_rows = sizeof(Quadword) / sizeof(T);
  /// The compiler takes a `Quadword` for integers, and would pack and unpack the values.
  struct alignas(Quadword) Part {
    T values[part_rows];
  };

  __device__ __forceinline__ static Part& part_at(T& first) { return reinterpret_cast<Part&>(first); }

  template <class Move>
  __device__ __forceinline__ static void for_each_part(int k, const Move& move) {
    FUSE_DETAIL_UNROLL
    for (int row = 0; row < Rows; row += part_rows) {
      if (k >= 0 && (Padded % Rows == 0 ? k < Padded : k + row < Padded)) move(row);
    }
  }
};

/// The compiler may move this load above any store.
__device__ __forceinline__ Quadword load_read_only(const Quadword* address) {
#ifdef __CUDA_ARCH__
  const uint4 words = __ldg(reinterpret_cast<const uint4*>(address));
  return {{words.x, words.y, words.z, words.w}};
#else
  return *address;
#endif
}

/// All the `Threads` of a block share the copying of a profile.
template <int Threads, int Bytes>
__device__ __forceinline__ void copy_profile(std::byte* to, const std::byte* from) {
  __builtin_assume(__isGlobal(from));
  constexpr unsigned count = Bytes / sizeof(Quadword);
  FUSE_DETAIL_UNROLL
  for (unsigned first = 0; first < count; first += Threads) {
    if (const unsigned index = first + threadIdx.x; index < count)
      reinterpret_cast<Quadword*>(to)[index] =
          load_read_only(reinterpret_cast<const Quadword*>(from) + index);
  }
}

/// Hides how a stage's result came about. The compiler would otherwise fuse its last multiplication into some
/// readers' additions, and readers would then see different numbers. To hide it `FromAssembler` as well takes
/// a real instruction, which adds minus zero.
template <bool FromAssembler, class T>
__device__ __forceinline__ void round_off([[maybe_unused]] T& value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, double>) {
    if constexpr (FromAssembler) asm("add.rn.f64 %0, %0, 0d8000000000000000;" : "+d"(value));
    asm("" : "+d"(value));
  } else if constexpr (std::is_same_v<T, float>) {
    if constexpr (FromAssembler) asm("add.rn.f32 %0, %0, 0f80000000;" : "+f"(value));
    asm("" : "+f"(value));
  }
#endif
}

}  // namespace fuse::detail
