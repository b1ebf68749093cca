// Refuses a call that writes memory through one array and uses it through another. The planner tracks each
// array by itself, so it would be a matter of chance whether the other array saw the write.
#pragma once

#include <algorithm>
#include <cstdint>

#include <fuse/core/error.hpp>
#include <fuse/core/index_map.hpp>
#include <fuse/grid/storage/footprint.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

/// Comparing all pairs would take too long, so the arrays are first sorted into heaps that lie clear of each
/// other. Arrays that interleave, as the tracers of one blocked array do, come apart once their addresses are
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
      if (step.kind == StepKind::store) written.insert(step.array);
    }
    std::vector<ArrayUse> uses;
    for (const PlanValue& value : program.values) {
      if (value.origin != nullptr) uses.push_back({value.origin, written.has(value.origin)});
    }
    refuse_among(uses);
  }

  /// Each entry counts as an array of its own, even if two name the same.
  FUSE_DETAIL_SETUP static void refuse_among(const std::vector<ArrayUse>& uses) {
    std::vector<Region> regions;
    regions.reserve(uses.size());
    for (const ArrayUse& use : uses) {
      const ScalarArray& array = *use.array;
      if (array.shape.local || array.columns == 0) continue;
      // With an extra axis, only a part of the memory counts. No view reaches into such an array, so that is
      // enough.
      if (!array.is_view)
        regions.push_back({footprint_of(array.own_part(), size_of(array.shape.type)), &use});
      for (const ViewPart& part : array.view)
        regions.push_back({footprint_of(part, size_of(array.shape.type)), &use});
    }
    if (length(regions) > few_regions || any_may_overlap(regions)) split(regions, Footprint::rank);
  }

 private:
  struct Region {
    Footprint footprint;
    const ArrayUse* use;
  };

  /// For so few, comparing all pairs is quicker than sorting.
  static constexpr int few_regions = 24;

  static bool any_may_overlap(const std::vector<Region>& regions) {
    for (const Region& target : regions) {
      if (!target.use->written) continue;
      for (const Region& other : regions) {
        if (other.use != target.use && may_overlap(target.footprint, other.footprint)) return true;
      }
    }
    return false;
  }

  FUSE_DETAIL_SETUP static void split(std::vector<Region>& regions, int folds_left) {
    std::sort(regions.begin(), regions.end(),
              [](const Region& a, const Region& b) { return a.footprint.lowest < b.footprint.lowest; });
    for (int next = 0; next < length(regions);) {
      std::vector<Region> heap;
      for (std::int64_t end = 0;
           next < length(regions) && (heap.empty() || regions[next].footprint.lowest < end); ++next) {
        const Footprint& footprint = heap.emplace_back(regions[next]).footprint;
        end = std::max(end, footprint.lowest + footprint.span());
      }
      if (length(heap) > 1) fold(heap, folds_left);
    }
  }

  FUSE_DETAIL_SETUP static void fold(const std::vector<Region>& heap, int folds_left) {
    std::int64_t period = 0;
    for (const Region& region : heap) {
      for (const auto [stride, count] : region.footprint.dimensions)
        period = count > 1 ? std::max(period, stride) : period;
    }
    if (period == 0 || folds_left == 0) return compare_pairs(heap);
    std::vector<Region> folded;
    for (Region region : heap) {
      Footprint& footprint = region.footprint;
      for (auto& [stride, count] : footprint.dimensions) count = stride == period ? 1 : count;
      footprint.lowest = (footprint.lowest % period + period) % period;
      folded.push_back(region);
      // A region that reaches past the period comes in again at its start.
      if (footprint.lowest + footprint.span() > period)
        folded.emplace_back(region).footprint.lowest -= period;
    }
    split(folded, folds_left - 1);
  }

  FUSE_DETAIL_SETUP static void compare_pairs(const std::vector<Region>& heap) {
    for (const Region& target : heap) {
      if (!target.use->written) continue;
      for (const Region& other : heap) {
        const ScalarArray &written = *target.use->array, &used = *other.use->array;
        if (other.use == target.use || (&written != &used && !may_overlap(written, used))) continue;
        refuse({"this call writes '", written.name, "' and uses '", used.name,
                "', and their memory may overlap; use one view for both, or two calls"});
      }
    }
  }
};

}  // namespace fuse::detail
