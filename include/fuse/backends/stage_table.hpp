// The compiled code for a set of stage types, which is all that a back end needs from the templates.
#pragma once

#include <cstddef>
#include <typeinfo>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/expr/graph.hpp>
#include <fuse/expr/stage.hpp>

namespace fuse::detail {

inline ColumnShape shape_of(const GridData& grid) {
  return {grid.rows(Place::centers), grid.rows(Place::faces), 0, 0};
}

using CpuStage = void (*)(std::byte* const* slots, const std::byte* constants, ColumnShape shape);

struct StageEntry {
  const std::type_info* type;
  CpuStage run_on_cpu;
};

struct StageTable {
  const StageEntry* entries = nullptr;
  int count = 0;
  /// The two forms of the GPU kernel; null unless nvcc compiled the table.
  const void* on_chip_kernel = nullptr;
  const void* off_chip_kernel = nullptr;

  [[nodiscard]] FUSE_DETAIL_SETUP int index_of(const StageNode& stage) const {
    for (int index = 0; index < count; ++index) {
      if (entries[index].type == stage.kind.type) return index;
    }
    // A shared library may have its own copy of the type's description.
    for (int index = 0; index < count; ++index) {
      if (*entries[index].type == *stage.kind.type) return index;
    }
    throw Error("internal error: a stage was not compiled into its kernel");
  }
};

}  // namespace fuse::detail
