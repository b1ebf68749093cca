// Passes the library's messages with MPI. It implements the interfaces of core/ranks.hpp.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <vector>

#include <fuse/core/ranks.hpp>
#include <fuse/mpi/link.hpp>

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace fuse::detail {

/// Splits `bytes` into ranges whose size fits MPI's int, and calls `pass(offset, count)` for each.
template <class Pass>
void in_pieces(std::size_t bytes, const Pass& pass) {
  constexpr std::size_t piece = std::size_t{1} << 30;
  for (std::size_t offset = 0; offset < bytes; offset += piece)
    pass(offset, static_cast<int>(std::min(piece, bytes - offset)));
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the link waits for the requests
class MpiExchange final : public Exchange {
 public:
  MpiExchange(const Ranks& ranks, Link& link, const std::vector<Neighbour>& neighbours, int record_bytes)
      : ranks_(ranks), link_(link), neighbours_(neighbours), record_bytes_(record_bytes) {
    requests_.reserve(std::size_t{2} * neighbours.size());
  }

  void start(const std::byte* out, std::byte* in) override {
    ranks_.begin_round();
    requests_.clear();
    for (const Neighbour& neighbour : neighbours_) {
      in_pieces(neighbour.received * record_bytes_, [&](std::size_t offset, int count) {
        FUSE_DETAIL_MPI(MPI_Irecv(in + offset, count, MPI_BYTE, neighbour.rank, Link::halo_tag,
                                  link_.communicator, &requests_.emplace_back()));
      });
      in_pieces(neighbour.sent * record_bytes_, [&](std::size_t offset, int count) {
        FUSE_DETAIL_MPI(MPI_Isend(out + offset, count, MPI_BYTE, neighbour.rank, Link::halo_tag,
                                  link_.communicator, &requests_.emplace_back()));
      });
      in += neighbour.received * record_bytes_;
      out += neighbour.sent * record_bytes_;
    }
  }

  void finish() override {
    for (MPI_Request& request : requests_) link_.wait(request);
  }

 private:
  const Ranks& ranks_;
  Link& link_;
  const std::vector<Neighbour>& neighbours_;
  std::size_t record_bytes_;
  std::vector<MPI_Request> requests_;
};

class MpiRanks : public Ranks {
 public:
  explicit MpiRanks(MPI_Comm communicator)
      : link_(Link::open(communicator)), rank_(link_.rank), count_(link_.count) {}
  MpiRanks(const MpiRanks&) = delete;
  MpiRanks& operator=(const MpiRanks&) = delete;
  ~MpiRanks() override {
    try {
      if (mpi_is_running()) link_.leave();
    } catch (const Error& error) {
      std::fprintf(stderr, "%s\n", error.what());
    }
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int count() const override { return count_; }

  [[nodiscard]] bool reads_gpu_memory() const override {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
  }

  void begin_round() const override {
    if (!mpi_is_running()) refuse({"a distributed grid was used after MPI_Finalize"});
    link_.begin_round();
  }

  void send(const void* data, std::size_t bytes, int to) const override {
    in_pieces(bytes, [&](std::size_t offset, int count) {
      MPI_Request request = MPI_REQUEST_NULL;
      FUSE_DETAIL_MPI(MPI_Isend(static_cast<const std::byte*>(data) + offset, count, MPI_BYTE, to,
                                Link::data_tag, link_.communicator, &request));
      link_.wait(request);
    });
  }

  void receive(void* data, std::size_t bytes, int from) const override {
    in_pieces(bytes, [&](std::size_t offset, int count) {
      MPI_Request request = MPI_REQUEST_NULL;
      FUSE_DETAIL_MPI(MPI_Irecv(static_cast<std::byte*>(data) + offset, count, MPI_BYTE, from, Link::data_tag,
                                link_.communicator, &request));
      link_.wait(request);
    });
  }

  void broadcast(void* data, std::size_t bytes, int from) const override {
    begin_round();
    in_pieces(bytes, [&](std::size_t offset, int count) {
      MPI_Request request = MPI_REQUEST_NULL;
      FUSE_DETAIL_MPI(MPI_Ibcast(static_cast<std::byte*>(data) + offset, count, MPI_BYTE, from,
                                 link_.communicator, &request));
      link_.wait(request);
    });
  }

  void add_up(std::uint64_t* words, int count) const override {
    combine(words, count, MPI_UINT64_T, MPI_SUM);
  }

  // Not every MPI compares unsigned integers correctly. Flipping the top bit turns them into signed integers
  // in the same order.
  void take_highest(std::uint64_t* words, int count) const override {
    const auto flip = [&] {
      for (int index = 0; index < count; ++index) words[index] ^= std::uint64_t{1} << 63;
    };
    flip();
    combine(words, count, MPI_INT64_T, MPI_MAX);
    flip();
  }

  [[nodiscard]] std::unique_ptr<Exchange> exchange_with(const std::vector<Neighbour>& neighbours,
                                                        int record_bytes) const override {
    return std::make_unique<MpiExchange>(*this, link_, neighbours, record_bytes);
  }

 private:
  void combine(std::uint64_t* words, int count, MPI_Datatype type, MPI_Op operation) const {
    begin_round();
    MPI_Request request = MPI_REQUEST_NULL;
    FUSE_DETAIL_MPI(
        MPI_Iallreduce(MPI_IN_PLACE, words, count, type, operation, link_.communicator, &request));
    link_.wait(request);
  }

  Link& link_;
  int rank_;
  int count_;
};
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

}  // namespace fuse::detail
