// Ranks that are threads of one process, so that collective reading is tested without MPI.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <fuse/grid/columns.hpp>

namespace fuse::testing {

/// One of two.
class ThreadRanks final : public detail::Ranks {
 public:
  struct Mail {
    std::mutex mutex;
    std::condition_variable arrived;
    std::deque<char> inboxes[2];
  };

  ThreadRanks(Mail& mail, int rank) : mail_(mail), rank_(rank) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int count() const override { return 2; }
  [[nodiscard]] bool reads_gpu_memory() const override { return false; }

  void send(const void* data, std::size_t bytes, int to) const override {
    const std::lock_guard lock(mail_.mutex);
    const auto* first = static_cast<const char*>(data);
    mail_.inboxes[to].insert(mail_.inboxes[to].end(), first, first + bytes);
    mail_.arrived.notify_all();
  }

  void receive(void* data, std::size_t bytes, int /*from*/) const override {
    std::unique_lock lock(mail_.mutex);
    std::deque<char>& inbox = mail_.inboxes[rank_];
    mail_.arrived.wait(lock, [&] { return inbox.size() >= bytes; });
    std::copy_n(inbox.begin(), bytes, static_cast<char*>(data));
    inbox.erase(inbox.begin(), inbox.begin() + bytes);
  }

  void broadcast(void* data, std::size_t bytes, int from) const override {
    rank_ == from ? send(data, bytes, 1 - rank_) : receive(data, bytes, from);
  }

  void add_up(std::uint64_t* words, int count) const override {
    for (int index = 0; index < count; ++index) words[index] += trade(words[index]);
  }

  void take_highest(std::uint64_t* words, int count) const override {
    for (int index = 0; index < count; ++index) words[index] = std::max(words[index], trade(words[index]));
  }

  [[nodiscard]] std::unique_ptr<detail::Exchange> exchange_with(
      const detail::List<detail::Neighbour>& /*all*/, int /*record_bytes*/) const override {
    return nullptr;
  }

 private:
  [[nodiscard]] std::uint64_t trade(std::uint64_t word) const {
    send(&word, sizeof word, 1 - rank_);
    receive(&word, sizeof word, 1 - rank_);
    return word;
  }

  Mail& mail_;
  int rank_;
};

/// Deals the sites out in reverse, two to the first rank, and calls `work` on both with their columns.
inline void on_two_ranks(const std::vector<Site>& sites, const std::function<void(const Columns&)>& work) {
  ThreadRanks::Mail mail;
  const auto run = [&](int rank) {
    auto share = std::make_shared<detail::Share>();
    share->ranks = std::make_shared<ThreadRanks>(mail, rank);
    share->all_sites = std::make_shared<std::vector<Site>>(sites);
    share->element_size = 1;
    const int count = static_cast<int>(sites.size());
    for (int column = count; column-- > 0;) share->curve.push_back(column);
    share->starts = {0, 2, count};
    std::vector<Site> own;
    for (int place = share->starts[rank]; place < share->starts[rank + 1]; ++place)
      own.push_back(sites[share->curve[place]]);
    work(detail::make_columns(std::move(own), {}, share));
  };
  std::thread second(run, 1);
  run(0);
  second.join();
}

}  // namespace fuse::testing
