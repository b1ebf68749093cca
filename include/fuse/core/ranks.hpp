// The interface to the processes that share a grid. Only the code in fuse/mpi/ knows how they communicate.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <fuse/core/containers.hpp>

namespace fuse::detail {

/// How many records go to one rank, and how many come from it. In each buffer they follow the records of the
/// previous neighbour.
struct Neighbour {
  int rank;
  int sent;
  int received;
};

/// An exchange of messages with all neighbours, which runs between `start` and `finish`.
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

/// All the calls that communicate are collective, except for `send` and `receive`.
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
  /// All ranks call this before each round of `send` and `receive`.
  virtual void begin_round() const {}
  virtual void send(const void* data, std::size_t bytes, int to) const = 0;
  virtual void receive(void* data, std::size_t bytes, int from) const = 0;
  virtual void broadcast(void* data, std::size_t bytes, int from) const = 0;
  /// Adds the words of all ranks, modulo 2^64.
  virtual void add_up(std::uint64_t* words, int count) const = 0;
  virtual void take_highest(std::uint64_t* words, int count) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Exchange> exchange_with(const std::vector<Neighbour>& neighbours,
                                                                int record_bytes) const = 0;
};

}  // namespace fuse::detail
