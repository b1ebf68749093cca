// Two threads that stand for two ranks, so that a test without MPI has borders. They can only exchange those.
#pragma once

#include <algorithm>
#include <barrier>
#include <cstddef>
#include <cstdint>
#include <fuse/core/ranks.hpp>
#include <fuse/grid/shares/share.hpp>
#include <future>
#include <memory>
#include <stdexcept>
#include <vector>

namespace fuse::testing {

struct Meeting {
  std::barrier<> both{2};
  const std::byte* messages[2] = {};
};

class ThreadRank final : public detail::Ranks {
 public:
  ThreadRank(Meeting& meeting, int rank) : meeting_(meeting), rank_(rank) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int count() const override { return 2; }
  [[nodiscard]] bool reads_gpu_memory() const override { return false; }
  void send(const void* /*data*/, std::size_t /*bytes*/, int /*to*/) const override { refuse(); }
  void receive(void* /*data*/, std::size_t /*bytes*/, int /*from*/) const override { refuse(); }
  void broadcast(void* /*data*/, std::size_t /*bytes*/, int /*from*/) const override { refuse(); }
  void add_up(std::uint64_t* /*words*/, int /*count*/) const override { refuse(); }
  void take_highest(std::uint64_t* /*words*/, int /*count*/) const override { refuse(); }
  [[nodiscard]] std::unique_ptr<detail::Exchange> exchange_with(
      const std::vector<detail::Neighbour>& neighbours, int record_bytes) const override {
    return std::make_unique<Swap>(meeting_, rank_, neighbours.at(0).received * record_bytes);
  }

 private:
  struct Swap final : detail::Exchange {
    Swap(Meeting& place, int own, int count) : meeting(place), rank(own), bytes(count) {}
    void start(const std::byte* out, std::byte* in) override {
      meeting.messages[rank] = out;
      meeting.both.arrive_and_wait();
      if (meeting.messages[1 - rank] == nullptr) throw std::runtime_error("the other rank has stopped");
      std::copy_n(meeting.messages[1 - rank], bytes, in);
      meeting.both.arrive_and_wait();
      meeting.messages[rank] = nullptr;
    }
    void finish() override {}
    Meeting& meeting;
    int rank;
    int bytes;
  };

  static void refuse() { throw std::logic_error("threads that stand for ranks only exchange borders"); }

  Meeting& meeting_;
  int rank_;
};

/// Calls `work(share)` for both halves of the columns at once.
template <class Work>
void on_two_ranks(const Columns& whole, const Work& work) {
  Meeting meeting;
  const auto run = [&](int rank) {
    // A rank that throws must not leave the other waiting.
    const std::shared_ptr<void> leave(nullptr, [&](void*) { meeting.both.arrive_and_drop(); });
    work(detail::share_out(whole, std::make_shared<ThreadRank>(meeting, rank)));
  };
  std::future<void> second = std::async(std::launch::async, run, 1);
  run(0);
  second.get();
}

}  // namespace fuse::testing
