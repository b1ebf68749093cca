// Threads that stand in for the ranks of a distributed grid.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <fuse/grid/columns.hpp>

namespace fuse::testing {

struct Mailboxes {
  int ranks;
  std::vector<std::deque<std::string>> queues{static_cast<std::size_t>(ranks) * ranks};
  std::mutex mutex{};
  std::condition_variable arrived{};
};

class ThreadRank final : public detail::Ranks {
 public:
  ThreadRank(Mailboxes& mail, int rank) : mail_(mail), rank_(rank) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int count() const override { return mail_.ranks; }
  [[nodiscard]] bool reads_gpu_memory() const override { return false; }

  void send(const void* data, std::size_t bytes, int to) const override {
    const std::lock_guard lock(mail_.mutex);
    const char* first = static_cast<const char*>(data);
    mail_.queues[rank_ * count() + to].emplace_back(first, first + bytes);
    mail_.arrived.notify_all();
  }

  void receive(void* data, std::size_t bytes, int from) const override {
    std::unique_lock lock(mail_.mutex);
    auto& queue = mail_.queues[from * count() + rank_];
    mail_.arrived.wait(lock, [&] { return !queue.empty(); });
    EXPECT_EQ(queue.front().size(), bytes);
    queue.front().copy(static_cast<char*>(data), bytes);
    queue.pop_front();
  }

  void broadcast(void* data, std::size_t bytes, int from) const override {
    if (rank_ != from) return receive(data, bytes, from);
    for (int other = 0; other < count(); ++other) {
      if (other != from) send(data, bytes, other);
    }
  }

  void add_up(std::uint64_t* words, int length) const override { combine(words, length, true); }
  void take_highest(std::uint64_t* words, int length) const override { combine(words, length, false); }

  [[nodiscard]] std::unique_ptr<detail::Exchange> exchange_with(
      const std::vector<detail::Neighbour>& /*neighbours*/, int /*record_bytes*/) const override {
    return nullptr;
  }

 private:
  void combine(std::uint64_t* words, int length, bool adds) const {
    const std::vector<std::uint64_t> own(words, words + length);
    std::fill_n(words, length, 0);
    for (int from = 0; from < count(); ++from) {
      std::vector<std::uint64_t> theirs = own;
      broadcast(theirs.data(), length * sizeof *words, from);
      for (int index = 0; index < length; ++index)
        words[index] = adds ? words[index] + theirs[index] : std::max(words[index], theirs[index]);
    }
  }

  Mailboxes& mail_;
  int rank_;
};

/// Calls `body` on each rank, with that rank's columns. The elements are dealt out backward, so that no rank
/// holds its columns in the file's order.
inline void on_thread_ranks(const Columns& whole, int ranks,
                            const std::function<void(const Columns&)>& body) {
  std::vector<Site> sites(whole.count());
  for (std::int64_t column = 0; column < whole.count(); ++column) sites[column] = whole.site(column);
  detail::Share common;
  common.all_sites = std::make_shared<const std::vector<Site>>(sites);
  const int edge = detail::elements_of(whole).nodes_per_edge;
  common.element_size = std::max(1, edge * edge);
  const int elements = static_cast<int>(whole.count()) / common.element_size;
  for (int element = elements; element-- > 0;) common.curve.push_back(element);
  for (int rank = 0; rank <= ranks; ++rank) common.starts.push_back(elements * rank / ranks);
  Mailboxes mail{ranks};
  std::vector<std::thread> threads;
  for (int rank = 0; rank < ranks; ++rank) {
    const auto share = std::make_shared<detail::Share>(common);
    share->ranks = std::make_shared<ThreadRank>(mail, rank);
    std::vector<Site> own;
    for (int place = common.starts[rank]; place < common.starts[rank + 1]; ++place) {
      const auto first = sites.begin() + common.curve[place] * common.element_size;
      own.insert(own.end(), first, first + common.element_size);
    }
    threads.emplace_back(body, detail::make_columns(own, detail::elements_of(whole), share));
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace fuse::testing
