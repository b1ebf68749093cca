// The CUDA calls that move the values of a border: see `BorderCopies` in launcher.hpp.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include <fuse/backends/cuda/launcher.cuh>
#include <fuse/kernel/column_move.hpp>

namespace fuse::detail {

/// Each row of blocks makes one move, and each warp takes one column at a time. This is a template so that
/// only the files that need it compile it.
template <class Word>
__global__ void move_kernel(const ColumnMove* moves) {
  const ColumnMove move = moves[blockIdx.y];
  const int shift = move.value_bytes == sizeof(Word) ? 0 : 1;
  for (int index = blockIdx.x * blockDim.y + threadIdx.y; index < move.count;
       index += gridDim.x * blockDim.y) {
    std::byte* column = move.in_array(index);
    if (column == nullptr) continue;
    Word* packed = reinterpret_cast<Word*>(move.in_packed(index));
    for (int word = threadIdx.x; word < move.array.rows << shift; word += blockDim.x) {
      Word* spread =
          reinterpret_cast<Word*>(column + (word >> shift) * move.array.memory.level) + (word & shift);
      *(move.packs ? packed + word : spread) = *(move.packs ? spread : packed + word);
    }
  }
}

/// The GPU must be current when this is made.
template <class Word>
class CudaBorderCopies final : public BorderCopies {
 public:
  explicit CudaBorderCopies(const CudaRuntime& runtime) : runtime_(runtime) {
    FUSE_DETAIL_CUDA(cudaStreamCreateWithFlags(&side_, cudaStreamNonBlocking));
  }
  ~CudaBorderCopies() override { cudaStreamDestroy(side_); }

  void move(const Buffer& moves) const override {
    if (moves.bytes() == 0) return;
    const dim3 blocks(runtime_.properties().multiProcessorCount, moves.bytes() / sizeof(ColumnMove));
    runtime_.queue().launch(move_kernel<Word>, blocks, dim3(warp_size, 8),
                            reinterpret_cast<const ColumnMove*>(moves.data()));
  }

  void copy_after_queue(void* to, const void* from, std::size_t bytes) const override {
    runtime_.queue().add([&](cudaStream_t main) {
      FUSE_DETAIL_CUDA(cudaEventRecord(event_.get(), main));
      FUSE_DETAIL_CUDA(cudaStreamWaitEvent(side_, event_.get()));
      copy(to, from, bytes);
    });
  }

  void copy_before_queue(void* to, const void* from, std::size_t bytes) const override {
    runtime_.queue().add([&](cudaStream_t main) {
      copy(to, from, bytes);
      FUSE_DETAIL_CUDA(cudaEventRecord(event_.get(), side_));
      FUSE_DETAIL_CUDA(cudaStreamWaitEvent(main, event_.get()));
    });
  }

  void exchange(Exchange& messages, const std::byte* out, std::byte* in) const override {
    const CurrentGpu current(runtime_.ordinal());
    FUSE_DETAIL_CUDA(cudaStreamSynchronize(side_));
    messages.start(out, in);
    messages.finish();
  }

 private:
  void copy(void* to, const void* from, std::size_t bytes) const {
    if (bytes != 0) FUSE_DETAIL_CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, side_));
  }

  const CudaRuntime& runtime_;
  CudaEvent event_;
  /// This stream runs beside the device's own.
  cudaStream_t side_{};
};

template <class Word>
std::unique_ptr<BorderCopies> make_border_copies(const Runtime& gpu) {
  const CurrentGpu current(as_cuda(gpu).ordinal());
  return std::make_unique<CudaBorderCopies<Word>>(as_cuda(gpu));
}

}  // namespace fuse::detail
