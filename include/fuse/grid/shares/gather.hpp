// Brings the values of a distributed grid to its first rank and back, for reading and writing files.
//
// These calls are collective: all ranks must make them. If the columns are not distributed, they pass no
// messages and copy nothing.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include <fuse/grid/columns.hpp>

namespace fuse::detail {

/// Runs `work` on every rank. If it throws on any, all throw the message of the last such rank.
template <std::invocable Work>
void on_all_ranks(const Columns& columns, const Work& work) {
  if (share_of(columns) == nullptr) return work();
  const Ranks& ranks = *share_of(columns)->ranks;
  std::string message;
  std::uint64_t failed = 0;
  try {
    work();
  } catch (const std::exception& error) {
    message = error.what();
    failed = ranks.rank() + 1;
  }
  ranks.take_highest(&failed, 1);
  if (failed == 0) return;
  std::size_t length = message.size();
  ranks.broadcast(&length, sizeof length, static_cast<int>(failed) - 1);
  message.resize(length);
  ranks.broadcast(message.data(), length, static_cast<int>(failed) - 1);
  throw Error(message.starts_with("fuse: ") ? message.substr(6) : message);
}

/// Runs `work` on the first rank alone. If it throws, all ranks throw its message.
template <std::invocable Work>
void on_first_rank(const Columns& columns, const Work& work) {
  on_all_ranks(columns, [&] {
    if (columns.rank() == 0) work();
  });
}

/// Gives all ranks the first rank's bytes.
inline void broadcast_bytes(const Columns& columns, void* data, std::size_t bytes) {
  if (share_of(columns) != nullptr) share_of(columns)->ranks->broadcast(data, bytes, 0);
}

/// Calls `copy(part, whole, length)` for each element of `rank`. The element's `length` values start at
/// `part` among that rank's values, and at `whole` among those of all ranks.
template <class Copy>
void for_elements_of(const Share& share, int rank, std::size_t rows, const Copy& copy) {
  const std::size_t length = share.element_size * rows;
  for (int place = share.starts[rank]; place < share.starts[rank + 1]; ++place)
    copy((place - share.starts[rank]) * length, share.curve[place] * length, length);
}

/// Takes `rows` values for each of a rank's own columns. The first rank gets back the values of
/// `columns.whole()`, and the other ranks get none.
template <class T>
std::vector<T> gather_columns(const Columns& columns, std::vector<T> own, std::size_t rows) {
  if (share_of(columns) == nullptr) return own;
  const Share& share = *share_of(columns);
  std::vector<T> all;
  on_first_rank(columns, [&] { all.resize(columns.whole().count() * rows); });
  share.ranks->begin_round();
  if (columns.rank() != 0) share.ranks->send(own.data(), own.size() * sizeof(T), 0);
  for (int rank = 0; columns.rank() == 0 && rank < share.ranks->count(); ++rank) {
    own.resize(share.columns_of(rank) * rows);
    if (rank != 0) share.ranks->receive(own.data(), own.size() * sizeof(T), rank);
    for_elements_of(share, rank, rows, [&](std::size_t part, std::size_t whole, std::size_t length) {
      std::copy_n(own.begin() + part, length, all.begin() + whole);
    });
  }
  return all;
}

/// Reverses `gather_columns`: each rank gets the values of its own columns. Only the first rank's `all` is
/// read.
template <class T>
std::vector<T> scatter_columns(const Columns& columns, std::vector<T> all, std::size_t rows) {
  if (share_of(columns) == nullptr) return all;
  const Share& share = *share_of(columns);
  std::vector<T> own(columns.count() * rows);
  share.ranks->begin_round();
  if (columns.rank() != 0) share.ranks->receive(own.data(), own.size() * sizeof(T), 0);
  for (int rank = share.ranks->count(); columns.rank() == 0 && rank-- > 0;) {
    own.resize(share.columns_of(rank) * rows);
    for_elements_of(share, rank, rows, [&](std::size_t part, std::size_t whole, std::size_t length) {
      std::copy_n(all.begin() + whole, length, own.begin() + part);
    });
    if (rank != 0) share.ranks->send(own.data(), own.size() * sizeof(T), rank);
  }
  return own;
}

}  // namespace fuse::detail
