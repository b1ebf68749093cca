// One axis of a latitude-longitude grid, sorted so that the points around an angle can be looked up.
#pragma once

#include <fuse/io/reading/sites.hpp>

namespace fuse::detail::reading {

/// Latitudes or longitudes in increasing order. Longitudes that go all round the Earth are *closed*: their
/// first point is repeated at the end, 360 degrees further on.
class SortedAngles {
 public:
  struct Point {
    double angle;
    /// The offsets of a latitude and of a longitude add up to the index of the file's column there.
    std::size_t offset;
  };

  SortedAngles(const AngleLine& line, AxisKind kind, const std::string& owner) {
    const char* what = kind == AxisKind::north ? "latitudes" : "longitudes";
    for (std::size_t index = 0; index < line.angles.size(); ++index)
      points_.push_back({line.angles[index], index * line.stride});
    std::sort(points_.begin(), points_.end(), [](Point a, Point b) { return a.angle < b.angle; });
    if (kind == AxisKind::east) arrange_on_circle();
    for (std::size_t index = 1; index < size(); ++index) {
      if (gap(index - 1) <= 0) refuse({"the ", what, " of ", owner, " repeat ", number_text(angle(index))});
    }
  }

  [[nodiscard]] std::size_t size() const { return points_.size(); }
  /// The number of points, without the repeated one.
  [[nodiscard]] std::size_t distinct() const { return size() - (closed_ ? 1 : 0); }
  [[nodiscard]] bool closed() const { return closed_; }
  [[nodiscard]] double angle(std::size_t index) const { return points_[index].angle; }
  [[nodiscard]] std::size_t offset(std::size_t index) const { return points_[index].offset; }
  [[nodiscard]] double first() const { return points_.front().angle; }
  [[nodiscard]] double last() const { return points_.back().angle; }
  [[nodiscard]] double first_gap() const { return size() == 1 ? 0 : gap(0); }
  [[nodiscard]] double last_gap() const { return size() == 1 ? 0 : gap(size() - 2); }

  /// A point's cell reaches halfway to each neighbour. At an end, it reaches as far outward as it does
  /// inward.
  [[nodiscard]] double cell_start(std::size_t index) const {
    return angle(index) - (index > 0 ? gap(index - 1) : closed_ ? last_gap() : first_gap()) / 2;
  }
  [[nodiscard]] double cell_end(std::size_t index) const {
    return angle(index) + (index + 1 < size() ? gap(index) : last_gap()) / 2;
  }

  /// Whether `at` lies in the cell of any point. The tolerance allows for angles that were stored as floats.
  [[nodiscard]] bool covers(double at) const {
    return at >= cell_start(0) - 1e-4 && at <= cell_end(size() - 1) + 1e-4;
  }

  /// How many points lie before `at`.
  [[nodiscard]] std::size_t count_before(double at) const {
    return std::partition_point(points_.begin(), points_.end(),
                                [&](Point point) { return point.angle < at; }) -
           points_.begin();
  }

  struct Bracket {
    std::size_t offsets[2];
    double weights[2];
  };

  /// The two points around `at`, with their weights for linear interpolation. Beyond an end, the point at
  /// that end has all the weight.
  [[nodiscard]] Bracket bracket(double at) const {
    if (size() == 1) return {{offset(0), offset(0)}, {1, 0}};
    const std::size_t low = std::clamp<std::size_t>(count_before(at), 1, size() - 1) - 1;
    const double fraction = std::clamp((at - angle(low)) / gap(low), 0.0, 1.0);
    return {{offset(low), offset(low + 1)}, {1 - fraction, fraction}};
  }

 private:
  [[nodiscard]] double gap(std::size_t index) const { return angle(index + 1) - angle(index); }

  /// Decides whether the longitudes go all round the Earth. If one gap is much wider than all the others, the
  /// file covers a region and that gap is its outside. The points then start after that gap, wherever the
  /// file's own numbers jump by 360.
  void arrange_on_circle() {
    while (last() > first() + 360 - 1e-4) points_.pop_back();  // These repeat the first points.
    points_.push_back({first() + 360, offset(0)});
    std::size_t widest = 0;
    for (std::size_t index = 1; index + 1 < size(); ++index)
      widest = gap(index) > gap(widest) ? index : widest;
    double next_widest = 0;
    for (std::size_t index = 0; index + 1 < size(); ++index)
      next_widest = std::max(next_widest, index == widest ? 0 : gap(index));
    closed_ = size() == 2 || gap(widest) <= 1.5 * next_widest;
    if (closed_) return;
    points_.pop_back();
    if (widest + 1 == size()) return;
    for (std::size_t index = widest + 1; index < size(); ++index) points_[index].angle -= 360;
    std::rotate(points_.begin(), points_.begin() + widest + 1, points_.end());
  }

  std::vector<Point> points_;
  bool closed_ = false;
};

}  // namespace fuse::detail::reading
