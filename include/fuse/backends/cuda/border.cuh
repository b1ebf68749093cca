// Exchanges and runs a border on a GPU. The messages are copied and passed while the GPU runs the other
// nodes.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include <fuse/backends/cuda/launch.cuh>
#include <fuse/core/options.hpp>
#include <fuse/plan/border_kernel.hpp>

namespace fuse::detail {

/// A warp takes a column, and a row of blocks a move. It is a template so that only its users compile it.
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

/// A stream that runs beside the device's own.
class SideStream {
 public:
  SideStream() { FUSE_DETAIL_CUDA(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  SideStream(const SideStream&) = delete;
  SideStream& operator=(const SideStream&) = delete;
  ~SideStream() { cudaStreamDestroy(stream_); }

  /// Copies once `main` has done what it holds so far.
  void copy_after(cudaStream_t main, void* to, const void* from, std::size_t bytes) const {
    FUSE_DETAIL_CUDA(cudaEventRecord(event_.get(), main));
    FUSE_DETAIL_CUDA(cudaStreamWaitEvent(stream_, event_.get()));
    copy(to, from, bytes);
  }

  /// Copies before `main` does what it is given next.
  void copy_before(cudaStream_t main, void* to, const void* from, std::size_t bytes) const {
    copy(to, from, bytes);
    FUSE_DETAIL_CUDA(cudaEventRecord(event_.get(), stream_));
    FUSE_DETAIL_CUDA(cudaStreamWaitEvent(main, event_.get()));
  }

  void wait() const { FUSE_DETAIL_CUDA(cudaStreamSynchronize(stream_)); }

 private:
  void copy(void* to, const void* from, std::size_t bytes) const {
    if (bytes != 0) FUSE_DETAIL_CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_));
  }

  CudaEvent event_;
  cudaStream_t stream_{};
};

template <class Word>
class CudaBorder final : public BorderWork {
 public:
  FUSE_DETAIL_SETUP CudaBorder(const Plan& plan, const Kernel& kernel, const StageTable& table)
      : runtime_(static_cast<CudaRuntime&>(*plan.grid->runtime())),
        small_(*plan.grid, kernel),
        launch_(plan, small_.kernel, table),
        packing_(uploaded(plan.grid->runtime(), small_.packing)),
        unpacking_(uploaded(plan.grid->runtime(), small_.unpacking)),
        storing_(uploaded(plan.grid->runtime(), small_.storing)),
        through_host_(environment_switch("FUSE_MPI_THROUGH_HOST") ||
                      !kernel.groups.border->share.ranks->reads_gpu_memory()) {
    launch_.get_ready();
    const CurrentGpu current(runtime_.ordinal());
    side_.emplace();
    Mailbox& mailbox = *small_.mailbox;
    if (through_host_ && mailbox.host.data() == nullptr)
      mailbox.host =
          Buffer(plan.grid->runtime(), mailbox.out.bytes() + mailbox.in.bytes(), Purpose::message_on_host);
    out_ = through_host_ ? mailbox.host.data() : mailbox.out.data();
    in_ = through_host_ ? out_ + mailbox.out.bytes() : mailbox.in.data();
  }

  void start() override {
    if (runtime_.capturing())
      refuse({"a call that exchanges values between ranks cannot be captured into a graph"});
    move(packing_);
    runtime_.queue().add([&](cudaStream_t main) {
      side_->copy_after(main, out_, small_.mailbox->out.data(), through_host_ ? small_.bytes_out() : 0);
    });
  }

  void finish(FailureTicket ticket) override {
    const CurrentGpu current(runtime_.ordinal());
    // By then the GPU is also done with the messages before these.
    side_->wait();
    small_.exchange->start(out_, in_);
    small_.exchange->finish();
    if (through_host_) {
      runtime_.queue().add([&](cudaStream_t main) {
        side_->copy_before(main, small_.mailbox->in.data(), in_, small_.bytes_in());
      });
    }
    move(unpacking_);
    launch_.run(small_.with_columns(ticket));
    move(storing_);
  }

 private:
  void move(const Buffer& moves) const {
    if (moves.bytes() == 0) return;
    const dim3 blocks(runtime_.properties().multiProcessorCount, moves.bytes() / sizeof(ColumnMove));
    runtime_.queue().launch(move_kernel<Word>, blocks, dim3(warp_size, 8),
                            reinterpret_cast<const ColumnMove*>(moves.data()));
  }

  CudaRuntime& runtime_;
  BorderKernel small_;
  CudaLaunch launch_;
  Buffer packing_;
  Buffer unpacking_;
  Buffer storing_;
  bool through_host_;
  /// Made once the right GPU is current.
  std::optional<SideStream> side_;
  std::byte* out_ = nullptr;
  std::byte* in_ = nullptr;
};

}  // namespace fuse::detail
