// Refuses a call that writes memory through one plane and uses it through another. Versions are kept for each
// plane, so such a write would be seen, or hidden, by chance.
#pragma once

#include <algorithm>
#include <cstdint>

#include <fuse/core/error.hpp>
#include <fuse/core/index_map.hpp>
#include <fuse/grid/footprint.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

/// Comparing all pairs would take too long, so the planes are first sorted into heaps that lie clear of each
/// other. Planes that interleave, as the tracers of one blocked array do, come apart once their addresses are
/// taken modulo their widest stride.
class Overlaps {
 public:
  FUSE_DETAIL_SETUP static void refuse_in(const Program& program) {
    bool any = false;
    for (const PlanValue& value : program.values)
      any = any || (value.origin != nullptr && value.origin->is_view);
    if (!any) return;
    IndexMap written;
    for (const Step& step : program.steps) {
      if (step.kind == StepKind::store) written.insert(step.plane);
    }
    List<Region> regions;
    for (const PlanValue& value : program.values) {
      const Plane* plane = value.origin;
      if (plane == nullptr || plane->shape.local || plane->shape.points != 0 || plane->columns == 0) continue;
      for (const ViewPart& part : plane->parts())
        regions.add({footprint_of(part, size_of(plane->shape.type)), plane, written.has(plane)});
    }
    split(regions, Footprint::rank);
  }

 private:
  struct Region {
    Footprint footprint;
    const Plane* plane;
    bool written;
  };

  FUSE_DETAIL_SETUP static void split(List<Region>& regions, int folds_left) {
    std::sort(regions.begin(), regions.end(),
              [](const Region& a, const Region& b) { return a.footprint.lowest < b.footprint.lowest; });
    for (int next = 0; next < regions.size();) {
      List<Region> heap;
      for (std::int64_t end = 0;
           next < regions.size() && (heap.empty() || regions[next].footprint.lowest < end); ++next) {
        const Footprint& footprint = heap.add(regions[next]).footprint;
        end = std::max(end, footprint.lowest + footprint.span());
      }
      if (heap.size() > 1) fold(heap, folds_left);
    }
  }

  FUSE_DETAIL_SETUP static void fold(const List<Region>& heap, int folds_left) {
    std::int64_t period = 0;
    for (const Region& region : heap) {
      for (const auto [stride, count] : region.footprint.dimensions)
        period = count > 1 ? std::max(period, stride) : period;
    }
    if (period == 0 || folds_left == 0) return compare_pairs(heap);
    List<Region> folded;
    for (Region region : heap) {
      Footprint& footprint = region.footprint;
      for (auto& [stride, count] : footprint.dimensions) count = stride == period ? 1 : count;
      footprint.lowest = (footprint.lowest % period + period) % period;
      folded.add(region);
      // What reaches past the period comes in again at its start.
      if (footprint.lowest + footprint.span() > period) folded.add(region).footprint.lowest -= period;
    }
    split(folded, folds_left - 1);
  }

  FUSE_DETAIL_SETUP static void compare_pairs(const List<Region>& heap) {
    for (const Region& target : heap) {
      if (!target.written) continue;
      for (const Region& other : heap) {
        if (other.plane == target.plane || !may_overlap(*target.plane, *other.plane)) continue;
        refuse({"this call writes '", target.plane->name, "' and uses '", other.plane->name,
                "', and their memory may overlap; use one view for both, or two calls"});
      }
    }
  }
};

}  // namespace fuse::detail
