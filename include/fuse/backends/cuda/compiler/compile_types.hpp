// What goes into the compiler, and what comes out.
#pragma once

#include <string>

namespace fuse::detail {

struct KernelSource {
  /// The name of an `extern "C" __global__` function in the text.
  std::string name;
  std::string text;
  /// Whether the assembler may fuse products into sums, as the front end does in any case.
  bool assembler_fuses = false;
};

struct CompiledKernel {
  std::string cubin;
  int registers = 0;
  /// The bytes of registers that the kernel stores in local memory.
  int spill_bytes = 0;
  /// Whether the cubin came from the disk, or from an earlier call in this process.
  bool from_cache = false;
  /// If there is no cubin, this holds the cause and the compiler's first errors.
  std::string failure;
};

}  // namespace fuse::detail
