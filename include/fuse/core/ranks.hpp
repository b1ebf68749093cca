// The processes that share a grid. Only fuse/mpi/ knows how they talk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <fuse/core/list.hpp>

namespace fuse::detail {

/// So many records that go to one rank and come from it. They follow those of the neighbour before.
struct Neighbour {
  int rank;
  int sent;
  int received;
};

/// Messages on their way.
class Exchange {
 public:
  Exchange() = default;
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  virtual ~Exchange() = default;
  virtual void start(const std::byte* out, std::byte* in) = 0;
  /// Waits until both buffers are free.
  virtual void finish() = 0;
};

/// All calls but `send` and `receive` are collective.
class Ranks {
 public:
  Ranks() = default;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  virtual ~Ranks() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int count() const = 0;
  /// Whether messages can lie in a GPU's memory.
  [[nodiscard]] virtual bool reads_gpu_memory() const = 0;
  /// Comes before each round of `send` and `receive`.
  virtual void begin_round() const {}
  virtual void send(const void* data, std::size_t bytes, int to) const = 0;
  virtual void receive(void* data, std::size_t bytes, int from) const = 0;
  virtual void broadcast(void* data, std::size_t bytes, int from) const = 0;
  /// Sums wrap around.
  virtual void add_up(std::uint64_t* words, int count) const = 0;
  virtual void take_highest(std::uint64_t* words, int count) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Exchange> exchange_with(const List<Neighbour>& neighbours,
                                                                int record_bytes) const = 0;
};

}  // namespace fuse::detail
