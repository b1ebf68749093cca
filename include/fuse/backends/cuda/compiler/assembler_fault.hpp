// Guards against a fault in the assembler of CUDA 13.3 and earlier, for sm_90 and sm_100.
//
// It merges `k = max(min(x, b), 0)` and the test `k != b` into one instruction, VIMNMX.RELU, whose predicate
// is not that test. The optimiser can make such code of any clamped level. CUDA 13.5 never asks for that
// predicate, so a kernel that does is taken to be wrong.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <fuse/backends/cuda/compiler/nvrtc.hpp>

namespace fuse::detail::compiler {

inline bool has_faulty_clamp(std::string_view cubin) {
  // The first word of an instruction starts with its operation. The second has its flags, with the one for
  // RELU, and the number of the predicate that it writes, which is 7 for none.
  constexpr std::uint64_t operation = 0x48, signed_relu = 0x1100, flags = 0x1F'F001'FFFF;
  std::uint64_t words[2];
  for (std::size_t start = 0; start + sizeof words <= cubin.size(); start += sizeof words) {
    std::memcpy(words, &cubin[start], sizeof words);
    if ((words[0] & 0x1FF) == operation && (words[1] & flags) == signed_relu && (words[1] >> 17 & 7) != 7)
      return true;
  }
  return false;
}

/// The assembler merges those instructions at every level of optimisation but the lowest.
inline NvrtcOutput compile_soundly(const Nvrtc& nvrtc, NvrtcInput input) {
  NvrtcOutput output = nvrtc.compile(input);
  if (!has_faulty_clamp(output.cubin)) return output;
  input.options.emplace_back("--ptxas-options=--opt-level=0");
  return nvrtc.compile(input);
}

}  // namespace fuse::detail::compiler
