// The grids of a Python function. They follow from the arrays of each call, and are kept for later calls.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <fuse/grid/grid.hpp>
#include <fuse/python/borrowing.hpp>

namespace fuse::detail::binding {

/// `Levels`, or a function that makes them from their number.
template <class T>
concept LevelsOrMaker = std::same_as<T, Levels> || std::is_invocable_r_v<Levels, const T&, int>;

struct LevelRule {
  explicit LevelRule(const Levels& levels)
      : fixed_count(levels.count()), make([levels](int /*count*/) { return levels; }) {}
  explicit LevelRule(std::function<Levels(int)> maker) : make(std::move(maker)) {}

  std::optional<int> fixed_count;
  std::function<Levels(int)> make;
};

/// All that tells one grid of a function from another.
struct GridKey {
  std::int64_t columns = 0;
  int cells = 0;
  bool is_double = false;
  int ordinal = on_host;
  std::uintptr_t stream = Stream::legacy;

  bool operator==(const GridKey& other) const = default;
};

struct KeptGrid {
  GridKey key;
  /// The stream comes first, since it must outlive the grid.
  Stream stream;
  std::variant<Grid<float>, Grid<double>> grid;
};

inline namespace FUSE_DETAIL_COMPILER {

/// The most recently used grids. Python's global lock guards them.
class RecentGrids {
 public:
  explicit RecentGrids(LevelRule levels) : levels_(std::move(levels)) {}

  [[nodiscard]] const LevelRule& levels() const { return levels_; }

  /// A call shares its grid, since another thread may push it out of the list meanwhile.
  std::shared_ptr<const KeptGrid> find_or_make(const GridKey& key, const Stream& stream) {
    const auto found = std::ranges::find_if(kept_, [&](const auto& kept) { return kept->key == key; });
    if (found != kept_.end()) {
      std::rotate(kept_.begin(), found, found + 1);
      return kept_.front();
    }
    const auto made = make(key, stream);
    kept_.insert(kept_.begin(), made);
    if (kept_.size() > capacity) {
      // Destroying a stream runs Python code, so the list must be in order by then.
      const auto oldest = std::move(kept_.back());
      kept_.pop_back();
    }
    return made;
  }

 private:
  /// This is enough for a few batch sizes, on each GPU of a node.
  static constexpr std::size_t capacity = 32;

  [[nodiscard]] std::shared_ptr<const KeptGrid> make(const GridKey& key, const Stream& stream) const {
    const Levels levels = levels_.make(key.cells);
    if (levels.count() != key.cells)
      refuse({"the scheme's levels have ", levels.count(), " cells, where ", key.cells, " were asked for"});
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds a stream as an integer.
    const GpuOptions options{.stream = reinterpret_cast<CUstream_st*>(key.stream)};
    const Device device = key.ordinal == on_host ? cpu() : gpu(key.ordinal, options);
    const Columns columns(key.columns);
    return std::make_shared<const KeptGrid>(
        key.is_double ? KeptGrid{key, stream, Grid<double>(columns, levels, device)}
                      : KeptGrid{key, stream, Grid<float>(columns, levels, device)});
  }

  LevelRule levels_;
  std::vector<std::shared_ptr<const KeptGrid>> kept_;
};

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse::detail::binding
